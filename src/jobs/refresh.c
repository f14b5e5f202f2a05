/* Decides what to ask Slurm, and hands its answer to the jobs. */
#include "ccsync/jobs/refresh.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "jobs/job_update.h"

static bool load_listed(const struct cluster *cluster, const struct slurm_rows *rows,
	struct job_list *jobs, struct error *err)
{
	for (size_t i = 0; i < rows->count; i++)
		if (!ledger_load(&cluster->ledger, rows->items[i].id.number, jobs, err))
			return false;
	return true;
}

static bool has_row_of(const struct slurm_rows *rows, uint32_t number)
{
	for (size_t i = 0; i < rows->count; i++)
		if (rows->items[i].id.number == number)
			return true;
	return false;
}

/*
 * Accounting was asked by id about the first `asked` jobs. That it lists no others means nothing: a
 * list by date lacks those that were never free to start. Adds the jobs of which it could say more.
 */
static void update_all(const char *name, const struct slurm_answer *answer, struct job_list *jobs,
	size_t asked, struct job_ids *incomplete)
{
	const struct slurm_part *accounting = &answer->accounting;
	const struct slurm_part unasked = {.reply = accounting->reply == SLURM_REPLY_GIVEN
			? SLURM_REPLY_NOT_ASKED
			: accounting->reply};
	const int64_t now = clock_wall_seconds();

	incomplete->count = 0;
	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];
		const struct job_task *before = job_status(job, TASK_ANY).task;
		const bool settled =
			i >= asked && job->has_all_tasks && before != NULL && task_is_final(before);
		const bool covered = i < asked || has_row_of(&accounting->rows, job->number);

		if (strcmp(job->cluster, name) != 0)
			continue;
		job->now = answer->now;
		if (job_update(job, &answer->queue, covered ? accounting : &unasked, now) &&
			!settled)
			*ARRAY_PUSH(incomplete) = job_id_whole(job->number);
	}
}

/* Accounting's second answer is only on some jobs, so it must not be applied to the others. */
static void update_some(
	const struct job_ids *ids, const struct slurm_answer *answer, struct job_list *jobs)
{
	for (size_t i = 0; i < ids->count; i++)
		(void)job_update(job_list_find(jobs, ids->items[i].number), &answer->queue,
			&answer->accounting, clock_wall_seconds());
}

/* `name` is one of the clusters that sbatch -M can reach from this login node, or "". */
static struct slurm_query plan_query(const struct cluster *cluster,
	const struct refresh_options *options, const char *name, const struct job_list *jobs,
	struct job_ids *ids)
{
	struct slurm_query query = {.cluster = name,
		.ids = ids,
		.queue = true,
		.whole_queue = options->whole_queue && name[0] == '\0',
		.days = name[0] == '\0' ? options->days : 0,
		.old_sacct = cluster_has_old_sacct(cluster),
		.usage = options->usage_of};
	bool needs_accounting = query.days > 0;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];

		if (strcmp(job->cluster, name) == 0) {
			*ARRAY_PUSH(ids) = job_id_whole(job->number);
			needs_accounting =
				needs_accounting || !job->has_all_tasks || job->forgotten;
		}
	}
	if (!options->queue_only && cluster->accounting != SLURM_REPLY_NEVER &&
		(needs_accounting || ids->count > 0))
		query.accounting =
			needs_accounting ? SLURM_ACCOUNTING_YES : SLURM_ACCOUNTING_IF_FORGOTTEN;
	return query;
}

static bool refresh_one(struct cluster *cluster, const struct refresh_options *options,
	const char *name, struct job_list *jobs, struct error *err)
{
	struct job_ids ids = {0};
	struct slurm_answer answer = {0};
	struct slurm_query query = plan_query(cluster, options, name, jobs, &ids);
	const size_t asked = query.days > 0 ? 0 : jobs->count;

	if (cluster->accounting == SLURM_REPLY_NEVER)
		answer.accounting.reply = SLURM_REPLY_NEVER;

	bool ok = slurm_ask(cluster->remote, &query, &answer, err) &&
		(!query.whole_queue || load_listed(cluster, &answer.queue.rows, jobs, err)) &&
		(query.days == 0 || load_listed(cluster, &answer.accounting.rows, jobs, err));
	if (ok)
		update_all(name, &answer, jobs, asked, &ids);
	if (ok && ids.count > 0 && !options->queue_only) {
		const struct slurm_query more = {.cluster = name,
			.ids = &ids,
			.accounting = SLURM_ACCOUNTING_YES,
			.old_sacct = query.old_sacct};

		answer.accounting.rows.count = 0;
		answer.accounting.reply = SLURM_REPLY_DOWN;
		ok = slurm_ask(cluster->remote, &more, &answer, err);
		update_some(&ids, &answer, jobs);
	}
	if (answer.queue.reply != SLURM_REPLY_GIVEN)
		cluster->queue_error = answer.why;
	if (answer.old_sacct && !query.old_sacct)
		cluster_note_old_sacct(cluster);
	if (options->usage_of != NULL)
		*options->usage = answer.usage;
	cluster->accounting = answer.accounting.reply;
	slurm_answer_free(&answer);
	free(ids.items);
	return ok;
}

