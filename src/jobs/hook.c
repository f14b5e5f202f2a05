/*
 * What follows a job's logs: its results, and then its hook. Each happens once, however many
 * commands want it, since whoever does them holds the job's own lock.
 */
#include "ccsync/jobs/hook.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/os/file.h"
#include "ccsync/os/process.h"

#define POST_JOB TREE_STATE "/hooks/post-job"

/* Linux allows 128 KiB in one variable. */
enum { LOG_LIST_BYTES_MAX = 120 * 1024 };

bool hook_exists(const struct project *project)
{
	char *path = project->root != NULL ? path_join(project->root, POST_JOB) : NULL;
	const bool found = path != NULL && access(path, F_OK) == 0;

	free(path);
	return found;
}

bool hook_is_caller(void)
{
	return getenv("CCSYNC_LOG_FOLDER") != NULL;
}

static char *file_of(const struct ledger *ledger, uint32_t number, const char *ending)
{
	return xasprintf("%s/%s%s", ledger->folder, job_id_text(job_id_whole(number)).text, ending);
}

char *hook_output_path(const struct ledger *ledger, uint32_t number)
{
	return file_of(ledger, number, ".output");
}

/* With `wait`, returns only once the file is not locked. */
static bool is_locked(const char *path, bool wait)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const bool locked = fd >= 0 && flock(fd, LOCK_SH | (wait ? 0 : LOCK_NB)) != 0;

	fd_close(&fd);
	return locked;
}

/* A hook that is "started" is running while its file is locked, and was interrupted otherwise. */
bool hook_is_running(const struct ledger *ledger, const struct job *job)
{
	char *path = file_of(ledger, job->number, ".hook");
	struct job_list now = {0};
	struct error ignored;
	const bool running = job->hook == JOB_HOOK_STARTED &&
		(is_locked(path, false) ||
			(ledger_load(ledger, job->number, &now, &ignored) &&
				now.items[0].hook != JOB_HOOK_STARTED));

	job_list_free(&now);
	free(path);
	return running;
}

/* ---- What went wrong ---- */

static bool hint_naming(struct error *err, struct job_id id, const char *options)
{
	return error_hint(err, "fix it, then name the job to run it again: `ccsync pull-logs %s%s`",
		job_id_text(id).text, options);
}

bool hook_failure(const struct job *job, struct error *err)
{
	const struct job_id id = job_id_whole(job->number);

	if (job->hook == JOB_HOOK_STARTED)
		(void)error_set(err, ERROR_FAILED, NULL, POST_JOB " was interrupted for job %s",
			job_id_text(id).text);
	else if (job->parts.hook_problem != NULL)
		(void)error_set(err, ERROR_FAILED, NULL, "%s", job->parts.hook_problem);
	else
		return false;
	return !hint_naming(err, id, "");
}

bool hook_results_failure(const struct job *job, struct error *err)
{
	const struct job_parts *parts = &job->parts;

	return parts->results_problem != NULL &&
		!error_set(err, parts->results_conflict ? ERROR_CONFLICT : ERROR_FAILED,
			parts->results_hint, "%s", parts->results_problem);
}

static void note_failure(struct log_report *report, const struct error *err)
{
	if (report->failed)
		log_warning("%s", err->message);
	else
		report->problem = *err;
	report->failed = true;
}

static void note_outcome(struct log_report *report, bool succeeded, const struct error *err)
{
	if (!succeeded) {
		note_failure(report, err);
		report->hook = LOG_REPORT_HOOK_FAILED;
	} else if (report->hook == LOG_REPORT_HOOK_NOT_RUN) {
		report->hook = LOG_REPORT_HOOK_SUCCEEDED;
	}
}

/* ---- Running a hook ---- */

static char *logs_variable(const struct strlist *logs)
{
	struct buf text = {0};

	buf_add_text(&text, "CCSYNC_LOGS=");
	for (size_t i = 0; i < logs->count; i++) {
		if (text.len + strlen(logs->items[i]) > LOG_LIST_BYTES_MAX) {
			log_warning("CCSYNC_LOGS has room for only %zu of %zu logs; all are in "
				    "$CCSYNC_LOG_FOLDER",
				i, logs->count);
			break;
		}
		buf_printf(&text, "%s%s", i > 0 ? "\n" : "", logs->items[i]);
	}
	return buf_detach(&text);
}

static void add_variables(
	struct strlist *env, const struct cluster *cluster, const struct log_report *job)
{
	strlist_take(env, xasprintf("CCSYNC_JOB_ID=%s", job_id_text(job->id).text));
	strlist_take(env, xasprintf("CCSYNC_JOB_NAME=%s", job->name));
	strlist_take(env, xasprintf("CCSYNC_JOB_STATE=%s", job->state.text));
	strlist_take(env,
		job->exit_code < 0 ? xstrdup("CCSYNC_EXIT_CODE=")
				   : xasprintf("CCSYNC_EXIT_CODE=%d", job->exit_code));
	strlist_take(env, xasprintf("CCSYNC_REMOTE=%s", cluster->destination->name));
	strlist_take(env, xasprintf("CCSYNC_LOG_FOLDER=%s", job->folder));
	strlist_take(env, logs_variable(&job->logs));
}

