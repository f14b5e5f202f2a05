/* Polls until every job is reported (jobs/logs/poll.c), and decides how long to pause in between.
 */
#include "ccsync/ops/logs.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/hook.h"
#include "ccsync/jobs/logs/poll.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/ops/follower/control.h"
#include "ccsync/ops/pull/job_results.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/platform.h"

/* Slurm is shared by everyone on the cluster; a log file is not. */
enum { ASK_FIRST_SECONDS = 2, ASK_MAX_SECONDS = 60 };
static const double READ_FIRST_SECONDS = 1, READ_MAX_SECONDS = 5;

/* The pauses, in seconds, between questions to Slurm and between the reads of --follow. */
struct schedule {
	double ask, ask_max, read;
	double ask_at; /* by the wall clock, which goes on while the laptop sleeps */
	bool capped;   /* `ask_max` allows for how soon the controller forgets */
};

struct pull {
	struct cluster *cluster;
	const struct logs_options *options;
	const struct logs_events *events;
	bool waits;
	struct log_folder folder;
	struct log_poll *poll;
	struct schedule schedule;
	enum log_poll_kind kind; /* of the next poll */
	bool offline;
	struct log_reports reports; /* of the last poll */
	bool any_reported;
	bool has_waited;
};

/* ---- Pausing ---- */

static bool start_schedule(struct schedule *schedule, struct error *err)
{
	*schedule = (struct schedule){.ask = ASK_FIRST_SECONDS};
	return refresh_pause(&schedule->ask_max, err);
}

static double wall_time(void)
{
	return (double)clock_wall_ns() / NS_PER_SECOND;
}

/* With no accounting, a result that the controller has forgotten is lost. */
static void cap_pause(struct schedule *schedule, struct remote *remote)
{
	uint32_t remembers = 0;
	struct error ignored;

	schedule->capped = slurm_min_job_age(remote, &remembers, &ignored);
	if (remembers > 0)
		schedule->ask_max = MIN_OF(schedule->ask_max, MAX_OF(remembers / 2, 1));
}

static void schedule_question(struct schedule *schedule)
{
	uint8_t jitter = 0;

	platform_random(&jitter, sizeof(jitter));
	schedule->ask = MIN_OF(schedule->ask, schedule->ask_max);
	schedule->ask_at = wall_time() + schedule->ask * (1 - jitter / 2560.0);
	schedule->ask *= 2;
}

static void pause_before_poll(struct pull *pull)
{
	const struct log_poll_status status = log_poll_status(pull->poll);
	struct schedule *schedule = &pull->schedule;

	if (pull->kind == LOG_POLL_SLURM) {
		if (!schedule->capped && !status.slurm_down && !pull->offline)
			cap_pause(schedule, pull->cluster->remote);
		schedule_question(schedule);
	}
	remote_release_channels(pull->cluster->remote);
	schedule->read = status.grew || schedule->read == 0
		? READ_FIRST_SECONDS
		: MIN_OF(schedule->read * 1.5, READ_MAX_SECONDS);

	const double left = MIN_OF(schedule->ask_at - wall_time(), schedule->ask_max);
	const bool files_only = pull->options->follow && !pull->offline && schedule->read < left;
	pull->kind = files_only ? LOG_POLL_FILES : LOG_POLL_SLURM;
	if (left > 0)
		clock_sleep(files_only ? schedule->read : left);
}

/* ---- Polling ---- */

static bool try_poll(struct remote *remote, void *context, struct error *err)
{
	struct pull *pull = context;

	(void)remote;
	return log_poll_run(pull->poll, pull->kind, &pull->reports, err);
}

/* A network that is down is waited out. A login that failed is not tried again. */
static bool poll_once(struct pull *pull, struct error *err)
{
	const bool ok = remote_retry(pull->cluster->remote, try_poll, pull, err);
	const bool offline = !ok && err->kind == ERROR_DISCONNECTED && pull->waits;

	if (offline && !pull->offline) {
		log_warning("%s; still waiting", err->message);
		pull->schedule.ask = ASK_FIRST_SECONDS;
	}
	if (offline)
		pull->kind = LOG_POLL_SLURM;
	pull->offline = offline;
	return ok || offline;
}

static bool fetch_results(
	const struct hook_options *hooks, const struct job *job, size_t *count, struct error *err)
{
	const bool ok = job_results_fetch(hooks->cluster, job, hooks->meter, count, err);

	remote_release_channels(hooks->cluster->remote);
	return ok;
}

/* `*last` is the job whose hooks ran last. */
static void run_hooks(const struct pull *pull, struct log_report *report, uint32_t *last)
{
	const struct hook_options hooks = {.cluster = pull->cluster,
		.folder = &pull->folder,
		.command = pull->options->hook,
		.post_job = report->id.number != *last,
		.retry = pull->options->ids->count > 0 && !pull->has_waited,
		.output = pull->events->hook_output,
		.fetch_results = fetch_results,
		.meter = pull->events->meter};

	if (report->final) {
		remote_release_channels(pull->cluster->remote);
		hook_run(&hooks, report);
		*last = report->id.number;
	} else if (hooks.command != NULL && !report->ended) {
		log_note("the hook was not run: job %s is not known to have ended",
			job_id_text(report->id).text);
	} else if (hooks.command != NULL) {
		log_note("the hook was not run: a log of job %s has yet to arrive",
			job_id_text(report->id).text);
	}
}

static void mark_reported(const struct ledger *ledger, const struct log_report *report)
{
	if (report->ended && report->id.index == TASK_ANY && !hook_is_caller()) {
		(void)ledger_unmark(ledger, LEDGER_UNTOLD, report->id.number);
		(void)ledger_unmark(ledger, LEDGER_UNREPORTED, report->id.number);
	}
}

