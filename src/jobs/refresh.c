/* Decides what to ask Slurm, and hands its answer to the jobs. */
#include "ccsync/jobs/refresh.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/jobs/adopt.h"
#include "ccsync/os/clock.h"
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
			query->hours == 0 && job_ids_have(query->ids, job->number, TASK_ANY);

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

static int compare_steps(const void *left, const void *right)
{
	const struct slurm_step *a = left, *b = right;

	return (a->job > b->job) - (a->job < b->job);
}

static void hand_out_steps(const char *name, const struct slurm_steps *steps, struct job_list *jobs)
{
	array_sort(steps->items, steps->count, sizeof(struct slurm_step), compare_steps);
	for (size_t first = 0, end = 0; first < steps->count; first = end) {
		struct job *job = job_list_find(jobs, steps->items[first].job);

		while (end < steps->count && steps->items[end].job == steps->items[first].job)
			end++;
		if (job != NULL && strcmp(job->cluster, name) == 0)
			job_add_bad_steps(job,
				&(struct slurm_steps){
					.items = steps->items + first, .count = end - first});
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
		.hours = name[0] == '\0' ? options->hours : 0,
		.old_sacct = cluster_has_old_sacct(cluster),
		.usage = options->usage_of};
	bool needs_accounting = query.hours > 0;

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

/* The controller's answer stays as it is. */
static bool ask_accounting(const struct cluster *cluster, struct slurm_query query,
	struct slurm_answer *answer, struct error *err)
{
	query.accounting = SLURM_ACCOUNTING_YES;
	answer->accounting.rows.count = 0;
	answer->accounting.reply = SLURM_REPLY_DOWN;
	return slurm_ask(cluster->remote, &query, answer, err);
}

/* That a parent has ended may be known only from the first answer. Then `options->hours` grows. */
static bool refresh_one(struct cluster *cluster, struct refresh_options *options, const char *name,
	struct job_list *jobs, struct error *err)
{
	struct job_ids ids = {0}, incomplete = {0};
	struct slurm_answer answer = {0};
	struct slurm_query query = plan_query(cluster, options, name, jobs, &ids);

	if (cluster->accounting == SLURM_REPLY_NEVER)
		answer.accounting.reply = SLURM_REPLY_NEVER;

	bool ok = slurm_ask(cluster->remote, &query, &answer, err) &&
		(!query.whole_queue || load_listed(cluster, &answer.queue.rows, jobs, err)) &&
		(query.hours == 0 || load_listed(cluster, &answer.accounting.rows, jobs, err));
	if (ok)
		update_jobs(&query, &answer, jobs, &incomplete);

	struct slurm_query more = {
		.cluster = name, .ids = &incomplete, .old_sacct = query.old_sacct};
	if (ok && options->parents != NULL && name[0] == '\0' &&
		answer.queue.reply == SLURM_REPLY_GIVEN &&
		answer.accounting.reply != SLURM_REPLY_NEVER)
		more.hours = adopt_hours_due(jobs, options->parents);
	if (more.hours > query.hours) {
		options->hours = query.hours = more.hours;
		incomplete.count = 0;
		ok = ask_accounting(cluster, more, &answer, err) &&
			load_listed(cluster, &answer.accounting.rows, jobs, err);
		update_jobs(&query, &answer, jobs, &incomplete);
	}
	more.hours = 0;
	if (ok && incomplete.count > 0) {
		ok = ask_accounting(cluster, more, &answer, err);
		update_jobs(&more, &answer, jobs, NULL);
	}
	hand_out_steps(name, &answer.bad_steps, jobs);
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

static bool refresh_all(struct cluster *cluster, struct refresh_options *options,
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
	return ok && (!options->adopt || adopt_jobs(cluster, jobs, options->hours, err));
}

/* A search of accounting brings in all of the user's jobs, most of which nobody has asked for. */
static void drop_strangers(struct job_list *jobs, const struct job_ids *asked)
{
	struct job_ids whole = {0};
	size_t kept = 0;

	job_ids_add_whole(&whole, asked);
	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		if (!job->forgotten || job->followed || job->stored.len > 0 ||
			job_ids_have(&whole, job->number, TASK_ANY))
			jobs->items[kept++] = *job;
		else
			job_free(job);
	}
	jobs->count = kept;
	free(whole.items);
}

bool refresh_run(struct cluster *cluster, const struct refresh_options *options,
	struct job_list *jobs, struct error *err)
{
	struct refresh_options search = *options;

	if (options->parents == NULL)
		return refresh_all(cluster, &search, jobs, err);
	search.hours = adopt_hours_due(jobs, options->parents);

	const bool ok = refresh_all(cluster, &search, jobs, err);
	drop_strangers(jobs, options->parents);
	return ok;
}

static bool load_and_refresh(struct cluster *cluster, const struct job_ids *ids,
	const struct refresh_options *options, struct job_list *jobs, struct error *err)
{
	if (options->usages != NULL)
		options->usages->count = 0;
	return ledger_load_all(&cluster->ledger, ids, jobs, err) &&
		refresh_run(cluster, options, jobs, err);
}

static bool refresh_named(struct cluster *cluster, const struct job_ids *ids,
	const struct refresh_options *options, struct job_list *jobs, struct error *err)
{
	bool renamed = false;

	if (!load_and_refresh(cluster, ids, options, jobs, err))
		return false;
	for (size_t i = 0; i < ids->count; i++) {
		const struct job *job = job_list_find(jobs, ids->items[i].number);

		if (job->tasks.count == 0 && job->array_number != 0) {
			ids->items[i] = (struct job_id){.number = job->array_number,
				.index = job->array_index,
				.kind = JOB_ARRAY};
			renamed = true;
		}
	}
	return !renamed || load_and_refresh(cluster, ids, options, jobs, err);
}

bool refresh_ids(struct cluster *cluster, struct job_id *ids, size_t count, struct job_list *jobs,
	struct slurm_usages *usages, struct error *err)
{
	const struct job_ids all = {.items = ids, .count = count};
	const struct refresh_options options = {
		.usage_of = usages != NULL ? &all : NULL, .usages = usages};

	return refresh_named(cluster, &all, &options, jobs, err);
}

bool refresh_ids_and_successors(struct cluster *cluster, struct job_ids *ids, struct job_list *jobs,
	struct slurm_usages *usages, struct error *err)
{
	const struct refresh_options options = {.whole_queue = true,
		.adopt = true,
		.parents = ids,
		.usage_of = usages != NULL ? ids : NULL,
		.usages = usages};

	return refresh_named(cluster, ids, &options, jobs, err);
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
	uint64_t whole = REFRESH_PAUSE_SECONDS;

	if (setting != NULL && setting[0] != '\0' &&
		(!text_parse_u64(setting, &whole) || whole == 0 || whole > SECONDS_PER_DAY))
		return error_set(err, ERROR_USAGE, "give a whole number of seconds, such as 120",
			"CCSYNC_POLL_SECONDS is \"%s\"", setting);
	*seconds = (double)whole;
	return true;
}