/* Returns the hook's next state. */
static enum job_hook_state run(const struct cluster *cluster, struct process_spec spec, int output,
	const struct log_report *job, struct error *err)
{
	const int fds[3] = {PROCESS_NULL, output, output};
	struct strlist env = {0};
	pid_t pid = -1;

	add_variables(&env, cluster, job);
	spec.env = (const char *const *)env.items;

	const bool started = process_start(&spec, fds, &pid, err);
	const int status = started ? process_wait(pid) : 0;
	strlist_free(&env);
	if (!started) {
		(void)error_hint(err,
			"its first line must be #! and a program that exists, with no CRLF; "
			"`ccsync pull-logs` then runs it");
		return JOB_HOOK_DUE;
	}
	if (status == 0)
		return JOB_HOOK_DONE;
	(void)error_set(err, ERROR_FAILED, NULL, "%s exited with %d for job %s",
		spec.folder != NULL ? POST_JOB : "the hook", status, job_id_text(job->id).text);
	(void)hint_naming(err, job->id, spec.folder != NULL ? "" : " --hook CMD");
	return JOB_HOOK_FAILED;
}

/* ---- The job's lock ---- */

struct turn {
	const struct hook_options *options;
	struct ledger *ledger;
	struct log_report *report;
	char *path;
	int lock;
	struct job_list jobs; /* the job, as it was last loaded */
	bool unreported;      /* the follower saw to it, and this command speaks for the follower */
	bool retry;
};

/* Locks the ledger, and loads the job as it is now. NULL after a failure, which is noted. */
static struct job *begin_change(struct turn *turn)
{
	struct error err;

	job_list_free(&turn->jobs);
	if (ledger_lock(turn->ledger, &err) &&
		ledger_load(turn->ledger, turn->report->id.number, &turn->jobs, &err))
		return turn->jobs.items;
	ledger_unlock(turn->ledger);
	note_failure(turn->report, &err);
	return NULL;
}

static bool end_change(struct turn *turn)
{
	struct error err;
	const bool ok = ledger_save(turn->ledger, turn->jobs.items, &err);

	ledger_unlock(turn->ledger);
	if (!ok)
		note_failure(turn->report, &err);
	return ok;
}

/* The lock's file is made and removed only while the ledger is locked. */
static bool take_turn(struct turn *turn)
{
	const uint32_t number = turn->report->id.number;
	const bool in_front = !turn->options->background && !hook_is_caller();
	struct error err;

	for (const struct job *job; (job = begin_change(turn)) != NULL;) {
		const bool busy = job->fetched && !file_try_lock(turn->path, &turn->lock) &&
			errno == EWOULDBLOCK;

		if (job->fetched && turn->lock < 0 && !busy) {
			(void)fault_errno_error(&err, "create", turn->path);
			note_failure(turn->report, &err);
		}
		turn->unreported = turn->unreported ||
			(in_front && ledger_is_marked(turn->ledger, LEDGER_UNREPORTED, number));
		/* Nobody means to try again what they do not know to have failed. */
		turn->retry = turn->retry && !busy &&
			!ledger_is_marked(turn->ledger, LEDGER_UNTOLD, number);
		ledger_unlock(turn->ledger);
		if (!busy || !(turn->unreported || (in_front && job->parts.results_due)))
			break;
		log_note("waiting for the %s of job %s",
			job->parts.results_due ? "results" : "hook",
			job_id_text(job_id_whole(number)).text);
		(void)is_locked(turn->path, true);
	}
	return turn->lock >= 0;
}

static void end_turn(struct turn *turn)
{
	struct error ignored;

	if (turn->lock >= 0 && ledger_lock(turn->ledger, &ignored))
		(void)unlink(turn->path);
	fd_close(&turn->lock);
	ledger_unlock(turn->ledger);
	job_list_free(&turn->jobs);
	free(turn->path);
}

/* ---- The two steps ---- */

static void note_results(const struct job *job, size_t count)
{
	if (count > 0)
		log_note("%zu result%s of job %s arrived%s", count, text_plural(count),
			job_id_text(job_id_whole(job->number)).text,
			job->parts.snapshot != NULL ? " beside its logs" : "");
}

/* False if the results are still due, so that no hook may run yet. */
static bool see_to_results(struct turn *turn)
{
	const struct hook_options *options = turn->options;
	struct job *job = turn->jobs.items;
	struct error err;
	size_t count = 0;

	if (!job->parts.results_due && !(turn->retry && job->parts.results_problem != NULL)) {
		if (turn->unreported)
			note_results(job, (size_t)job->parts.results_count);
		if (turn->unreported && hook_results_failure(job, &err))
			note_failure(turn->report, &err);
		return true;
	}

	const bool ok = options->fetch_results(options, job, &count, &err);
	note_results(job, count);
	if (!ok)
		note_failure(turn->report, &err);
	if ((!ok && slurm_lost_link(&err)) || (job = begin_change(turn)) == NULL)
		return false;
	job->parts.results_due = false;
	job->parts.results_count = (int64_t)count;
	job->parts.results_conflict = !ok && err.kind == ERROR_CONFLICT;
	job->parts.results_problem = ok ? NULL : job_copy_text(job, err.message);
	job->parts.results_hint = ok ? NULL : job_copy_text(job, err.hint);
	return end_change(turn);
}

