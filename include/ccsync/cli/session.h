/* Opening a session as the command line says. */
#pragma once

#include "ccsync/cli/command.h"
#include "ccsync/ops/session.h"

bool session_open(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err);
bool session_find(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err);
/* report_push for the paths alone. */
int session_push(
	struct session *session, const struct sync_options *options, struct sync_report *report);
