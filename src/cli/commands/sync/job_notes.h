/* What a push means for the project's unfinished jobs, as the user sees it. */
#pragma once

#include "ccsync/ops/push.h"
#include "cli/invocation.h"
#include "cli/json.h"

/* On standard error. The ways out of a hold are given as variants of `call`. */
void job_notes_print(const struct invocation *call, const struct session *session,
	const struct sync_result *result, bool dry_run);
/* If the push was held and there is somebody to ask: whether the jobs may have the new code. */
bool job_notes_ask(const struct invocation *call, const struct session *session,
	const struct sync_result *result);
json_t *job_notes_json(const struct sync_result *result);
