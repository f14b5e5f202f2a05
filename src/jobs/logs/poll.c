/* The ledger is locked while Slurm is asked and logs are fetched, and free while they are reported.
 */
#include "ccsync/jobs/logs/poll.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/adopt.h"
#include "ccsync/jobs/awaited.h"
#include "ccsync/jobs/hook.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/os/clock.h"
#include "jobs/logs/fetch.h"

/* Without Slurm a job is never seen to end, so a bare pull-logs gives it up after this long. */
enum { GIVE_UP_DAYS = 30 };

/* A job or task that has yet to be reported. */
struct request {
	struct job_id id;
	char noted_state[2 * TASK_TEXT_MAX]; /* the last that the user was told of */
};

struct log_poll {
	struct log_poll_options options;
	struct {
		struct request *items;
		size_t count, capacity;
	} requests;
	bool begun; /* a poll has succeeded */
	struct log_poll_status status;
};

struct log_poll *log_poll_new(const struct log_poll_options *options)
{
	struct log_poll *poll = xcalloc(1, sizeof(*poll));

	poll->options = *options;
	for (size_t i = 0; i < options->ids->count; i++)
		ARRAY_PUSH(&poll->requests)->id = options->ids->items[i];
	return poll;
}

void log_poll_free(struct log_poll *poll)
{
	if (poll != NULL)
		free(poll->requests.items);
	free(poll);
}

struct log_poll_status log_poll_status(const struct log_poll *poll)
{
	return poll->status;
}

/* ---- Asking Slurm ---- */

static bool is_given_up(const struct job *job)
{
	return job->queue == SLURM_REPLY_NEVER &&
		clock_wall_seconds() - job->first_seen > (int64_t)GIVE_UP_DAYS * SECONDS_PER_DAY;
}

/*
 * With no ids, the requests are the open jobs: those recorded, and those that the queue adds. The
 * user is also owed a report of those that the follower has closed.
 */
static bool request_open_jobs(struct log_poll *poll, struct job_list *jobs, struct error *err)
{
	struct cluster *cluster = poll->options.cluster;
	struct job_ids open = {0}, unreported = {0};

	ledger_list(&cluster->ledger, LEDGER_OPEN, &open);
	if (!poll->options.background && !hook_is_caller())
		ledger_list(&cluster->ledger, LEDGER_UNREPORTED, &unreported);
	ledger_list(&cluster->ledger, LEDGER_UNSEARCHED, &open);

	const bool ok = ledger_load_all(&cluster->ledger, &open, jobs, err) &&
		ledger_load_all(&cluster->ledger, &unreported, jobs, err) &&
		refresh_run(cluster,
			&(struct refresh_options){
				.whole_queue = true, .adopt = true, .parents = &open},
			jobs, err);
	free(open.items);
	poll->requests.count = 0;
	for (size_t i = 0; ok && i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		job->followed = job->followed && !is_given_up(job);
		if (job_is_open(job) || job_ids_have(&unreported, job->number, TASK_ANY))
			*ARRAY_PUSH(&poll->requests) =
				(struct request){.id = job_id_whole(job->number)};
	}
	free(unreported.items);
	return ok;
}

static bool load_requested(
	struct log_poll *poll, enum log_poll_kind kind, struct job_list *jobs, struct error *err)
{
	struct cluster *cluster = poll->options.cluster;
	struct job_ids ids = {0};

	for (size_t i = 0; i < poll->requests.count; i++)
		*ARRAY_PUSH(&ids) = poll->requests.items[i].id;

	const bool ok = kind == LOG_POLL_FILES
		? ledger_load_all(&cluster->ledger, &ids, jobs, err)
		: refresh_ids(cluster, ids.items, ids.count, jobs, NULL, err);
	for (size_t i = 0; i < ids.count; i++)
		poll->requests.items[i].id = ids.items[i];
	free(ids.items);
	return ok;
}

static void warn_if_slurm_is_down(struct log_poll *poll, const struct job_list *jobs)
{
	bool down = false;

	for (size_t i = 0; i < jobs->count; i++)
		down = down || jobs->items[i].queue == SLURM_REPLY_DOWN;
	if (down && !poll->status.slurm_down)
		log_warning("%s; %s", poll->options.cluster->queue_error.message,
			poll->options.wait ? "still waiting"
					   : "so ccsync cannot tell whether a job has ended");
	poll->status.slurm_down = down;
}

/* ---- Fetching ---- */

