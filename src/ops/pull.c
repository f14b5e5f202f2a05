/* A pull, which is tried again if the link drops. */
#include "ccsync/ops/pull.h"

#include "ccsync/ops/trash.h"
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

static void explain_full(const struct session *session, struct sync_result *result)
{
	for (size_t i = 0; i < result->report.count && !result->full; i++) {
		const struct sync_item *item = &result->report.items[i];

		result->full = fault_is_full(item->fault);
		if (result->full) {
			(void)error_set(&result->full_error, ERROR_FAILED, fault_hint(item->fault),
				"%s", item->detail);
			trash_add_hint(session, SIDE_LOCAL, &result->full_error);
		}
	}
	if (!result->ok && fault_is_full(result->err.fault))
		trash_add_hint(session, result->err.side, &result->err);
}

bool pull_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	struct pull_call call = {.options = options, .report = &result->report};
	const double start = clock_elapsed();

	*result = (struct sync_result){0};
	result->ok = session_with_pair(session, pull_pair, &call, &result->err);
	explain_full(session, result);
	result->seconds = clock_elapsed() - start;
	return result->ok;
}