static void deliver_reports(struct pull *pull)
{
	uint32_t last = 0;

	for (size_t i = 0; i < pull->reports.count; i++) {
		struct log_report *report = &pull->reports.items[i];

		pull->events->arrived(pull->events->context, report);
		run_hooks(pull, report, &last);
		pull->events->finished(pull->events->context, report);
		mark_reported(&pull->cluster->ledger, report);
		log_report_free(report);
		pull->any_reported = true;
	}
	pull->reports.count = 0;
}

static void emit_waiting(const struct pull *pull, bool waiting)
{
	if (pull->waits && pull->events->waiting != NULL)
		pull->events->waiting(pull->events->context, waiting);
}

static bool poll_until_done(struct pull *pull, struct error *err)
{
	bool ok = true;

	for (; ok && !log_poll_status(pull->poll).done; pull->has_waited = true) {
		emit_waiting(pull, true);
		if (pull->has_waited)
			pause_before_poll(pull);
		ok = poll_once(pull, err);
		emit_waiting(pull, false);
		deliver_reports(pull);
		/* The terminal may be closed during the wait. */
		if (ok && !pull->has_waited && !log_poll_status(pull->poll).done)
			follower_start(pull->cluster->project);
	}
	return ok;
}

static bool is_one_job(const struct job_ids *ids)
{
	for (size_t i = 1; i < ids->count; i++)
		if (ids->items[i].number != ids->items[0].number)
			return false;
	return ids->count > 0;
}

bool logs_pull(struct cluster *cluster, const struct logs_options *options,
	const struct logs_events *events, struct error *err)
{
	struct log_tail tail = {.listener = events->text, .context = events->context};
	struct pull pull = {.cluster = cluster,
		.options = options,
		.events = events,
		.waits = options->wait || options->follow,
		.kind = LOG_POLL_SLURM};

	pull.poll = log_poll_new(&(struct log_poll_options){.cluster = cluster,
		.folder = &pull.folder,
		.ids = options->ids,
		.wait = pull.waits,
		.tail = options->follow ? &tail : NULL,
		.meter = events->meter});

	const bool ok = start_schedule(&pull.schedule, err) &&
		log_folder_open(
			&pull.folder, cluster, options->folder, !is_one_job(options->ids), err) &&
		poll_until_done(&pull, err);
	if (ok && !pull.any_reported)
		log_note("%s: no job has logs left to fetch", cluster->destination->name);
	log_poll_free(pull.poll);
	log_folder_close(&pull.folder);
	log_tail_free(&tail);
	free(pull.reports.items);
	return ok;
}

/* ---- For the follower ---- */

bool logs_poll_in_background(struct cluster *cluster, struct error *err)
{
	struct pull pull = {.cluster = cluster, .kind = LOG_POLL_SLURM};

	pull.poll = log_poll_new(&(struct log_poll_options){.cluster = cluster,
		.folder = &pull.folder,
		.ids = &(struct job_ids){0},
		.wait = true,
		.background = true});

	bool ok = log_folder_open(&pull.folder, cluster, NULL, true, err) &&
		remote_retry(cluster->remote, try_poll, &pull, err);

	/* An outage is waited out, but an account that cannot ask Slurm will see no job end. */
	if (ok && cluster->queue_error.message[0] != '\0' &&
		!log_poll_status(pull.poll).slurm_down) {
		*err = cluster->queue_error;
		ok = false;
	}
	log_poll_free(pull.poll);
	log_folder_close(&pull.folder);
	return ok;
}

bool logs_finish_in_background(
	struct cluster *cluster, const struct job_ids *ids, struct error *err)
{
	struct log_folder folder = {0};
	const struct hook_options hooks = {.cluster = cluster,
		.folder = &folder,
		.post_job = true,
		.output = PROCESS_NULL,
		.background = true,
		.fetch_results = fetch_results};
	const bool ok = log_folder_open(&folder, cluster, NULL, true, err);

	for (size_t i = 0; ok && i < ids->count; i++)
		hook_run(&hooks, &(struct log_report){.id = ids->items[i], .has_steps = true});
	log_folder_close(&folder);
	return ok;
}

/* ---- Choosing remotes ---- */

static bool is_connected(const struct destination *destination)
{
	struct remote_options options = destination->ssh;
	struct remote *remote = NULL;
	struct error ignored;

	options.login = REMOTE_LOGIN_EXISTING;
	if (!remote_open(&remote, &options, &ignored))
		return false;
	remote_close(remote);
	return true;
}

static size_t count_open_jobs(const struct project *project, const char *remote)
{
	struct ledger ledger;
	struct job_ids open = {0};

	ledger_open(&ledger, project, remote);
	ledger_list(&ledger, LEDGER_OPEN, &open);
	ledger_list(&ledger, LEDGER_UNREPORTED, &open);
	job_ids_drop_repeats(&open);
	ledger_close(&ledger);
	free(open.items);
	return open.count;
}

/* A login may ask for a second factor, so there is one only if no remote is connected. */
void logs_choose_remotes(const struct project *project, struct strlist *names)
{
	const struct destination *all = project->destinations.items;

	for (size_t i = 0; i < project->destinations.count; i++)
		if (is_connected(&all[i]))
			strlist_add(names, all[i].name);
	for (size_t i = 0; i < project->destinations.count; i++) {
		const size_t open =
			strlist_has(names, all[i].name) ? 0 : count_open_jobs(project, all[i].name);

		if (open > 0 && names->count == 0)
			strlist_add(names, all[i].name);
		else if (open > 0)
			log_note("%s is not connected; `ccsync pull-logs -R %s` fetches the logs "
				 "of its %zu job%s",
				all[i].name, all[i].name, open, text_plural(open));
	}
}
