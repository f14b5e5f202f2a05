/* A pull, which is tried again if the link drops. */
#include "ccsync/ops/pull.h"

#include "ccsync/os/clock.h"

struct pull_call {
	const struct sync_options *options;
	struct sync_report *report;
};

static bool pull_pair(const struct sync_pair *pair, void *context, struct error *err)
{
	const struct pull_call *call = context;

	return sync_pull(pair, call->options, call->report, err);
}

bool pull_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	struct pull_call call = {.options = options, .report = &result->report};
	const double start = clock_elapsed();

	*result = (struct sync_result){0};
	result->ok = session_with_pair(session, pull_pair, &call, &result->err);
	result->seconds = clock_elapsed() - start;
	return result->ok;
}
