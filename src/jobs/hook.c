/* Runs hooks, and sees to it that the post-job hook runs once however many commands want it. */
#include "ccsync/jobs/hook.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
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
static enum job_hook_state run(const struct hook_options *options, struct process_spec spec,
	const struct log_report *job, struct error *err)
{
	const int fds[3] = {PROCESS_NULL, options->output, options->output};
	const struct short_text id = job_id_text(job->id);
	const char *what = spec.folder != NULL ? POST_JOB : "the hook";
	struct strlist env = {0};
	pid_t pid = -1;

	add_variables(&env, options->cluster, job);
	spec.env = (const char *const *)env.items;

	const bool started = process_start(&spec, fds, &pid, err);
	const int status = started ? process_wait(pid) : 0;
	strlist_free(&env);
	if (!started) {
		(void)error_hint(err,
			"its first line must be #! and a program that exists, with no CRLF; it "
			"stays due");
		return JOB_HOOK_DUE;
	}
	if (status == 0)
		return JOB_HOOK_DONE;
	(void)error_set(
		err, ERROR_FAILED, NULL, "%s exited with %d for job %s", what, status, id.text);
	(void)error_hint(err, "fix it, then name the job to run it again: `ccsync pull-logs %s%s`",
		id.text, spec.folder != NULL ? "" : " --hook CMD");
	return JOB_HOOK_FAILED;
}

static void note_failure(struct log_report *report, const struct error *err)
{
	if (report->failed)
		log_warning("%s", err->message);
	else
		report->problem = *err;
	report->failed = true;
	report->hook = LOG_REPORT_HOOK_FAILED;
}

static void note_outcome(
	struct log_report *report, enum job_hook_state state, const struct error *err)
{
	if (state != JOB_HOOK_DONE)
		note_failure(report, err);
	else if (report->hook == LOG_REPORT_HOOK_NOT_RUN)
		report->hook = LOG_REPORT_HOOK_SUCCEEDED;
}

/* A hook that is "started" is running while its file is locked, and was interrupted otherwise. */
struct hook_lock {
	char *path;
	int fd;
	struct job_list jobs;
};

static bool mark_started(struct hook_lock *lock, struct ledger *ledger, uint32_t number, bool retry,
	struct error *err)
{
	if (!ledger_lock(ledger, err))
		return false;

	bool ok = ledger_load(ledger, number, &lock->jobs, err);
	struct job *job = &lock->jobs.items[0];
	if (ok && job->fetched &&
		(job->hook == JOB_HOOK_DUE || (retry && job->hook != JOB_HOOK_DONE)))
		ok = file_try_lock(lock->path, &lock->fd) || errno == EWOULDBLOCK ||
			fault_errno_error(err, "create", lock->path);
	if (lock->fd >= 0) {
		job->hook = JOB_HOOK_STARTED;
		ok = ledger_save(ledger, job, err);
	}
	ledger_unlock(ledger);
	return ok;
}

static bool mark_ended(
	struct hook_lock *lock, struct ledger *ledger, enum job_hook_state state, struct error *err)
{
	struct job_list now = {0};
	bool ok = ledger_lock(ledger, err) &&
		ledger_load(ledger, lock->jobs.items[0].number, &now, err);

	/* If the job was requeued meanwhile, the hook is due again. */
	if (ok && now.items[0].hook == JOB_HOOK_STARTED) {
		now.items[0].hook = state;
		ok = ledger_save(ledger, &now.items[0], err);
	}
	(void)unlink(lock->path);
	fd_close(&lock->fd);
	ledger_unlock(ledger);
	job_list_free(&now);
	return ok;
}

/* The hook is told of the whole array, even if only one task was asked for. */
static enum job_hook_state run_for_whole_job(
	const struct hook_options *options, const char *path, struct job *job, struct error *err)
{
	const char *const argv[] = {path, NULL};
	const struct job_task *task = job_status(job, TASK_ANY).task;
	struct log_report whole = {.id = job_id_whole(job->number),
		.name = xstrdup(job->name),
		.state = task->state,
		.exit_code = task_exit_code(task),
		.folder = log_folder_of_job(options->folder, job)};

	log_report_list_copies(options->folder, job, TASK_ANY, &whole.logs);

	const enum job_hook_state state = run(options,
		(struct process_spec){.argv = argv, .folder = options->cluster->project->root},
		&whole, err);
	log_report_free(&whole);
	return state;
}

static void run_post_job(const struct hook_options *options, struct log_report *report)
{
	struct cluster *cluster = options->cluster;
	struct ledger *ledger = &cluster->ledger;
	const struct short_text id = job_id_text(job_id_whole(report->id.number));
	struct hook_lock lock = {
		.path = xasprintf("%s/%s.hook", ledger->folder, id.text), .fd = -1};
	char *path = path_join(cluster->project->root, POST_JOB);
	struct error err;

	if (access(path, X_OK) != 0) {
		log_warning("%s is not executable, so it stays due for job %s", POST_JOB, id.text);
	} else if (!mark_started(&lock, ledger, report->id.number, options->retry, &err)) {
		note_failure(report, &err);
	} else if (lock.fd >= 0) {
		const enum job_hook_state state =
			run_for_whole_job(options, path, &lock.jobs.items[0], &err);

		note_outcome(report, state, &err);
		if (!mark_ended(&lock, ledger, state, &err))
			note_failure(report, &err);
	}
	fd_close(&lock.fd);
	job_list_free(&lock.jobs);
	free(lock.path);
	free(path);
}

void hook_run(const struct hook_options *options, struct log_report *report)
{
	const char *const argv[] = {"/bin/sh", "-c", options->command, NULL};
	struct error err;

	if (options->post_job && hook_exists(options->cluster->project))
		run_post_job(options, report);
	if (options->command != NULL)
		note_outcome(report,
			run(options, (struct process_spec){.argv = argv}, report, &err), &err);
}
