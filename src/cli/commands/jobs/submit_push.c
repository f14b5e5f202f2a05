/* Shared by submit and rerun. */
#include "cli/commands/jobs/submit_push.h"

#include "cli/command.h"
#include "cli/commands/sync/report.h"
#include "cli/output.h"

int submit_push_run(struct submit *submit, const struct invocation *call)
{
	struct sync_options options = submit_push_options(submit);
	struct sync_result result;
	struct error err;

	if (!submit_check_before_push(submit, &err))
		return output_error(&err);

	int status = report_push(call, &submit->session, &options, &result);
	if (submit_push_shared(submit, &result, &options)) {
		sync_result_free(&result);
		status = report_push(call, &submit->session, &options, &result);
	}
	if (submit_accept_push(submit, &result, &err))
		status = STATUS_OK;
	else
		(void)output_error(&err);
	sync_result_free(&result);
	return status;
}
