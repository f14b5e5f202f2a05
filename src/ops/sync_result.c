/* Judging a push or a pull by its report. */
#include "ccsync/ops/sync_result.h"

bool sync_result_changed(const struct sync_result *result)
{
	for (size_t i = 0; i < result->report.count; i++)
		if (result->report.items[i].outcome <= SYNC_REMOVED)
			return true;
	return false;
}

bool sync_result_has_failures(const struct sync_result *result)
{
	return result->report.totals[SYNC_FAILED] > 0 || result->report.untried > 0;
}

bool sync_result_has_conflicts(const struct sync_result *result)
{
	return result->report.totals[SYNC_CONFLICT] + result->report.totals[SYNC_HELD] > 0 ||
		result->report.held_for_jobs;
}

bool sync_result_ran(const struct sync_result *result)
{
	if (result->ok)
		return true;
	if (sync_result_has_failures(result))
		return result->err.kind == ERROR_FAILED;
	return sync_result_has_conflicts(result) && result->err.kind == ERROR_CONFLICT;
}

void sync_result_free(struct sync_result *result)
{
	queued_report_free(&result->jobs);
	sync_report_free(&result->report);
}
