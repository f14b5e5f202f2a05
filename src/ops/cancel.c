/* Asks Slurm about the jobs first, since scancel says nothing of one that it does not know. */
#include "ccsync/ops/cancel.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/jobs/refresh.h"

struct request {
	struct cluster *cluster;
	struct job_ids *ids;
	enum cancel_result *results;
};

static enum cancel_result predict_result(const struct job *job, struct job_id id)
{
	const struct job_status status = job_status(job, id.index);

	if (job->queue != SLURM_REPLY_GIVEN)
		return CANCEL_SENT;
	if (status.task == NULL)
		return CANCEL_UNKNOWN;
	return status.ended || job->forgotten ? CANCEL_ENDED : CANCEL_SENT;
}

/* `name` is one of the clusters that the login node reaches, or "" for its own. */
static bool cancel_on(const struct request *request, const struct job_list *jobs, const char *name,
	struct error *err)
{
	struct job_ids chosen = {0};

	for (size_t j = 0; j < jobs->count; j++) {
		if (strcmp(jobs->items[j].cluster, name) != 0)
			continue;
		for (size_t i = 0; i < request->ids->count; i++)
			if (request->ids->items[i].number == jobs->items[j].number &&
				request->results[i] == CANCEL_SENT)
				*ARRAY_PUSH(&chosen) = request->ids->items[i];
	}

	const bool ok = slurm_cancel(request->cluster->remote, name, &chosen, err);
	free(chosen.items);
	return ok;
}

static bool cancel(struct remote *remote, void *context, struct error *err)
{
	const struct request *request = context;
	struct job_ids *ids = request->ids;
	struct job_list jobs = {0};
	struct strlist names = {0};
	bool ok = refresh_ids(request->cluster, ids->items, ids->count, &jobs, NULL, err);

	(void)remote;
	for (size_t i = 0; ok && i < ids->count; i++) {
		const struct job *job = job_list_find(&jobs, ids->items[i].number);

		request->results[i] = predict_result(job, ids->items[i]);
		if (request->results[i] == CANCEL_SENT && !strlist_has(&names, job->cluster))
			strlist_add(&names, job->cluster);
	}
	for (size_t i = 0; ok && i < names.count; i++)
		ok = cancel_on(request, &jobs, names.items[i], err);
	strlist_free(&names);
	job_list_free(&jobs);
	return ok;
}

bool cancel_run(struct cluster *cluster, struct job_ids *ids, enum cancel_result **results,
	struct error *err)
{
	*results = xcalloc(ids->count, sizeof(**results));
	return remote_retry(cluster->remote, cancel,
		&(struct request){.cluster = cluster, .ids = ids, .results = *results}, err);
}
