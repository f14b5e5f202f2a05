/* A job is news once nothing more will be done for it. Whoever removes its mark tells of it. */
#include "ccsync/ops/follower/news.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/awaited.h"
#include "ccsync/jobs/hook.h"
#include "ccsync/os/file.h"

#define FAILURE_FILE "failure"

enum { JOBS_NAMED_MAX = 4, PROBLEMS_SHOWN_MAX = 3 };

void news_set_failure(const struct ledger *ledger, const struct error *err)
{
	char *path = path_join(ledger->folder, FAILURE_FILE);
	struct buf text = {0};
	struct error ignored;

	if (err == NULL) {
		(void)unlink(path);
	} else {
		buf_add_text(&text, err->message);
		(void)file_replace(path, &text, FILE_WRITE_QUICK, &ignored);
	}
	buf_free(&text);
	free(path);
}

static void tell_failure(const struct ledger *ledger, const char *remote)
{
	char *path = path_join(ledger->folder, FAILURE_FILE);
	struct buf text = {0};
	struct error ignored;

	if (file_read(&text, path, ERROR_TEXT_MAX, NULL, &ignored) && unlink(path) == 0)
		log_warning(
			"%s: logs could not be fetched in the background: %s; `ccsync pull-logs "
			"-R %s` tries again",
			remote, buf_string(&text), remote);
	buf_free(&text);
	free(path);
}

/* What is to be said of one remote. */
struct news {
	struct strlist succeeded, failed; /* "4811023 FAILED" */
	struct strlist problems;
	uint32_t last; /* the newest of the jobs */
	size_t logs, results;
};

static bool is_settled(const struct ledger *ledger, const struct job *job)
{
	return job->fetched ? !awaited_has_steps(job) && !hook_is_running(ledger, job)
			    : job->parts.logs_problem != NULL;
}

static void add_problems(struct strlist *problems, const struct job *job)
{
	const struct short_text id = job_id_text(job_id_whole(job->number));
	const char *step = job_bad_step(job, &(uint32_t){TASK_ANY});
	struct error err;

	if (step != NULL)
		strlist_take(problems,
			xasprintf("job %s is COMPLETED, but %s; `ccsync jobs %s` shows more",
				id.text, step, id.text));
	if (job->parts.logs_problem != NULL)
		strlist_take(problems,
			xasprintf("%s; `ccsync pull-logs %s` tries again", job->parts.logs_problem,
				id.text));
	if (hook_results_failure(job, &err))
		strlist_take(problems, xasprintf("%s; %s", err.message, err.hint));
	if (hook_failure(job, &err))
		strlist_take(problems,
			xasprintf(
				"%s; `ccsync jobs %s` shows its output, and `ccsync pull-logs %s` "
				"runs it again",
				err.message, id.text, id.text));
}

static void add_job(struct news *news, const struct ledger *ledger, const struct job *job)
{
	const struct job_task *task = job_status(job, TASK_ANY).task;
	const bool succeeded = task != NULL && task_state(task) == TASK_STATE_COMPLETED;
	struct strlist problems = {0};

	if (task == NULL || !is_settled(ledger, job))
		return;
	add_problems(&problems, job);
	/* With -q, good news keeps for a command that will show it. */
	if ((problems.count > 0 || log_shows(LOG_LEVEL_NOTE)) &&
		ledger_unmark(ledger, LEDGER_UNTOLD, job->number)) {
		strlist_take(succeeded ? &news->succeeded : &news->failed,
			xasprintf("%s %s", job_id_text(job_id_whole(job->number)).text,
				task->state.text));
		strlist_add_all(&news->problems, &problems);
		news->last = job->number;
		news->logs += job->logs.count;
		news->results += (size_t)job->parts.results_count;
	}
	strlist_free(&problems);
}

/* The jobs that failed come first, since only a few are named. */
static void add_states(struct buf *line, const struct news *news)
{
	const size_t failed = news->failed.count, count = failed + news->succeeded.count;
	const size_t named = MIN_OF(count, JOBS_NAMED_MAX);

	buf_printf(line, "job%s ", text_plural(count));
	for (size_t i = 0; i < named; i++)
		buf_printf(line, "%s%s", i > 0 ? ", " : "",
			i < failed ? news->failed.items[i] : news->succeeded.items[i - failed]);
	if (count > named)
		buf_printf(line, ", and %zu more ended", count - named);
	if (failed > named)
		buf_printf(line, ", %zu of them without success", failed - named);
}

static void tell_arrivals(const struct cluster *cluster, const struct news *news)
{
	const bool one_job = news->failed.count + news->succeeded.count == 1;
	struct log_folder folder = {0};
	struct buf line = {0};
	struct error ignored;

	add_states(&line, news);
	if (news->logs > 0 && log_folder_open(&folder, cluster, NULL, false, &ignored))
		buf_printf(&line, "; %zu log%s arrived in %s/%s", news->logs,
			text_plural(news->logs), folder.shown,
			one_job ? job_id_text(job_id_whole(news->last)).text : "");
	if (news->results > 0)
		buf_printf(
			&line, "; %zu result%s arrived", news->results, text_plural(news->results));
	log_note("%s: %s", cluster->destination->name, buf_string(&line));
	log_folder_close(&folder);
	buf_free(&line);
}

static void tell_of_remote(const struct cluster *cluster)
{
	const char *remote = cluster->destination->name;
	struct job_ids ids = {0};
	struct job_list jobs = {0};
	struct news news = {0};
	struct error ignored;

	ledger_list(&cluster->ledger, LEDGER_UNTOLD, &ids);
	if (ledger_load_all(&cluster->ledger, &ids, &jobs, &ignored))
		for (size_t i = 0; i < jobs.count; i++)
			add_job(&news, &cluster->ledger, &jobs.items[i]);
	if (news.last != 0)
		tell_arrivals(cluster, &news);
	for (size_t i = 0; i < MIN_OF(news.problems.count, PROBLEMS_SHOWN_MAX); i++)
		log_warning("%s", news.problems.items[i]);
	if (news.problems.count > PROBLEMS_SHOWN_MAX)
		log_warning("%zu more went wrong; `ccsync pull-logs -R %s` lists it all",
			news.problems.count - PROBLEMS_SHOWN_MAX, remote);
	tell_failure(&cluster->ledger, remote);
	strlist_free(&news.succeeded);
	strlist_free(&news.failed);
	strlist_free(&news.problems);
	job_list_free(&jobs);
	free(ids.items);
}

void news_tell(const struct project *project)
{
	/* What a hook prints may never be read. */
	for (size_t i = 0; !hook_is_caller() && i < project->destinations.count; i++) {
		struct cluster cluster;

		cluster_open(&cluster, project, &project->destinations.items[i], NULL);
		tell_of_remote(&cluster);
		cluster_close(&cluster);
	}
}
