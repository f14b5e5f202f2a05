/* A pull. */
#pragma once

#include "ccsync/ops/session.h"
#include "ccsync/ops/sync_result.h"

/* Obeys `options->into` and `from`. Progress goes to `options->meter`. Returns `result->ok`. The
 * caller frees the result. */
bool pull_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result);
