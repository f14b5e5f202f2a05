/* Guessed patterns, and patterns with parts that only the files themselves can supply. */
#include "ccsync/jobs/logs/discover.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/logs/names.h"
#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/sbatch.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/query.h"

enum { SLACK_BEFORE_SECONDS = 60, SLACK_AFTER_SECONDS = 120 };

bool discover_written_after_start(const struct job *job, const struct job_task *task, int64_t mtime)
{
	return job->now == 0 || task == NULL || mtime >= task->started - SLACK_BEFORE_SECONDS;
}

bool discover_written_before_end(const struct job *job, const struct job_task *task, int64_t mtime)
{
	return job->now == 0 || task == NULL || task->ended == 0 ||
		mtime <= task->ended + SLACK_AFTER_SECONDS;
}

/* Accounting has lost the line's quoting. */
static void split_submit_line(const char *line, struct strlist *words)
{
	for (size_t len = 0; *(line += strspn(line, " ")) != '\0'; line += len) {
		len = strcspn(line, " ");
		strlist_take(words, xstrndup(line, len));
	}
}

static bool read_script(const struct cluster *cluster, struct tree *tree, const struct job *job,
	const char *name, struct buf *text, struct error *err)
{
	const struct job_id first = {job->number, job->tasks.items[0].index, job->kind};
	char *path = logs_anchor(job->folder, name);
	bool ok = slurm_stored_script(cluster->remote, job->cluster, first, text, err);

	if (ok && text->len == 0 && path != NULL) {
		struct reading reading = {.path = path + 1, .length = SCRIPT_BYTES_MAX};

		ok = tree_read(tree, &reading, 1, err);
		buf_free(text);
		*text = reading.data;
	}
	free(path);
	return ok;
}

bool discover_patterns(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err)
{
	if (job->naming != NAMING_NONE || job->tasks.count == 0 || job->folder[0] == '\0' ||
		job->interactive)
		return true;

	struct strlist words = {0};
	struct sbatch_options options = {0};
	struct buf text = {0};
	struct script script = {0};
	const char *out = NULL, *error = NULL;

	split_submit_line(job->submit_line, &words);

	const size_t at = sbatch_parse(&options, &words, 1);
	const bool ok = at >= words.count || words.items == NULL || options.wrap != NULL ||
		read_script(cluster, tree, job, words.items[at], &text, err);
	if (ok) {
		script_parse(&script, buf_string(&text), text.len);
		(void)sbatch_parse(&options, &script.directives, 0);
		(void)sbatch_parse(&options, &words, 1);
		sbatch_streams(&options, job->kind == JOB_ARRAY, &out, &error);
		job->patterns[STREAM_OUT] = job_keep(job, out);
		job->patterns[STREAM_ERR] = job_keep(job, error);
		job->naming = NAMING_GUESSED;
		log_note("Slurm no longer says where job %s wrote; its command line and script "
			 "suggest %s",
			job_id_text(job_id_whole(job->number)).text, out);
	}
	script_free(&script);
	buf_free(&text);
	strlist_free(&words);
	return ok;
}

/* A glob of tree paths for one task's log, or with no task for those of all. May be NULL. */
static char *stream_glob(const struct job *job, const struct job_task *task, enum log_stream stream)
{
	struct pattern_values values = logs_values(job, task);
	char *folder = pattern_literal_glob(job->folder);

	/* The job may have been renamed after it opened its log. */
	if (pattern_is_unique(job->patterns[stream]))
		values.name = NULL;
	else if (job->first_name[0] != '\0')
		values.name = job->first_name;

	char *name = pattern_glob(job->patterns[stream], &values);
	char *glob = logs_anchor(folder, name);
	if (glob != NULL)
		memmove(glob, glob + 1, strlen(glob));
	free(name);
	free(folder);
	return glob;
}

static void add_entry(
	struct log_adder *adder, const struct entry *entry, uint32_t index, enum log_stream stream)
{
	char *path = path_join("/", entry->path);
	struct job_log *log = logs_add(adder, path, index, stream);

	log->expected = false;
	free(path);
}