/* True if there is nothing more to wait for. */
static bool is_done(const struct log_poll *poll, const struct job *job, uint32_t index)
{
	const struct job_status verdict = job_status(job, index);

	return !poll->options.wait || (verdict.ended && !job_awaits_log(job, index)) ||
		verdict.stuck || (poll->options.background && awaited_is_stalled(job)) ||
		job->queue == SLURM_REPLY_NEVER ||
		(job->queue == SLURM_REPLY_GIVEN && verdict.task == NULL);
}

/* When a wait for a job is over, one more question finds its successors and its failed steps.
 * The steps come with the usage, since a list by date lacks a job for its first seconds. */
static bool look_further(struct log_poll *poll, struct job_list *jobs, struct error *err)
{
	struct job_ids ids = {0};
	struct slurm_usages usages = {0};
	bool any_ended = false;

	for (size_t i = 0; i < poll->requests.count; i++) {
		const struct job_id id = poll->requests.items[i].id;
		const struct job *job = job_list_find(jobs, id.number);

		*ARRAY_PUSH(&ids) = id;
		any_ended = any_ended || job_status(job, id.index).ended;
	}

	const bool ok = !any_ended ||
		refresh_ids_and_successors(poll->options.cluster, &ids, jobs, &usages, err);
	free(usages.items);
	free(ids.items);
	return ok;
}

static void mark_wanted(const struct log_poll *poll, struct job_list *jobs)
{
	for (size_t i = 0; i < poll->requests.count; i++) {
		const struct job_id id = poll->requests.items[i].id;
		struct job *job = job_list_find(jobs, id.number);

		job->followed = true;
		if (poll->options.tail != NULL || is_done(poll, job, id.index))
			*ARRAY_PUSH(&job->wanted) = id;
	}
	for (size_t i = 0; i < jobs->count; i++)
		job_ids_sort(&jobs->items[i].wanted);
}

/* What follows the logs falls due when the last of them arrives. */
static void set_steps(const struct cluster *cluster, struct job *job)
{
	struct job_parts *parts = &job->parts;

	parts->results_due = cluster->project->root != NULL && job_has_run(job) &&
		parts->results.count + cluster->destination->results.count > 0;
	parts->results_count = 0;
	parts->logs_problem = parts->results_problem = parts->results_hint = NULL;
}

/* Keeps for the user what a report would have said. The marks come before the record is saved. */
static bool leave_for_user(const struct log_poll *poll, struct job *job, struct error *err)
{
	const struct cluster *cluster = poll->options.cluster;
	struct log_report report = {.id = job_id_whole(job->number)};

	log_report_make(&report, cluster, poll->options.folder, job, false);
	if (report.failed)
		job->parts.logs_problem = job_copy_text(job, report.problem.message);
	log_report_free(&report);
	return ledger_mark(&cluster->ledger, LEDGER_UNREPORTED, job->number, err) &&
		ledger_mark(&cluster->ledger, LEDGER_UNTOLD, job->number, err);
}

/* `was` is the job's `fetched` before this poll. */
static bool conclude(const struct log_poll *poll, struct job *job, bool was, struct error *err)
{
	const bool arrived = job->fetched && !was;
	const bool unreadable = !job->fetched && job_status(job, TASK_ANY).ended &&
		!job_awaits_log(job, TASK_ANY) && job->parts.logs_problem == NULL;

	if (arrived)
		set_steps(poll->options.cluster, job);
	if (job->fetched && job->hook == JOB_HOOK_DUE &&
		!hook_exists(poll->options.cluster->project))
		job->hook = JOB_HOOK_ABSENT;
	return !poll->options.background || job->wanted.count == 0 ||
		!(arrived || unreadable || awaited_has_steps(job)) ||
		leave_for_user(poll, job, err);
}

static bool ask_and_fetch(
	struct log_poll *poll, enum log_poll_kind kind, struct job_list *jobs, struct error *err)
{
	struct cluster *cluster = poll->options.cluster;
	struct log_fetch fetch = {.cluster = cluster,
		.folder = poll->options.folder,
		.meter = poll->options.meter,
		.known_only = kind == LOG_POLL_FILES,
		.named = poll->options.ids->count > 0,
		.repeated = poll->begun};
	const bool no_requests_yet = poll->options.ids->count == 0 && !poll->begun;

