/* One session as ssh itself would open it, on the standard streams. Nothing is added or left out.
 */
#pragma once

#include "ccsync/remote/remote.h"

struct passthrough_spec {
	const char *command; /* for the far shell, or a subsystem's name; "" for a login shell */
	bool subsystem;
	uint16_t port; /* if not 0, a connection to this port of the host that `command` names */
	bool terminal, no_input, no_agent;
	const struct strlist *variables; /* "NAME=VALUE" */
};

enum { PASSTHROUGH_NO_STATUS = 255 };

/*
 * `*status` is the far program's, or PASSTHROUGH_NO_STATUS. A thread may still be waiting for
 * standard input afterwards, so the process should end.
 */
bool passthrough_run(
	struct remote *remote, const struct passthrough_spec *spec, int *status, struct error *err);