/* Without the job's id in a name, only the time at which the file was written can vouch for it. */
static void claim_for_task(struct log_adder *adder, const struct listing *found, struct log_gap gap)
{
	const struct job *job = adder->job;
	const char *pattern = job->patterns[gap.stream];
	const bool named = pattern_uses(pattern, "A") ||
		(pattern_is_unique(pattern) && logs_values(job, gap.task).raw != 0);
	char *glob = stream_glob(job, gap.task, gap.stream);
	const struct entry *newest = NULL;

	for (size_t i = 0; glob != NULL && i < found->count; i++) {
		const struct entry *entry = &found->items[i];
		const int64_t mtime = entry->stamp.mtime_ns / NS_PER_SECOND;

		if (entry->stamp.type != ENTRY_FILE ||
			fnmatch(glob, entry->path, FNM_PATHNAME) != 0)
			continue;
		if (named)
			add_entry(adder, entry, gap.task->index, gap.stream);
		else if (gap.task->started != 0 &&
			discover_written_after_start(job, gap.task, mtime) &&
			discover_written_before_end(job, gap.task, mtime) &&
			(newest == NULL || entry->stamp.mtime_ns > newest->stamp.mtime_ns))
			newest = entry;
	}
	if (newest != NULL)
		add_entry(adder, newest, pattern_uses(pattern, "a") ? gap.task->index : TASK_ANY,
			gap.stream);
	free(glob);
}

/* With no accounting, tasks that the controller has forgotten are known only by their files. */
static bool has_unseen_tasks(const struct job *job, enum log_stream stream)
{
	return job->kind == JOB_ARRAY && !job->counted && pattern_uses(job->patterns[stream], "A");
}

static void claim_unseen(
	struct log_adder *adder, const struct listing *found, enum log_stream stream)
{
	for (size_t i = 0; i < found->count; i++) {
		const struct entry *entry = &found->items[i];
		uint32_t index = TASK_ANY;

		if (!logs_match_name(adder->job, path_name(entry->path), &index))
			index = TASK_ANY;
		if (entry->stamp.type == ENTRY_FILE && job_wants(adder->job, index))
			add_entry(adder, entry, index, stream);
	}
}

static bool glob_stream(struct tree *tree, struct job *job, const struct log_gaps *gaps,
	enum log_stream stream, struct error *err)
{
	struct log_adder adder = {.job = job};
	struct listing found = {0};
	bool needed = has_unseen_tasks(job, stream);

	for (size_t i = 0; i < gaps->count; i++)
		needed = needed || gaps->items[i].stream == stream;

	char *glob = needed ? stream_glob(job, NULL, stream) : NULL;
	const bool ok =
		glob == NULL || tree_glob(tree, glob, &found, err) || err->fault != FAULT_NONE;
	for (size_t i = 0; ok && i < gaps->count; i++)
		if (gaps->items[i].stream == stream)
			claim_for_task(&adder, &found, gaps->items[i]);
	if (ok && has_unseen_tasks(job, stream))
		claim_unseen(&adder, &found, stream);
	listing_free(&found);
	logs_adder_free(&adder);
	free(glob);
	return ok;
}

static bool needs_search(const struct job *job, const struct log_gaps *gaps)
{
	if (job->interactive)
		return false;
	if (job->naming == NAMING_NONE)
		return job->tasks.count == 0 || job_has_run(job);
	if (gaps->count == 0 || task_could_not_write(gaps->items[0].task))
		return false;
	if (job->naming == NAMING_GUESSED)
		return true;
	for (size_t i = 0; i < job->logs.count; i++)
		if (logs_is_found(&job->logs.items[i]))
			return false;
	/* The log has been moved, perhaps by the script itself. */
	return task_is_final(gaps->items[0].task);
}

static bool search(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err)
{
	const char *start = job->folder[0] != '\0' ? job->folder : cluster->destination->path;
	char *top = NULL;
	const bool ok = cluster_resolve(cluster, start, &top, err) &&
		(top == NULL || top[0] != '/' || !path_is_safe(top + 1) ||
			discover_by_id(tree, top + 1, job, err));

	free(top);
	return ok;
}

bool discover_logs(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err)
{
	struct log_gaps gaps = {0};

	logs_find_gaps(job, &gaps);

	bool ok = glob_stream(tree, job, &gaps, STREAM_OUT, err) &&
		glob_stream(tree, job, &gaps, STREAM_ERR, err);
	logs_find_gaps(job, &gaps);
	ok = ok && (!needs_search(job, &gaps) || search(cluster, tree, job, err));
	free(gaps.items);
	return ok;
}
