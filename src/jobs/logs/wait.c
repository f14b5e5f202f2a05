/* When to look again, and what follows a job's logs. */
#include "ccsync/jobs/logs/wait.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/hook.h"
#include "ccsync/jobs/logs/poll.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

/* Slurm is shared by everyone on the cluster; a log file is not. */
enum { ASK_FIRST_SECONDS = 2, ASK_MAX_SECONDS = 60 };
static const double GLANCE_FIRST_SECONDS = 1, GLANCE_MAX_SECONDS = 5;

struct pace {
	double ask, ask_max, glance; /* the present intervals, in seconds */
	double next_ask;             /* by the wall clock, which goes on while the laptop sleeps */
	bool fitted;                 /* `ask_max` allows for how soon the controller forgets */
	bool offline;
};

static void say_and_die(int number)
{
	static const char text[] = "\nstopped waiting; the job was not cancelled, and `ccsync "
				   "pull-logs` will fetch its logs\n";

	(void)fd_write(STDERR_FILENO, text, sizeof(text) - 1);
	(void)raise(number);
}

static void explain_interrupts(struct sigaction *before)
{
	const struct sigaction action = {.sa_handler = say_and_die, .sa_flags = (int)SA_RESETHAND};

	(void)sigaction(SIGINT, NULL, before);
	if (before->sa_handler != SIG_IGN)
		(void)sigaction(SIGINT, &action, NULL);
}

static bool start_pace(struct pace *pace, struct error *err)
{
	const char *setting = getenv("CCSYNC_POLL_SECONDS");
	uint64_t seconds = ASK_MAX_SECONDS;

	if (setting != NULL && setting[0] != '\0' &&
		(!text_parse_u64(setting, &seconds) || seconds == 0 || seconds > SECONDS_PER_DAY))
		return error_set(err, ERROR_USAGE, "give a whole number of seconds, such as 120",
			"CCSYNC_POLL_SECONDS is \"%s\"", setting);
	*pace = (struct pace){.ask = ASK_FIRST_SECONDS, .ask_max = (double)seconds};
	return true;
}

static double wall_time(void)
{
	return (double)clock_wall_ns() / NS_PER_SECOND;
}

/* With no accounting, a result that the controller has forgotten is lost. */
static void fit_pace(struct pace *pace, const struct collection *c)
{
	uint32_t remembers = 0;
	struct error ignored;

	if (pace->fitted || c->silent || pace->offline)
		return;
	pace->fitted = slurm_result_span(c->cluster->remote, &remembers, &ignored);
	if (remembers > 0)
		pace->ask_max = MIN_OF(pace->ask_max, MAX_OF(remembers / 2, 1));
}

static void schedule_question(struct pace *pace)
{
	uint8_t jitter = 0;

	platform_random(&jitter, sizeof(jitter));
	pace->ask = MIN_OF(pace->ask, pace->ask_max);
	pace->next_ask = wall_time() + pace->ask * (1 - jitter / 2560.0);
	pace->ask *= 2;
}

static void pause_before_pass(struct pace *pace, struct collection *c)
{
	if (!c->glance) {
		fit_pace(pace, c);
		schedule_question(pace);
	}
	remote_rest(c->cluster->remote);
	pace->glance = c->grew || pace->glance == 0
		? GLANCE_FIRST_SECONDS
		: MIN_OF(pace->glance * 1.5, GLANCE_MAX_SECONDS);

	const double left = MIN_OF(pace->next_ask - wall_time(), pace->ask_max);
	c->glance = c->options->follow && !pace->offline && pace->glance < left;
	if (left > 0)
		clock_sleep(c->glance ? pace->glance : left);
}

static bool pass_on(struct remote *remote, void *collection, struct error *err)
{
	(void)remote;
	return pass_run(collection, err);
}

/* A network that is down is waited out. A login that failed is not tried again. */
static bool run_pass(struct collection *c, struct pace *pace, struct error *err)
{
	const bool ok = remote_persist(c->cluster->remote, pass_on, c, err);
	const bool offline =
		!ok && err->kind == ERROR_LINK && (c->options->wait || c->options->follow);

	if (offline && !pace->offline) {
		log_warning("%s; still waiting", err->message);
		pace->ask = ASK_FIRST_SECONDS;
	}
	if (offline)
		c->glance = false;
	pace->offline = offline;
	return ok || offline;
}

static void run_hooks(struct collection *c, struct job_report *report)
{
	const char *command = c->options->hook;

	if (!report->final) {
		if (command != NULL && !report->ended)
			log_note("the hook was not run: job %s is not known to have ended",
				job_id_text(report->id).text);
		return;
	}
	remote_rest(c->cluster->remote);
	hook_run_post_job(c->cluster, &c->shelf, c->options->ids->count > 0, report);
	if (command != NULL)
		hook_run_command(c->cluster, command, report);
}

/* Returns true if any errand is still open. */
static bool hand_over(struct collection *c)
{
	bool open = !c->begun;

	for (size_t i = 0; i < c->errands.count; i++) {
		struct errand *errand = &c->errands.items[i];

		open = open || errand->stage == ERRAND_OPEN;
		if (errand->stage != ERRAND_REPORTED)
			continue;
		c->options->arrived(c->options->context, &errand->report);
		run_hooks(c, &errand->report);
		c->options->finished(c->options->context, &errand->report);
		report_free(&errand->report);
		errand->stage = ERRAND_DONE;
	}
	return open;
}

static bool keep_looking(struct collection *c, struct pace *pace, struct error *err)
{
	for (bool first = true;; first = false) {
		struct sigaction before;

		if (c->options->wait || c->options->follow)
			explain_interrupts(&before);
		if (!first)
			pause_before_pass(pace, c);

		const bool ok = run_pass(c, pace, err);
		if (c->options->wait || c->options->follow)
			(void)sigaction(SIGINT, &before, NULL);
		if (!ok || !hand_over(c))
			return ok;
	}
}

bool collect_run(struct cluster *cluster, const struct collect_options *options, struct error *err)
{
	struct collection c = {
		.cluster = cluster, .options = options, .tail = {options->show_text}};
	const struct job_ids *ids = options->ids;
	bool several = ids->count == 0;
	struct pace pace = {0};

	for (size_t i = 0; i < ids->count; i++) {
		ARRAY_PUSH(&c.errands)->report.id = ids->items[i];
		several = several || ids->items[i].number != ids->items[0].number;
	}

	const bool ok = start_pace(&pace, err) &&
		log_folder_open(&c.shelf, cluster, options->folder, several, err) &&
		keep_looking(&c, &pace, err);
	if (ok && c.errands.count == 0)
		log_note("%s: no job has logs left to fetch", cluster->destination->name);
	log_folder_close(&c.shelf);
	tail_free(&c.tail);
	free(c.errands.items);
	return ok;
}
