/* What a push would change, as unified diffs. */
#pragma once

#include "ccsync/ops/session.h"
#include "ccsync/ops/sync_result.h"
#include "ccsync/sync/diff.h"

/* Visits the differences that such a push would find. Returns `result->ok`; free the result. */
bool diff_run(const struct session *session, const struct sync_options *options,
	diff_visitor *visit, void *context, struct sync_result *result);
