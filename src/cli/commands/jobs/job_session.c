/* Routes job ids to remotes, and opens a session for each. */
#include "cli/commands/jobs/job_session.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/jobs/typed_ids.h"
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
	const char *remote = NULL;
	bool ok = true;

	for (size_t i = 0; ok && i < call->operands.count; i++) {
		const char *typed = call->operands.items[i];

		/* Finding a job's remote reads its record, so the tasks of an array share that. */
		if (i == 0 ||
			strncmp(typed, call->operands.items[i - 1], strcspn(typed, "_") + 1) != 0)
			remote = call->remote;
		ids.count = 0;
		ok = typed_ids_add(project, typed, &remote, &ids, err);
		remote = remote != NULL ? remote : usual;

		struct route *route = route_to(routes, remote);
		for (size_t k = 0; k < ids.count; k++)
			*ARRAY_PUSH(&route->ids) = ids.items[k];
	}
	for (size_t i = 0; i < routes->count; i++)
		job_ids_drop_repeats(&routes->items[i].ids);
	if (call->operands.count == 0)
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
	const bool ok = project_open(&project, &err) && plan_routes(call, &project, &routes, &err);
	int status = ok ? STATUS_OK : output_error(&err);

	for (size_t i = 0; i < routes.count; i++) {
		if (ok)
			status = job_session_worse(
				status, run_on_remote(&routes.items[i], work, offline, context));
		free(routes.items[i].ids.items);
	}
	free(routes.items);
	project_free(&project);
	return status;
}