	if (!(no_requests_yet ? request_open_jobs(poll, jobs, err)
			      : load_requested(poll, kind, jobs, err)))
		return false;
	if (poll->options.wait && !no_requests_yet && !look_further(poll, jobs, err))
		return false;
	if (kind == LOG_POLL_SLURM)
		warn_if_slurm_is_down(poll, jobs);
	mark_wanted(poll, jobs);
	/* What Slurm has said is kept even if the fetching is interrupted. */
	if (!ledger_save_all(&cluster->ledger, jobs, err))
		return false;

	bool *was_fetched = xcalloc(jobs->count, sizeof(*was_fetched));
	for (size_t i = 0; i < jobs->count; i++)
		was_fetched[i] = jobs->items[i].fetched;

	bool ok = log_fetch_run(&fetch, jobs, err);
	poll->status.grew = fetch.grew;
	for (size_t i = 0; ok && i < jobs->count; i++)
		ok = conclude(poll, &jobs->items[i], was_fetched[i], err);
	free(was_fetched);
	return ok && log_folder_mark_results(fetch.folder, cluster->project, jobs, err) &&
		ledger_save_all(&cluster->ledger, jobs, err);
}

/* ---- Reporting ---- */

static void read_new_text(const struct log_poll *poll, const struct job *job, uint32_t index)
{
	struct strlist paths = {0};

	log_report_list_copies(poll->options.folder, job, index, &paths);
	log_tail_read(poll->options.tail, &paths);
	strlist_free(&paths);
}

static void note_state(struct request *request, const struct job *job)
{
	const struct job_task *task = job_status(job, request->id.index).task;
	char now[sizeof(request->noted_state)];

	if (task == NULL || job->queue != SLURM_REPLY_GIVEN)
		return;
	if (task->reason[0] != '\0' && !task_is_final(task))
		(void)snprintf(now, sizeof(now), "%s (%s)", task->state.text, task->reason);
	else
		(void)snprintf(now, sizeof(now), "%s", task->state.text);
	if (strcmp(now, request->noted_state) != 0)
		log_note("job %s is %s%s", job_id_text(request->id).text, now,
			job_awaits_log(job, request->id.index) && task_is_final(task)
				? "; waiting up to a minute for its log to appear"
				: "");
	memcpy(request->noted_state, now, sizeof(now));
}

static void add_report(const struct log_poll *poll, struct job_id id, const struct job *job,
	struct log_reports *reports)
{
	const struct log_poll_options *options = &poll->options;
	struct log_report *report = ARRAY_PUSH(reports);

	report->id = id;
	log_report_make(report, options->cluster, options->folder, job,
		options->ids->count > 0 && !options->wait);
	if (!options->wait || report->succeeded)
		return;
	if (job->queue == SLURM_REPLY_NEVER && !report->failed) {
		report->failed = !error_set(&report->problem, ERROR_FAILED,
			"leave out --wait and --follow", "cannot wait for job %s: %s",
			job_id_text(id).text, options->cluster->queue_error.message);
	} else if (job->queue == SLURM_REPLY_GIVEN && report->state.text[0] != '\0') {
		if (report->failed)
			log_warning("%s", report->problem.message);
		report->failed = !log_report_unsuccessful(report, &report->problem);
	}
}

/* Drops the requests that get their reports. */
static void report_done(
	struct log_poll *poll, const struct job_list *jobs, struct log_reports *reports)
{
	size_t kept = 0;

	for (size_t i = 0; i < poll->requests.count; i++) {
		struct request request = poll->requests.items[i];
		const struct job *job = job_list_find(jobs, request.id.number);

		if (poll->options.tail != NULL)
			read_new_text(poll, job, request.id.index);
		if (is_done(poll, job, request.id.index)) {
			add_report(poll, request.id, job, reports);
		} else {
			note_state(&request, job);
			poll->requests.items[kept++] = request;
		}
	}
	poll->requests.count = kept;
	poll->status.done = kept == 0;
	if (poll->status.done && poll->options.wait)
		adopt_note_successors(
			poll->options.cluster, jobs, poll->options.ids, "pull-logs --wait");
}

bool log_poll_run(struct log_poll *poll, enum log_poll_kind kind, struct log_reports *reports,
	struct error *err)
{
	struct ledger *ledger = &poll->options.cluster->ledger;
	struct job_list jobs = {0};
	const bool ok = ledger_lock(ledger, err) && ask_and_fetch(poll, kind, &jobs, err);

	ledger_unlock(ledger);
	if (ok && !poll->options.background) {
		report_done(poll, &jobs, reports);
		poll->begun = true;
	}
	job_list_free(&jobs);
	return ok;
}
