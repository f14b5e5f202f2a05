/* The list of jobs, and cancelling. */
#include "ccsync/jobs/overview.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"

enum { REMEMBERED_MAX = 100 };

static bool is_recent(const struct job *job)
{
	return job->tasks.count > 0 &&
		(!job->forgotten ||
			clock_wall_seconds() - job->noted <
				(int64_t)OVERVIEW_DAYS * SECONDS_PER_DAY);
}

/* Without accounting, the ledger is all that knows of recent jobs. */
static bool load_recent(const struct cluster *cluster, struct jobs *jobs, struct error *err)
{
	struct job_ids ids = {0};
	bool ok = true;

	ledger_list(&cluster->ledger, LEDGER_ALL, &ids);
	for (size_t i = ids.count - MIN_OF(ids.count, REMEMBERED_MAX); ok && i < ids.count; i++) {
		ok = ledger_load(&cluster->ledger, ids.items[i].number, jobs, err);

		/* Accounting's list does not reach back to an older one, which would look lost. */
		struct job *job = &jobs->items[jobs->count - 1];
		job->forgotten = true;
		if (!is_recent(job))
			job_free(&jobs->items[--jobs->count]);
	}
	free(ids.items);
	return ok;
}

static int compare_jobs(const void *left, const void *right)
{
	const struct job *a = left, *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

bool overview_list(struct cluster *cluster, struct jobs *jobs, struct error *err)
{
	const struct census census = {.whole_queue = true, .adopt = true, .days = OVERVIEW_DAYS};
	const bool locked = ledger_try_lock(&cluster->ledger);
	bool ok = load_recent(cluster, jobs, err) && refresh_run(cluster, &census, jobs, err);

	if (ok && cluster->silence.message[0] != '\0') {
		*err = cluster->silence;
		ok = false;
	}
	if (ok && cluster->accounting == REPLY_DOWN)
		log_warning(
			"Slurm's accounting on %s does not answer, so ended jobs may be missing",
			remote_label(cluster->remote));
	/* Only the controller's jobs are worth a new record: it knows the names of their logs. */
	for (size_t i = 0; ok && locked && i < jobs->count; i++)
		if (!jobs->items[i].forgotten || jobs->items[i].stored.len > 0)
			ok = ledger_save(&cluster->ledger, &jobs->items[i], err);
	ledger_unlock(&cluster->ledger);
	for (size_t i = jobs->count; i-- > 0;) {
		if (jobs->items[i].tasks.count == 0) {
			job_free(&jobs->items[i]);
			jobs->items[i] = jobs->items[--jobs->count];
		}
	}
	array_sort(jobs->items, jobs->count, sizeof(struct job), compare_jobs);
	return ok;
}

static enum cancel_result judge(const struct job *job, struct job_id id)
{
	const struct job_verdict verdict = job_verdict(job, id.index);

	if (job->queue != REPLY_GIVEN)
		return CANCEL_SENT;
	if (verdict.task == NULL)
		return CANCEL_UNKNOWN;
	return verdict.ended || job->forgotten ? CANCEL_ENDED : CANCEL_SENT;
}

/* Each word is a request to the controller, so an array's tasks make one where brackets pass. */
static void add_targets(struct strlist *words, const struct job *job, const struct job_ids *ids,
	const enum cancel_result *results, bool brackets)
{
	struct tasks tasks = {0};

	for (size_t i = 0; i < ids->count; i++) {
		const struct job_id id = ids->items[i];

		if (id.number != job->number || results[i] != CANCEL_SENT)
			continue;
		if (brackets && id.kind == JOB_ARRAY)
			ARRAY_PUSH(&tasks)->index = id.index;
		else
			strlist_add(words, job_id_text(id).text);
	}
	tasks_sort(&tasks);

	char *range = tasks_range_text(&tasks);
	if (tasks.count > 0)
		strlist_take(words,
			xasprintf("%s_[%s]", job_id_text(job_id_whole(job->number)).text, range));
	free(range);
	free(tasks.items);
}

static bool cancel_group(struct cluster *cluster, const struct job_ids *ids,
	const enum cancel_result *results, const struct jobs *jobs, const char *where,
	struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct strlist words = {0};
	bool ok = remote_access(cluster->remote, &access, err);

	for (size_t i = 0; i < jobs->count; i++)
		if (strcmp(jobs->items[i].cluster, where) == 0)
			add_targets(&words, &jobs->items[i], ids, results,
				access == REMOTE_ACCESS_SHELL);
	ok = ok &&
		slurm_act(cluster->remote, (const char *[]){"scancel", NULL}, where, &words, err);
	strlist_free(&words);
	return ok;
}

bool overview_cancel(struct cluster *cluster, struct job_ids *ids, enum cancel_result *results,
	struct error *err)
{
	struct jobs jobs = {0};
	struct strlist clusters = {0};
	bool ok = refresh_ids(cluster, ids->items, ids->count, &jobs, NULL, err);

	for (size_t i = 0; ok && i < ids->count; i++) {
		const struct job *job = jobs_find(&jobs, ids->items[i].number);

		results[i] = judge(job, ids->items[i]);
		if (results[i] == CANCEL_SENT && !strlist_has(&clusters, job->cluster))
			strlist_add(&clusters, job->cluster);
	}
	for (size_t i = 0; ok && i < clusters.count; i++)
		ok = cancel_group(cluster, ids, results, &jobs, clusters.items[i], err);
	strlist_free(&clusters);
	jobs_free(&jobs);
	return ok;
}
