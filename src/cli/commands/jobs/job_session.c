/* Routes job ids to remotes, and opens a session for each. */
#include "cli/commands/jobs/job_session.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/ops/session.h"
#include "cli/output.h"

struct route {
	const char *remote; /* NULL for the default */
	struct job_ids ids;
};

struct routes {
	struct route *items;
	size_t count, capacity;
};

int job_session_worse(int a, int b)
{
	return MAX_OF(a, b);
}

int job_session_finish(int status, json_t *jobs)
{
	if (status == STATUS_OK || json_array_size(jobs) > 0)
		output_json(json_pack("{s:O}", "jobs", jobs));
	json_decref(jobs);
	return status;
}

json_t *job_session_number(int64_t number, int64_t none)
{
	return number > none ? json_integer(number) : json_null();
}

json_t *job_session_text(const char *text)
{
	return json_text(text != NULL && text[0] != '\0' ? text : NULL);
}

static struct route *route_to(struct routes *routes, const char *remote)
{
	for (size_t i = 0; i < routes->count; i++)
		if (routes->items[i].remote == remote)
			return &routes->items[i];

	struct route *route = ARRAY_PUSH(routes);
	route->remote = remote;
	return route;
}

static bool plan_routes(const struct invocation *call, const struct project *project,
	struct routes *routes, struct error *err)
{
	const char *usual =
		project->destinations.count > 0 ? project->destinations.items[0].name : NULL;
	struct job_ids ids = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < call->operands.count; i++)
		ok = job_ids_add_typed(&ids, call->operands.items[i]) ||
			error_set(err, ERROR_USAGE,
				"an id looks like 4811023, or 4811023_7 for one task of an array",
				"\"%s\" is not a job id", call->operands.items[i]);
	job_ids_drop_repeats(&ids);

	const char *remote = call->remote;
	for (size_t i = 0; ok && i < ids.count; i++) {
		if (call->remote == NULL &&
			(i == 0 || ids.items[i].number != ids.items[i - 1].number))
			remote = ledger_remote_of(project, ids.items[i].number);

		struct route *route = route_to(routes, remote != NULL ? remote : usual);

		*ARRAY_PUSH(&route->ids) = ids.items[i];
	}
	if (ok && ids.count == 0)
		(void)route_to(routes, call->remote);
	free(ids.items);
	return ok;
}

static int run_on_remote(
	struct route *route, job_session_work *work, job_session_work *offline, void *context)
{
	struct session session = {0};
	struct cluster cluster;
	struct error err;
	int status = STATUS_OK;

	if (!session_open(&session, route->remote, SESSION_ANY_HOST, &err)) {
		status = output_error(&err);
		work = err.kind == ERROR_CONNECT ? offline : NULL;
	}
	if (work != NULL) {
		cluster_open(&cluster, &session.project, session.destination, session.remote);
		status = job_session_worse(status, work(&cluster, &route->ids, context));
		cluster_close(&cluster);
	}
	session_close(&session);
	return status;
}

int job_session_each(const struct invocation *call, job_session_work *work, void *context)
{
	return job_session_each_or(call, work, NULL, context);
}

int job_session_each_or(const struct invocation *call, job_session_work *work,
	job_session_work *offline, void *context)
{
	struct project project = {0};
	struct routes routes = {0};
	struct error err;
	int status = project_open(&project, &err) && plan_routes(call, &project, &routes, &err)
		? STATUS_OK
		: output_error(&err);

	for (size_t i = 0; i < routes.count; i++) {
		status = job_session_worse(
			status, run_on_remote(&routes.items[i], work, offline, context));
		free(routes.items[i].ids.items);
	}
	free(routes.items);
	project_free(&project);
	return status;
}
