/* Opening a session as the command line says. */
#include "ccsync/cli/session.h"

#include "ccsync/cli/commands/sync/report.h"

bool session_find(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err)
{
	return session_select(session, call->remote, scope, err);
}

bool session_open(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err)
{
	return session_start(session, call->remote, scope, err);
}

int session_push(
	struct session *session, const struct sync_options *options, struct sync_report *report)
{
	struct sync_result result;
	const int status = report_push(session, options, &result);

	*report = result.report;
	return status;
}
