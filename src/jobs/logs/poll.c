/* Asks Slurm, fetches what is due, and records it. */
#include "ccsync/jobs/logs/poll.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/hook.h"
#include "ccsync/jobs/logs/fetch.h"
#include "ccsync/os/clock.h"

/* Without Slurm a job is never seen to end, so a bare pull-logs gives it up after this long. */
enum { BLIND_DAYS = 30 };

static bool is_waiting(const struct collection *c)
{
	return c->options->wait || c->options->follow;
}

static bool is_blind_for_long(const struct job *job)
{
	return job->queue == REPLY_NEVER &&
		clock_wall_seconds() - job->noted > (int64_t)BLIND_DAYS * SECONDS_PER_DAY;
}

static int compare_errands(const void *left, const void *right)
{
	const struct errand *a = left, *b = right;

	return (a->report.id.number > b->report.id.number) -
		(a->report.id.number < b->report.id.number);
}

/* With no ids, the errands are the open jobs: those recorded, and those that the queue adds. */
static bool find_errands(struct collection *c, struct jobs *jobs, struct error *err)
{
	struct job_ids open = {0};
	bool ok = true;

	ledger_list(&c->cluster->ledger, LEDGER_OPEN, &open);
	for (size_t i = 0; ok && i < open.count; i++)
		ok = ledger_load(&c->cluster->ledger, open.items[i].number, jobs, err);
	free(open.items);
	ok = ok &&
		refresh_run(c->cluster, &(struct census){.whole_queue = true, .adopt = true}, jobs,
			err);
	c->errands.count = 0;
	for (size_t i = 0; ok && i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		job->followed = job->followed && !is_blind_for_long(job);
		if (job_is_open(job))
			ARRAY_PUSH(&c->errands)->report.id = job_id_whole(job->number);
	}
	array_sort(c->errands.items, c->errands.count, sizeof(struct errand), compare_errands);
	return ok;
}

static bool load_errands(struct collection *c, struct jobs *jobs, struct error *err)
{
	struct job_ids ids = {0};
	bool ok = true;

	for (size_t i = 0; i < c->errands.count; i++)
		if (c->errands.items[i].stage == ERRAND_OPEN)
			*ARRAY_PUSH(&ids) = c->errands.items[i].report.id;
	for (size_t i = 0; ok && c->glance && i < ids.count; i++)
		ok = ledger_load(&c->cluster->ledger, ids.items[i].number, jobs, err);
	ok = ok && (c->glance || refresh_ids(c->cluster, ids.items, ids.count, jobs, NULL, err));
	for (size_t i = 0, at = 0; i < c->errands.count; i++)
		if (c->errands.items[i].stage == ERRAND_OPEN)
			c->errands.items[i].report.id = ids.items[at++];
	free(ids.items);
	return ok;
}

/* True if there is nothing more to wait for. */
static bool is_over(const struct collection *c, const struct job *job, uint32_t index)
{
	const struct job_verdict verdict = job_verdict(job, index);

	return !is_waiting(c) || verdict.ended || verdict.stuck || job->queue == REPLY_NEVER ||
		(job->queue == REPLY_GIVEN && verdict.task == NULL);
}

static void choose(struct collection *c, struct jobs *jobs)
{
	for (size_t i = 0; i < c->errands.count; i++) {
		const struct errand *errand = &c->errands.items[i];
		struct job *job = jobs_find(jobs, errand->report.id.number);

		if (errand->stage != ERRAND_OPEN)
			continue;
		job->followed = true;
		if (c->options->follow || is_over(c, job, errand->report.id.index))
			*ARRAY_PUSH(&job->wanted) = errand->report.id;
	}
}