static bool is_unrecorded(const struct job *job)
{
	return job->stored.len == 0 && !job->followed && !job->forgotten && !job->interactive;
}

/* A job that was submitted by hand inside the destination is the project's too. */
static bool adopt(const struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	char *top = NULL;
	size_t first = 0;

	while (first < jobs->count && !is_unrecorded(&jobs->items[first]))
		first++;
	if (first == jobs->count || cluster->destination->path[0] == '\0')
		return true;
	if (!cluster_destination(cluster, &top, err))
		return !slurm_lost_link(err);
	for (size_t i = first; top != NULL && i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		if (is_unrecorded(job))
			job->followed = path_below(job->folder, top) != NULL ||
				path_below(job->folder, cluster->destination->path) != NULL;
	}
	free(top);
	return true;
}

bool refresh_run(struct cluster *cluster, const struct refresh_options *options,
	struct job_list *jobs, struct error *err)
{
	struct strlist names = {0};
	bool ok = true;

	cluster->queue_error.message[0] = '\0';
	if (options->whole_queue)
		strlist_add(&names, "");
	for (size_t i = 0; i < jobs->count; i++)
		if (!strlist_has(&names, jobs->items[i].cluster))
			strlist_add(&names, jobs->items[i].cluster);
	for (size_t i = 0; ok && i < names.count; i++)
		ok = refresh_one(cluster, options, names.items[i], jobs, err);
	strlist_free(&names);
	return ok && (!options->adopt || adopt(cluster, jobs, err));
}

static bool load_and_refresh(struct cluster *cluster, const struct job_id *ids, size_t count,
	struct job_list *jobs, struct slurm_usage *usage, struct error *err)
{
	const struct refresh_options options = {
		.usage_of = usage != NULL ? ids : NULL, .usage = usage};

	for (size_t i = 0; i < count; i++)
		if (!ledger_load(&cluster->ledger, ids[i].number, jobs, err))
			return false;
	return refresh_run(cluster, &options, jobs, err);
}

bool refresh_ids(struct cluster *cluster, struct job_id *ids, size_t count, struct job_list *jobs,
	struct slurm_usage *usage, struct error *err)
{
	bool renamed = false;

	if (!load_and_refresh(cluster, ids, count, jobs, usage, err))
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct job *job = job_list_find(jobs, ids[i].number);

		if (job->tasks.count == 0 && job->array_number != 0) {
			ids[i] = (struct job_id){.number = job->array_number,
				.index = job->array_index,
				.kind = JOB_ARRAY};
			renamed = true;
		}
	}
	return !renamed || load_and_refresh(cluster, ids, count, jobs, usage, err);
}

bool refresh_unknown_error(
	const struct cluster *cluster, const struct job *job, struct job_id id, struct error *err)
{
	const char *remote = remote_label(cluster->remote);

	if (job->queue != SLURM_REPLY_GIVEN) {
		*err = cluster->queue_error;
		return false;
	}
	if (job->tasks.count > 0)
		return error_set(err, ERROR_FAILED, "`ccsync jobs ID` shows an array's tasks",
			"job %s on %s has no task %s", job_id_text(job_id_whole(id.number)).text,
			remote, job_id_text(id).text);
	return refresh_no_such_job_error(cluster, id, err);
}

bool refresh_no_such_job_error(const struct cluster *cluster, struct job_id id, struct error *err)
{
	const char *remote = remote_label(cluster->remote);

	if (cluster->accounting == SLURM_REPLY_DOWN)
		return error_set(err, ERROR_FAILED, "try again when `sacct` works",
			"job %s is not in the queue on %s, and Slurm's accounting does not answer",
			job_id_text(id).text, remote);
	return error_set(err, ERROR_FAILED,
		"check the id with `ccsync jobs`, and the remote with -R",
		"Slurm on %s knows no job %s of yours%s", remote, job_id_text(id).text,
		cluster->accounting == SLURM_REPLY_NEVER
			? ", and has no accounting in which to look it up"
			: "");
}