/* The hook is told of the whole array, even if only one task was asked for. */
static enum job_hook_state run_for_whole_job(
	const struct turn *turn, const char *path, struct error *err)
{
	const struct hook_options *options = turn->options;
	const struct job *job = turn->jobs.items;
	const char *const argv[] = {path, NULL};
	const struct job_task *task = job_status(job, TASK_ANY).task;
	struct log_report whole = {.id = job_id_whole(job->number),
		.name = xstrdup(job->name),
		.state = task->state,
		.exit_code = task_exit_code(task),
		.folder = log_folder_of_job(options->folder, job)};
	char *output = hook_output_path(turn->ledger, job->number);

	log_report_list_copies(options->folder, job, TASK_ANY, &whole.logs);
	(void)unlink(output);

	int file = options->background
		? open(output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)
		: PROCESS_NULL;
	const enum job_hook_state state = run(options->cluster,
		(struct process_spec){.argv = argv, .folder = options->cluster->project->root},
		options->background ? file : options->output, &whole, err);
	fd_close(&file);
	free(output);
	log_report_free(&whole);
	return state;
}

/* Changes the hook's state, unless that is no longer `from`, as after a requeue. */
static bool change_state(struct turn *turn, enum job_hook_state from, enum job_hook_state to,
	const struct error *problem)
{
	struct job *job = begin_change(turn);

	if (job == NULL)
		return false;

	const bool changes = job->hook == from && (job->fetched || from == JOB_HOOK_STARTED);
	if (changes) {
		job->hook = to;
		job->parts.hook_problem =
			problem != NULL ? job_copy_text(job, problem->message) : NULL;
	}
	return end_change(turn) && changes;
}

static void run_post_job(struct turn *turn)
{
	const enum job_hook_state before = turn->jobs.items[0].hook;
	char *path = path_join(turn->options->cluster->project->root, POST_JOB);
	struct error err;

	if (access(path, X_OK) != 0) {
		(void)error_set(&err, ERROR_FAILED, NULL,
			POST_JOB " is not executable, so it has not run yet for job %s",
			job_id_text(job_id_whole(turn->report->id.number)).text);
		log_warning("%s", err.message);
		(void)change_state(turn, before, before, &err);
	} else if (change_state(turn, before, JOB_HOOK_STARTED, NULL)) {
		const enum job_hook_state state = run_for_whole_job(turn, path, &err);

		note_outcome(turn->report, state == JOB_HOOK_DONE, &err);
		(void)change_state(
			turn, JOB_HOOK_STARTED, state, state == JOB_HOOK_DONE ? NULL : &err);
	}
	free(path);
}

/* Reports the follower's run of the hook as if it had been this command's. */
static void pass_on_outcome(const struct turn *turn)
{
	const struct job *job = turn->jobs.items;
	char *path = hook_output_path(turn->ledger, job->number);
	int file = open(path, O_RDONLY | O_CLOEXEC);
	char bytes[BUFSIZ];
	struct error err;

	for (ssize_t n; file >= 0 && (n = read(file, bytes, sizeof(bytes))) > 0;)
		(void)fd_write(turn->options->output, bytes, (size_t)n);
	note_outcome(turn->report, !hook_failure(job, &err), &err);
	fd_close(&file);
	free(path);
}

static void see_to_post_job(struct turn *turn)
{
	const enum job_hook_state state = turn->jobs.items[0].hook;
	const bool never_ran = state == JOB_HOOK_DUE || state == JOB_HOOK_ABSENT;
	const bool wanted = state == JOB_HOOK_DUE || (turn->unreported && never_ran) ||
		(turn->retry && state != JOB_HOOK_DONE);
	const bool exists = hook_exists(turn->options->cluster->project);

	if (wanted && exists)
		run_post_job(turn);
	else if (state == JOB_HOOK_DUE)
		(void)change_state(turn, state, JOB_HOOK_ABSENT, NULL);
	else if (turn->unreported && !never_ran)
		pass_on_outcome(turn);
}

void hook_run(const struct hook_options *options, struct log_report *report)
{
	const char *const argv[] = {"/bin/sh", "-c", options->command, NULL};
	struct ledger *ledger = &options->cluster->ledger;
	struct turn turn = {.options = options,
		.ledger = ledger,
		.report = report,
		.path = file_of(ledger, report->id.number, ".hook"),
		.lock = -1,
		.retry = options->retry};
	bool has_results = true;
	struct error err;

	if (options->post_job && (report->has_steps || hook_exists(options->cluster->project)) &&
		take_turn(&turn)) {
		has_results = see_to_results(&turn);
		if (has_results)
			see_to_post_job(&turn);
	}
	end_turn(&turn);
	if (options->command != NULL && has_results)
		note_outcome(report,
			run(options->cluster, (struct process_spec){.argv = argv}, options->output,
				report, &err) == JOB_HOOK_DONE,
			&err);
}
