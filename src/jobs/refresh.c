/* Decides what to ask Slurm, and hands its answer to the jobs. */
#include "ccsync/jobs/refresh.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"
#include "jobs/adopt.h"
#include "jobs/job_update.h"

static bool load_listed(const struct cluster *cluster, const struct slurm_rows *rows,
	struct job_list *jobs, struct error *err)
{
	struct job_ids ids = {0};

	for (size_t i = 0; i < rows->count; i++)
		*ARRAY_PUSH(&ids) = rows->items[i].id;

	const bool ok = ledger_load_all(&cluster->ledger, &ids, jobs, err);
	free(ids.items);
	return ok;
}

static int compare_rows(const void *left, const void *right)
{
	const struct slurm_row *a = left, *b = right;

	if (a->id.number != b->id.number)
		return a->id.number < b->id.number ? -1 : 1;
	return (a->id.index > b->id.index) - (a->id.index < b->id.index);
}

/* Sorts the rows by job, and notes which of the numbers asked for are those of an array's tasks. */
static struct slurm_part prepare_rows(struct slurm_part part, const struct job_list *jobs)
{
	array_sort(part.rows.items, part.rows.count, sizeof(struct slurm_row), compare_rows);
	for (size_t i = 0; i < part.rows.count; i++) {
		const struct slurm_row *row = &part.rows.items[i];
		struct job *job = job_list_find(jobs, row->task.raw);

		if (job != NULL && job->number != row->id.number) {
			job->array_number = row->id.number;
			job->array_index = row->task.index;
		}
	}
	return part;
}

/* Cuts one job's rows from the front of the sorted `rest`, with any that come before them. */
static struct slurm_part take_rows(struct slurm_part *rest, uint32_t number)
{
	struct slurm_part own = {.reply = rest->reply, .rows.items = rest->rows.items};

	for (; rest->rows.count > 0 && rest->rows.items->id.number <= number; own.rows.count++) {
		rest->rows.items++;
		rest->rows.count--;
	}
	return own;
}

/*
 * Hands the jobs of the query's cluster their rows, and lists those of which accounting could say
 * more. That it lacks a task means something only if it was asked for the job by id: a list by date
 * lacks those that ended earlier, or were never free to start.
 */
static void update_jobs(const struct slurm_query *query, const struct slurm_answer *answer,
	struct job_list *jobs, struct job_ids *incomplete)
{
	struct slurm_part queue = prepare_rows(answer->queue, jobs);
	struct slurm_part accounting = prepare_rows(answer->accounting, jobs);
	const int64_t now = clock_wall_seconds();

	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];
		const bool by_id =
			query->days == 0 && job_ids_have(query->ids, job->number, TASK_ANY);

		if (strcmp(job->cluster, query->cluster) != 0 || (!query->queue && !by_id))
			continue;

		const struct slurm_part listed = take_rows(&queue, job->number);
		struct slurm_part accounted = take_rows(&accounting, job->number);
		if (!by_id && accounted.reply == SLURM_REPLY_GIVEN)
			accounted.reply = SLURM_REPLY_NOT_ASKED;
		job->now = answer->now;
		if (job_update(job, &listed, &accounted, now) && incomplete != NULL)
			*ARRAY_PUSH(incomplete) = job_id_whole(job->number);
	}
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
	if (cluster->accounting != SLURM_REPLY_NEVER && (needs_accounting || ids->count > 0))
		query.accounting =
			needs_accounting ? SLURM_ACCOUNTING_YES : SLURM_ACCOUNTING_IF_FORGOTTEN;
	return query;
}

static bool refresh_one(struct cluster *cluster, const struct refresh_options *options,
	const char *name, struct job_list *jobs, struct error *err)
{
	struct job_ids ids = {0}, incomplete = {0};
	struct slurm_answer answer = {0};
	struct slurm_query query = plan_query(cluster, options, name, jobs, &ids);

	if (cluster->accounting == SLURM_REPLY_NEVER)
		answer.accounting.reply = SLURM_REPLY_NEVER;

	bool ok = slurm_ask(cluster->remote, &query, &answer, err) &&
		(!query.whole_queue || load_listed(cluster, &answer.queue.rows, jobs, err)) &&
		(query.days == 0 || load_listed(cluster, &answer.accounting.rows, jobs, err));
	if (ok)
		update_jobs(&query, &answer, jobs, &incomplete);
	if (ok && incomplete.count > 0) {
		const struct slurm_query more = {.cluster = name,
			.ids = &incomplete,
			.accounting = SLURM_ACCOUNTING_YES,
			.old_sacct = query.old_sacct};

		answer.accounting.rows.count = 0;
		answer.accounting.reply = SLURM_REPLY_DOWN;
		ok = slurm_ask(cluster->remote, &more, &answer, err);
		update_jobs(&more, &answer, jobs, NULL);
	}
	if (answer.queue.reply != SLURM_REPLY_GIVEN)
		cluster->queue_error = answer.why;
	if (answer.old_sacct && !query.old_sacct)
		cluster_note_old_sacct(cluster);
	for (size_t i = 0; i < answer.usages.count; i++)
		*ARRAY_PUSH(options->usages) = answer.usages.items[i];
	cluster->accounting = answer.accounting.reply;
	slurm_answer_free(&answer);
	free(incomplete.items);
	free(ids.items);
	return ok;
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
	return ok && (!options->adopt || adopt_jobs(cluster, jobs, err));
}

static bool load_and_refresh(struct cluster *cluster, const struct job_ids *ids,
	struct job_list *jobs, struct slurm_usages *usages, struct error *err)
{
	const struct refresh_options options = {
		.usage_of = usages != NULL ? ids : NULL, .usages = usages};

	if (usages != NULL)
		usages->count = 0;
	return ledger_load_all(&cluster->ledger, ids, jobs, err) &&
		refresh_run(cluster, &options, jobs, err);
}

bool refresh_ids(struct cluster *cluster, struct job_id *ids, size_t count, struct job_list *jobs,
	struct slurm_usages *usages, struct error *err)
{
	const struct job_ids all = {.items = ids, .count = count};
	bool renamed = false;

	if (!load_and_refresh(cluster, &all, jobs, usages, err))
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
	return !renamed || load_and_refresh(cluster, &all, jobs, usages, err);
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

bool refresh_pause(double *seconds, struct error *err)
{
	const char *setting = getenv("CCSYNC_POLL_SECONDS");
	uint64_t whole = 60;

	if (setting != NULL && setting[0] != '\0' &&
		(!text_parse_u64(setting, &whole) || whole == 0 || whole > SECONDS_PER_DAY))
		return error_set(err, ERROR_USAGE, "give a whole number of seconds, such as 120",
			"CCSYNC_POLL_SECONDS is \"%s\"", setting);
	*seconds = (double)whole;
	return true;
}
