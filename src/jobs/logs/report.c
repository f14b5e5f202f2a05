/* Lists a job's fetched logs, and explains those that are not there. */
#include "ccsync/jobs/logs/report.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/jobs/logs/ending.h"
#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/refresh.h"

static const char fetch_by_hand[] = "if you know where it is, `ccsync cp HOST:PATH .` fetches it";

/* The position of the first log whose task is not below `index`. */
static size_t first_log(const struct job *job, uint64_t index)
{
	size_t low = 0;

	for (size_t high = job->logs.count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (job->logs.items[middle].index < index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The job with only one task's logs and those that all share. The caller frees only that array. */
static struct job with_logs_of(const struct job *job, uint32_t index)
{
	const size_t shared = first_log(job, TASK_ANY);
	const size_t end = index == TASK_ANY ? shared : first_log(job, (uint64_t)index + 1);
	struct job part = *job;

	part.logs.items = NULL;
	part.logs.count = part.logs.capacity = 0;
	for (size_t i = index == TASK_ANY ? 0 : first_log(job, index); i < end; i++)
		*ARRAY_PUSH(&part.logs) = job->logs.items[i];
	for (size_t i = shared; i < job->logs.count; i++)
		*ARRAY_PUSH(&part.logs) = job->logs.items[i];
	return part;
}

void log_report_list_copies(const struct log_folder *folder, const struct job *job, uint32_t index,
	struct strlist *paths)
{
	const struct job part = with_logs_of(job, index);

	for (size_t i = 0; i < part.logs.count; i++) {
		char *path = log_folder_path(folder, job, &part.logs.items[i]);

		if (!part.logs.items[i].expected && access(path, F_OK) == 0)
			strlist_add(paths, path);
		free(path);
	}
	free(part.logs.items);
}

/* Each explain_ function returns true if it has set `why`. */
static bool explain_faults(const struct job *job, struct job_id id, struct error *why)
{
	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		if (log->overwritten)
			return !error_set(why, ERROR_FAILED,
				"put %j in the name, so that each job has its own",
				"the log of job %s, %s, now holds a later job's text and was not "
				"fetched",
				job_id_text(id).text, log->path);
		if (log->fault != FAULT_NONE && log->fault != FAULT_MISSING)
			return !fault_error(why, log->fault, "fetch", log->path);
	}
	return false;
}

static void explain_gap(
	const struct job *job, struct log_find_gap gap, size_t others, struct error *why)
{
	const struct short_text id = job_id_text((struct job_id){
		.number = job->number, .index = gap.task->index, .kind = job->kind});
	char *exact = log_paths_expand(job, gap.task, gap.stream);
	const char *path = exact != NULL ? exact : job->patterns[gap.stream];

	if (task_could_not_write(gap.task))
		(void)error_set(why, ERROR_FAILED, "`ccsync submit` creates the folders of logs",
			"job %s failed at its start, since it could not open %s: the folder does "
			"not exist, or cannot be written to",
			id.text, path);
	else if (!task_is_final(gap.task))
		(void)error_set(why, ERROR_FAILED, "try again in a moment, or use --wait",
			"job %s has not opened %s yet", id.text, path);
	else if (job_awaits_log(job, gap.task->index))
		(void)error_set(why, ERROR_FAILED, "try again in a minute, or use --wait",
			"job %s has no log at %s yet: it has just ended, and a network file system "
			"may show the file a minute late",
			id.text, path);
	else
		(void)error_set(why, ERROR_FAILED, fetch_by_hand,
			"job %s has no log at %s: it was removed, replaced or purged, or is on a "
			"node's own disk",
			id.text, path);
	if (others > 0)
		(void)error_set(why, why->kind, why->hint, "%s (%zu more log%s missing)",
			why->message, others, others == 1 ? " is" : "s are");
	free(exact);
}

/* `*lost` says if the log will never come. */
static bool explain_gaps(const struct job *job, struct job_id id, bool *lost, struct error *why)
{
	struct log_find_gaps gaps = {0};
	struct log_find_gap worst = {0};
	size_t count = 0;

	log_find_gaps(job, id.index, &gaps);
	for (size_t i = 0; i < gaps.count; i++) {
		const struct job_task *task = gaps.items[i].task;

		if (count++ == 0 || (task_is_final(task) && !task_is_final(worst.task)))
			worst = gaps.items[i];
	}
	if (count > 0) {
		explain_gap(job, worst, count - 1, why);
		*lost = task_is_final(worst.task) && !job_awaits_log(job, worst.task->index);
	}
	free(gaps.items);
	return count > 0;
}

static void explain_unknown(
	const struct cluster *cluster, const struct job *job, struct job_id id, struct error *why)
{
	const char *top = cluster->destination->path;

	(void)refresh_unknown_error(cluster, job, id, why);
	if (job->tasks.count == 0)
		(void)error_set(why, why->kind,
			job->queue == SLURM_REPLY_NEVER ? fetch_by_hand : why->hint,
			"%s; no log within %d folders of %s has %s in its name", why->message,
			LOG_FIND_DEPTH, top[0] != '\0' ? top : "the home folder",
			job_id_text(id).text);
}

static void explain_absence(const struct job *job, struct job_id id, struct error *why)
{
	const struct job_task *task = job_status(job, id.index).task;
	const struct short_text name = job_id_text(id);

	if (job->interactive)
		(void)error_set(why, ERROR_FAILED, "only sbatch writes logs",
			"job %s has no log: it was interactive", name.text);
	else if (!task_is_final(task) && !task->ran)
		(void)error_set(why, ERROR_FAILED, "--wait fetches it when the job ends",
			"job %s has no log yet: it is pending%s%s%s", name.text,
			task->reason[0] != '\0' ? " (" : "", task->reason,
			task->reason[0] != '\0' ? ")" : "");
	else if (!task->ran)
		(void)error_set(why, ERROR_FAILED, "submit it again",
			"job %s has no log: it %s before it started", name.text,
			task_state(task) == TASK_STATE_CANCELLED ? "was cancelled" : "ended");
	else if (!log_paths_task_has_logs(job, task))
		(void)error_set(why, ERROR_FAILED, "ask for the whole job",
			"job %s has no log: only the first component writes one", name.text);
	else if (job->naming != JOB_NAMING_NONE)
		(void)error_set(why, ERROR_FAILED, "`ccsync pull` fetches what its script wrote",
			"job %s has no log: its output goes to /dev/null", name.text);
	else
		(void)error_set(why, ERROR_FAILED, fetch_by_hand,
			"Slurm does not say where job %s wrote, and no log has its id in its name",
			name.text);
}

static void explain_missing(struct log_report *report, const struct cluster *cluster,
	const struct job *job, bool needs_log)
{
	const bool none = report->logs.count == 0;
	struct error *why = &report->problem;
	bool lost = false;

	if (explain_faults(job, report->id, why)) {
		report->failed = true;
		report->final = report->ended && job->fetched;
		return;
	}
	if (none && job_status(job, report->id.index).task == NULL) {
		explain_unknown(cluster, job, report->id, why);
		report->failed = true;
		return;
	}
	if (!explain_gaps(job, report->id, &lost, why)) {
		if (!none)
			return;
		explain_absence(job, report->id, why);
	}
	/* A guessed name that is missing proves nothing if the search found others. */
	report->failed = (none && needs_log) || (lost && (none || job->naming == JOB_NAMING_KNOWN));
	if (!report->failed)
		log_note("%s", why->message);
}

/* Nothing but its time ties a file with no id in its name to the job. */
static void warn_of_mtime(
	const struct log_report *report, const struct job *job, const struct job_log *log)
{
	/* One task's end says nothing of a log that all share. */
	if (report->ended && (log->index != TASK_ANY || report->id.index == TASK_ANY) &&
		!log_find_is_before_end(job, job_status(job, log->index).task, log->mtime))
		log_warning("%s was written to after job %s had ended, perhaps by another job",
			log->path, job_id_text(report->id).text);
}

static void note_doubts(const struct log_report *report, const struct job *job)
{
	const struct short_text id = job_id_text(report->id);
	bool empty = report->logs.count > 0;

	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		if (log->expected)
			continue;
		empty = empty && log->size == 0;
		if (log->fault == FAULT_MISSING)
			log_note("%s is no longer on the cluster; the copy here may lack its end",
				log->path);
		else if (log->tried && job->naming != JOB_NAMING_NONE &&
			!pattern_is_unique(job->patterns[log->stream]))
			warn_of_mtime(report, job, log);
	}
	if (empty)
		log_note("the logs of job %s are empty; if its script redirects its output to a "
			 "file, `ccsync pull FILE` fetches that",
			id.text);
}

/* False if the copy is empty, or cannot be read. */
static bool show_ending(const struct log_folder *folder, const char *path)
{
	struct strlist lines = {0};
	char *shown = log_folder_shown(folder, path);

	log_ending_of_file(path, &lines);

	const bool has_text = lines.count > 0;
	if (has_text)
		log_note("%s ends with:", shown);
	for (size_t i = 0; i < lines.count; i++)
		log_note("    %s", lines.items[i]);
	free(shown);
	strlist_free(&lines);
	return has_text;
}

/* A task's standard error is listed after its output. */
static void warn_of_bad_step(
	struct log_report *report, const struct log_folder *folder, const struct job *job)
{
	struct job_id id = {.number = job->number, .index = report->id.index, .kind = job->kind};
	const char *step = job_bad_step(job, &id.index);
	struct strlist copies = {0};

	if (step == NULL || !report->succeeded)
		return;
	report->bad_step = xstrdup(step);
	log_warning("job %s is COMPLETED, but %s", job_id_text(id).text, step);
	log_report_list_copies(folder, job, id.index, &copies);
	for (size_t i = copies.count; i > 0 && !show_ending(folder, copies.items[i - 1]);)
		i--;
	strlist_free(&copies);
}

void log_report_make(struct log_report *report, const struct cluster *cluster,
	const struct log_folder *folder, const struct job *job, bool needs_log)
{
	const struct job_status verdict = job_status(job, report->id.index);
	const struct job part = with_logs_of(job, report->id.index);

	*report = (struct log_report){.id = report->id,
		.name = xstrdup(job->name),
		.exit_code = verdict.ended ? task_exit_code(verdict.task) : -1,
		.ended = verdict.ended,
		.succeeded = verdict.succeeded,
		.final = verdict.ended && !job_awaits_log(job, report->id.index),
		.has_steps = job->parts.results_due || job->parts.results_count > 0 ||
			job->parts.results_problem != NULL || job->hook != JOB_HOOK_ABSENT,
		.folder = log_folder_of_job(folder, job)};
	if (verdict.task != NULL)
		report->state = verdict.task->state;
	log_report_list_copies(folder, job, report->id.index, &report->logs);
	for (size_t i = 0; i < report->logs.count; i++)
		strlist_take(&report->shown, log_folder_shown(folder, report->logs.items[i]));
	explain_missing(report, cluster, &part, needs_log);
	note_doubts(report, &part);
	warn_of_bad_step(report, folder, job);
	free(part.logs.items);
}

void log_report_free(struct log_report *report)
{
	free(report->name);
	free(report->bad_step);
	free(report->folder);
	strlist_free(&report->logs);
	strlist_free(&report->shown);
	*report = (struct log_report){0};
}

bool log_report_unsuccessful(const struct log_report *report, struct error *err)
{
	const struct short_text id = job_id_text(report->id);

	if (!report->ended) {
		(void)error_set(err, ERROR_JOB, NULL,
			"job %s will never start: a job that it depends on has failed", id.text);
		return error_hint(err, "`ccsync cancel %s` takes it out of the queue", id.text);
	}
	if (report->exit_code < 0)
		return error_set(err, ERROR_JOB, "its log may say how it ended",
			"job %s has ended, but Slurm no longer knows how", id.text);
	(void)error_set(err, ERROR_JOB, NULL, "job %s ended as %s, with exit code %d", id.text,
		report->state.text, report->exit_code);
	return error_hint(err, "`ccsync jobs %s` shows more", id.text);
}