static void tell_state(struct errand *errand, const struct job *job)
{
	const struct job_task *task = job_verdict(job, errand->report.id.index).task;
	char now[sizeof(errand->said)];

	if (task == NULL || job->queue != REPLY_GIVEN)
		return;
	if (task->reason[0] != '\0' && !task_is_final(task))
		(void)snprintf(now, sizeof(now), "%s (%s)", task->state.text, task->reason);
	else
		(void)snprintf(now, sizeof(now), "%s", task->state.text);
	if (strcmp(now, errand->said) != 0)
		log_note("job %s is %s", job_id_text(errand->report.id).text, now);
	memcpy(errand->said, now, sizeof(now));
}

static void tell_silence(struct collection *c, const struct jobs *jobs)
{
	bool silent = false;

	for (size_t i = 0; i < jobs->count; i++)
		silent = silent || jobs->items[i].queue == REPLY_DOWN;
	if (silent && !c->silent)
		log_warning("%s; %s", c->cluster->silence.message,
			is_waiting(c) ? "still waiting" : "so no job counts as ended");
	c->silent = silent;
}

static void close_errand(struct collection *c, struct errand *errand, const struct job *job)
{
	const bool named = c->options->ids->count > 0;
	struct job_report *report = &errand->report;

	report_make(report, c->cluster, &c->shelf, job,
		named && !is_waiting(c) ? REPORT_NEEDS_A_LOG : REPORT_IF_ANY);
	errand->stage = ERRAND_REPORTED;
	if (!is_waiting(c) || report->succeeded)
		return;
	if (job->queue == REPLY_NEVER && !report->failed) {
		report->failed = !error_set(&report->problem, ERROR_FAILED,
			"leave out --wait and --follow", "cannot wait for job %s: %s",
			job_id_text(report->id).text, c->cluster->silence.message);
	} else if (job->queue == REPLY_GIVEN && report->state.text[0] != '\0') {
		if (report->failed)
			log_warning("%s", report->problem.message);
		report->failed = !report_unsuccessful(report, &report->problem);
	}
}

static void attend(struct collection *c, struct errand *errand, const struct job *job)
{
	const uint32_t index = errand->report.id.index;

	if (c->options->follow) {
		struct strlist paths = {0};

		report_copies(&c->shelf, job, index, &paths);
		tail_show(&c->tail, &paths);
		strlist_free(&paths);
	}
	if (is_over(c, job, index))
		close_errand(c, errand, job);
	else
		tell_state(errand, job);
}

static bool work(struct collection *c, struct jobs *jobs, struct error *err)
{
	struct gathering gathering = {.cluster = c->cluster,
		.shelf = &c->shelf,
		.meter = c->options->meter,
		.glance = c->glance,
		.again = c->begun};
	const bool hooked = hook_exists(c->cluster->project);
	const bool bare = c->options->ids->count == 0 && !c->begun;

	if (!(bare ? find_errands(c, jobs, err) : load_errands(c, jobs, err)))
		return false;
	if (!c->glance)
		tell_silence(c, jobs);
	choose(c, jobs);
	/* What Slurm has said is kept even if the fetching is interrupted. */
	if (!ledger_save_all(&c->cluster->ledger, jobs, err) || !gather_run(&gathering, jobs, err))
		return false;
	c->grew = gathering.grew;
	for (size_t i = 0; i < jobs->count; i++)
		if (!hooked && jobs->items[i].fetched && jobs->items[i].hook == HOOK_DUE)
			jobs->items[i].hook = HOOK_ABSENT;
	return log_folder_mark_results(&c->shelf, c->cluster->project, jobs, err) &&
		ledger_save_all(&c->cluster->ledger, jobs, err);
}

bool pass_run(struct collection *c, struct error *err)
{
	struct jobs jobs = {0};
	const bool ok = ledger_lock(&c->cluster->ledger, err) && work(c, &jobs, err);

	ledger_unlock(&c->cluster->ledger);
	for (size_t i = 0; ok && i < c->errands.count; i++) {
		struct errand *errand = &c->errands.items[i];

		if (errand->stage == ERRAND_OPEN)
			attend(c, errand, jobs_find(&jobs, errand->report.id.number));
	}
	c->begun = c->begun || ok;
	jobs_free(&jobs);
	return ok;
}
