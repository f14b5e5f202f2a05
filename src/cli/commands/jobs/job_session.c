/* Routes job ids to remotes, and shows the results of fetching their logs. */
#include "ccsync/cli/commands/jobs/job_session.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/cli/output.h"
#include "ccsync/cli/progress.h"
#include "ccsync/cli/terminal.h"

struct route {
	const char *remote; /* NULL for the default */
	struct job_ids ids;
};

struct routes {
	struct route *items;
	size_t count, capacity;
};

struct printing {
	const struct cluster *cluster;
	bool follow;
	json_t *json;
	int status;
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
	for (size_t i = 0; ok && i < ids.count; i++) {
		const char *remote = call->remote != NULL
			? call->remote
			: ledger_remote_of(project, ids.items[i].number);
		struct route *route = route_to(routes, remote != NULL ? remote : usual);

		*ARRAY_PUSH(&route->ids) = ids.items[i];
	}
	if (ok && ids.count == 0)
		(void)route_to(routes, call->remote);
	free(ids.items);
	return ok;
}

static int follow_route(
	const struct invocation *call, struct route *route, job_work *work, void *context)
{
	struct invocation routed = *call;
	struct session session = {0};
	struct cluster cluster;
	struct error err;
	int status = STATUS_OK;

	routed.remote = route->remote;
	if (session_open(&session, &routed, SESSION_ANY_HOST, &err)) {
		cluster_open(&cluster, &session.project, session.destination, session.remote);
		status = work(&cluster, &route->ids, context);
		cluster_close(&cluster);
	} else {
		status = output_error(&err);
	}
	session_close(&session);
	return status;
}

int job_session_each(const struct invocation *call, job_work *work, void *context)
{
	struct project project = {0};
	struct routes routes = {0};
	struct error err;
	int status = project_open(&project, &err) && plan_routes(call, &project, &routes, &err)
		? STATUS_OK
		: output_error(&err);

	for (size_t i = 0; i < routes.count; i++) {
		status = job_session_worse(
			status, follow_route(call, &routes.items[i], work, context));
		free(routes.items[i].ids.items);
	}
	free(routes.items);
	project_free(&project);
	return status;
}

static void show_text(const void *bytes, size_t n)
{
	terminal_erase_status();
	output_content(bytes, n);
}

static void show_paths(void *context, const struct job_report *report)
{
	const struct printing *printing = context;

	terminal_erase_status();
	for (size_t i = 0; !printing->follow && i < report->shown.count; i++)
		output_line("%s", report->shown.items[i]);
}

static void show_end(void *context, const struct job_report *report)
{
	static const char *const hooks[] = {[HOOK_NOT_RUN] = NULL,
		[HOOK_SUCCEEDED] = "succeeded",
		[HOOK_WENT_WRONG] = "failed"};
	struct printing *printing = context;

	if (report->failed)
		printing->status =
			job_session_worse(printing->status, output_error(&report->problem));
	(void)json_array_append_new(printing->json,
		json_pack("{s:s, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o}", "id",
			job_id_text(report->id).text, "remote",
			json_text(printing->cluster->destination->name), "name",
			job_session_text(report->name), "state",
			job_session_text(report->state.text), "exit_code",
			job_session_number(report->exit_code, -1), "ended", report->ended, "logs",
			json_texts(&report->logs), "hook", json_text(hooks[report->hook]),
			"problem", json_text(report->failed ? report->problem.message : NULL)));
}

int job_session_collect(struct cluster *cluster, struct collect_options options, json_t *json)
{
	struct printing printing = {cluster, options.follow, json, STATUS_OK};
	struct progress *progress = progress_new();
	struct error err;

	options.meter = progress_meter(progress);
	options.show_text = show_text;
	options.arrived = show_paths;
	options.finished = show_end;
	options.context = &printing;

	const bool ok = collect_run(cluster, &options, &err);
	progress_free(progress);
	return ok ? printing.status : output_error(&err);
}
