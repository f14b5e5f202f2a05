/* In order of cost: patterns, wildcards, and a search for the job's id. */
#include "ccsync/jobs/logs/find.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/glob.h"
#include "ccsync/tree/query.h"
#include "jobs/logs/copy_names.h"
#include "jobs/slurm/submit_line.h"

enum { SLACK_BEFORE_SECONDS = 60, SLACK_AFTER_SECONDS = 120 };
/* For each level of a search. A data set beside the code must not make it endless. */
enum { FOLDERS_MAX = 200, ENTRIES_MAX = 20000 };
/* An id below this could as well be the index of another array's task. */
enum { INDEX_LIKE_MAX = 100000 };

/* ---- Guessing the patterns ---- */

static bool read_script(const struct cluster *cluster, struct tree *tree, const struct job *job,
	const char *name, struct buf *text, struct error *err)
{
	const struct job_id first = {
		.number = job->number, .index = job->tasks.items[0].index, .kind = job->kind};
	char *path = log_paths_absolute(job->folder, name);
	bool ok = slurm_stored_script(cluster->remote, job->cluster, first, text, err);

	if (ok && text->len == 0 && path != NULL) {
		struct tree_reading reading = {.path = path + 1, .length = BATCH_SCRIPT_BYTES_MAX};

		ok = tree_read(tree, &reading, 1, err);
		buf_free(text);
		*text = reading.data;
	}
	free(path);
	return ok;
}

bool log_find_guess_patterns(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err)
{
	if (job->naming != JOB_NAMING_NONE || job->tasks.count == 0 || job->folder[0] == '\0' ||
		job->interactive)
		return true;

	char *script = submit_line_script(job->submit_line), *out = NULL, *error = NULL;
	struct buf text = {0};
	const bool ok = script == NULL || read_script(cluster, tree, job, script, &text, err);

	if (ok) {
		submit_line_streams(job->submit_line, &text, job->kind == JOB_ARRAY, &out, &error);
		job->patterns[JOB_STREAM_OUT] = job_copy_text(job, out);
		job->patterns[JOB_STREAM_ERR] = job_copy_text(job, error);
		job->naming = JOB_NAMING_GUESSED;
		log_note("Slurm no longer says where job %s wrote; its command line and script "
			 "suggest %s",
			job_id_text(job_id_whole(job->number)).text, out);
	}
	buf_free(&text);
	free(error);
	free(out);
	free(script);
	return ok;
}

/* ---- Paths that follow from the patterns ---- */

static void expect_stream(struct copy_names *names, enum job_stream stream)
{
	const struct job *job = names->job;
	const bool shared =
		job->kind == JOB_ARRAY && !pattern_has(job->patterns[stream], PATTERN_PER_TASK);
	/* A task may have started unseen, and then a name with its id can only be its own. */
	const bool may_have_started =
		job_may_be_stale(job) && pattern_is_unique(job->patterns[stream]);

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];
		const bool due = log_paths_task_has_logs(job, task) ||
			(may_have_started && !task_is_final(task));
		char *path = due && job_wants(job, task->index)
			? log_paths_expand(job, task, stream)
			: NULL;

		if (path != NULL)
			(void)copy_names_add_log(
				names, path, shared ? TASK_ANY : task->index, stream);
		free(path);
	}
}

void log_find_by_patterns(struct job *job)
{
	struct copy_names names = {.job = job};

	/* A guess with no id in it may be any job's file, so that one's age is looked at first. */
	for (enum job_stream stream = JOB_STREAM_OUT; stream < JOB_STREAM_COUNT; stream++)
		if (log_paths_has_stream(job, stream) &&
			(job->naming == JOB_NAMING_KNOWN ||
				pattern_is_unique(job->patterns[stream])))
			expect_stream(&names, stream);
	copy_names_free(&names);
}

/* ---- What is still missing ---- */

static bool is_found(const struct job_log *log)
{
	return !log->expected || log->overwritten || (log->tried && log->fault != FAULT_MISSING);
}

void log_find_gaps(const struct job *job, uint32_t index, struct log_find_gaps *gaps)
{
	struct job_task *one = tasks_find(&job->tasks, index);
	const struct tasks tasks =
		index == TASK_ANY ? job->tasks : (struct tasks){.items = one, .count = one != NULL};
	/* A bit for each stream; the last element is for logs that all tasks share. */
	uint8_t *found = xcalloc(tasks.count + 1, 1);

	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];
		const struct job_task *task = tasks_find(&tasks, log->index);

		if (is_found(log) && (task != NULL || log->index == TASK_ANY))
			found[task != NULL ? (size_t)(task - tasks.items) : tasks.count] |=
				(uint8_t)(1 << log->stream);
	}
	gaps->count = 0;
	for (size_t i = 0; i < tasks.count; i++) {
		const struct job_task *task = &tasks.items[i];

		for (enum job_stream stream = JOB_STREAM_OUT; stream < JOB_STREAM_COUNT; stream++)
			if (log_paths_has_stream(job, stream) &&
				log_paths_task_has_logs(job, task) && job_wants(job, task->index) &&
				((found[i] | found[tasks.count]) >> stream & 1) == 0)
				*ARRAY_PUSH(gaps) = (struct log_find_gap){task, stream};
	}
	free(found);
}

/* ---- Recognising a log by its time or its name ---- */

bool log_find_is_after_start(const struct job *job, const struct job_task *task, int64_t mtime)
{
	return job->now == 0 || task == NULL || mtime >= task->started - SLACK_BEFORE_SECONDS;
}

bool log_find_is_before_end(const struct job *job, const struct job_task *task, int64_t mtime)
{
	return job->now == 0 || task == NULL || task->ended == 0 ||
		mtime <= task->ended + SLACK_AFTER_SECONDS;
}

/* Results carry the job's id too, and a checkpoint is not what was asked for. */
static bool is_named_like_a_log(const char *name)
{
	static const char *const endings[] = {"", "o", "e", "out", "err", "log", "txt", "output",
		"error", "stdout", "stderr", "slurm"};

	/* Numbers at the end, as in train.o123 or job.out.123_4, are no part of the ending. */
	size_t len = strlen(name);
	while (len > 0 && strchr("0123456789._-", name[len - 1]) != NULL)
		len--;

	size_t start = len;
	while (start > 0 && name[start - 1] != '.')
		start--;
	for (size_t i = 0; start > 0 && i < COUNT_OF(endings); i++)
		if (strlen(endings[i]) == len - start &&
			strncasecmp(name + start, endings[i], len - start) == 0)
			return true;
	return start == 0;
}

/* True for the 7 in slurm-65_7.out. */
static bool follows_an_id(const char *path, const char *number)
{
	if (number - path < 2 || number[-1] != '_' || !isdigit((unsigned char)number[-2]))
		return false;
	for (number -= 2; number > path && isdigit((unsigned char)number[-1]); number--)
		continue;
	return number == path || !isalpha((unsigned char)number[-1]);
}

static uint32_t index_after(const struct job *job, const char *rest)
{
	if (job->tasks.count > 0 && job->kind != JOB_ARRAY)
		return 0;
	if (rest[0] == '\0' || strchr("_-./", rest[0]) == NULL || !isdigit((unsigned char)rest[1]))
		return TASK_ANY;

	const unsigned long long index = strtoull(rest + 1, NULL, 10);
	if (index >= TASK_ANY ||
		(job->has_all_tasks && tasks_find(&job->tasks, (uint32_t)index) == NULL))
		return TASK_ANY;
	return (uint32_t)index;
}

static const struct job_task *task_numbered(const struct job *job, unsigned long long raw)
{
	for (size_t i = 0; raw > 0 && i < job->tasks.count; i++)
		if (job->tasks.items[i].raw == raw)
			return &job->tasks.items[i];
	return NULL;
}

bool log_find_matches_name(const struct job *job, const char *path, uint32_t *index)
{
	static const char digits[] = "0123456789";

	if (!is_named_like_a_log(path_name(path)))
		return false;
	for (const char *at = path; *(at += strcspn(at, digits)) != '\0';
		at += strspn(at, digits)) {
		const unsigned long long number = strtoull(at, NULL, 10);

		if (number < job->number || (number < INDEX_LIKE_MAX && follows_an_id(path, at)))
			continue;

		*index = number == job->number ? index_after(job, at + strspn(at, digits))
					       : TASK_ANY;

		const struct job_task *task =
			*index == TASK_ANY ? task_numbered(job, number) : NULL;
		if (task != NULL)
			*index = task->index;
		if (number == job->number || task != NULL)
			return true;
	}
	return false;
}

/* ---- Wildcards for the unknown parts of a pattern ---- */

/* A glob of tree paths for one task's log, or with no task for those of all. May be NULL. */
static char *stream_glob(const struct job *job, const struct job_task *task, enum job_stream stream)
{
	struct pattern_values values = log_paths_values(job, task);
	char *folder = pattern_literal_glob(job->folder);

	/* The job may have been renamed after it opened its log. */
	if (pattern_is_unique(job->patterns[stream]))
		values.name = NULL;
	else if (job->first_name[0] != '\0')
		values.name = job->first_name;

	char *name = pattern_glob(job->patterns[stream], &values);
	char *glob = log_paths_absolute(folder, name);
	if (glob != NULL)
		memmove(glob, glob + 1, strlen(glob));
	free(name);
	free(folder);
	return glob;
}

static void add_found(struct copy_names *names, const struct listing_entry *entry, uint32_t index,
	enum job_stream stream)
{
	char *path = path_join("/", entry->path);
	struct job_log *log = copy_names_add_log(names, path, index, stream);

	/* On NFS, listing a folder can end the memory of a failed lookup in it. */
	log->tried = log->tried && log->fault != FAULT_MISSING;
	log->expected = false;
	free(path);
}

/*
 * Files by the numbers in their paths, so that each task of a large array is tried only against the
 * few that hold its own. Numbers may run together, so every part of a run of digits counts.
 */
struct numbered_file {
	uint64_t number; /* every file is listed under TASK_ANY too */
	const struct listing_entry *entry;
};

struct numbered_files {
	struct numbered_file *items;
	size_t count, capacity;
};

static int compare_numbered(const void *left, const void *right)
{
	const struct numbered_file *a = left, *b = right;

	return (a->number > b->number) - (a->number < b->number);
}

static void number_files(struct numbered_files *files, const struct listing *found)
{
	for (size_t i = 0; i < found->count; i++) {
		const struct listing_entry *entry = &found->items[i];

		*ARRAY_PUSH(files) = (struct numbered_file){TASK_ANY, entry};
		for (const char *start = entry->path; *start != '\0'; start++) {
			uint64_t number = 0;

			for (const char *c = start; isdigit((unsigned char)*c) && number < TASK_ANY;
				c++) {
				number = number * 10 + (uint64_t)(*c - '0');
				*ARRAY_PUSH(files) = (struct numbered_file){number, entry};
			}
		}
	}
	array_sort(files->items, files->count, sizeof(struct numbered_file), compare_numbered);
}

/* The part of `files` that may be the task's log. */
static struct numbered_files files_for(
	const struct numbered_files *files, const struct job *job, struct log_find_gap gap)
{
	const char *pattern = job->patterns[gap.stream];
	struct numbered_file key = {.number = TASK_ANY};

	if (job->kind == JOB_ARRAY && pattern_has(pattern, PATTERN_INDEX))
		key.number = gap.task->index;
	else if (job->kind == JOB_ARRAY && pattern_has(pattern, PATTERN_JOB_ID) &&
		gap.task->raw != 0)
		key.number = gap.task->raw;

	struct numbered_file *first = files->count == 0
		? NULL
		: bsearch(&key, files->items, files->count, sizeof(key), compare_numbered);
	size_t count = 0;
	while (first != NULL && first > files->items && first[-1].number == key.number)
		first--;
	while (first != NULL && first + count < files->items + files->count &&
		first[count].number == key.number)
		count++;
	return (struct numbered_files){.items = first, .count = count};
}

/* Without the job's id in its name, only a file's mtime ties it to the job. */
static void add_matches_for_task(
	struct copy_names *names, struct numbered_files found, struct log_find_gap gap)
{
	const struct job *job = names->job;
	const char *pattern = job->patterns[gap.stream];
	const bool has_id = pattern_has(pattern, PATTERN_ARRAY_ID) ||
		(pattern_is_unique(pattern) && log_paths_values(job, gap.task).raw != 0);
	char *glob = stream_glob(job, gap.task, gap.stream);
	const struct listing_entry *newest = NULL;

	for (size_t i = 0; glob != NULL && i < found.count; i++) {
		const struct listing_entry *entry = found.items[i].entry;
		const int64_t mtime = entry->stamp.mtime_ns / NS_PER_SECOND;

		if (entry->stamp.type != STAMP_FILE ||
			fnmatch(glob, entry->path, FNM_PATHNAME) != 0)
			continue;
		if (has_id)
			add_found(names, entry, gap.task->index, gap.stream);
		else if (gap.task->started != 0 && log_find_is_after_start(job, gap.task, mtime) &&
			log_find_is_before_end(job, gap.task, mtime) &&
			(newest == NULL || entry->stamp.mtime_ns > newest->stamp.mtime_ns))
			newest = entry;
	}
	if (newest != NULL)
		add_found(names, newest,
			pattern_has(pattern, PATTERN_INDEX) ? gap.task->index : TASK_ANY,
			gap.stream);
	free(glob);
}

/* With no accounting, tasks that the controller has forgotten are known only by their files. */
static bool has_unseen_tasks(const struct job *job, enum job_stream stream)
{
	return job->kind == JOB_ARRAY && !job->has_all_tasks &&
		pattern_has(job->patterns[stream], PATTERN_ARRAY_ID);
}

static void add_unseen_tasks(
	struct copy_names *names, const struct listing *found, enum job_stream stream)
{
	for (size_t i = 0; i < found->count; i++) {
		const struct listing_entry *entry = &found->items[i];
		uint32_t index = TASK_ANY;

		if (!log_find_matches_name(names->job, path_name(entry->path), &index))
			index = TASK_ANY;
		if (entry->stamp.type == STAMP_FILE && job_wants(names->job, index))
			add_found(names, entry, index, stream);
	}
}

static bool glob_stream(struct tree *tree, struct job *job, const struct log_find_gaps *gaps,
	enum job_stream stream, struct error *err)
{
	struct copy_names names = {.job = job};
	struct listing found = {0};
	struct numbered_files files = {0};
	bool needed = has_unseen_tasks(job, stream);

	for (size_t i = 0; i < gaps->count; i++)
		needed = needed || gaps->items[i].stream == stream;

	char *glob = needed ? stream_glob(job, NULL, stream) : NULL;
	const bool ok =
		glob == NULL || tree_glob(tree, glob, &found, err) || err->fault != FAULT_NONE;
	number_files(&files, &found);
	for (size_t i = 0; ok && i < gaps->count; i++)
		if (gaps->items[i].stream == stream)
			add_matches_for_task(
				&names, files_for(&files, job, gaps->items[i]), gaps->items[i]);
	if (ok && has_unseen_tasks(job, stream))
		add_unseen_tasks(&names, &found, stream);
	free(files.items);
	listing_free(&found);
	copy_names_free(&names);
	free(glob);
	return ok;
}

/* ---- The last resort: a search for the job's id, a level of folders at a time ---- */

struct search {
	struct copy_names names;
	const char *top;
	struct short_text id;
	struct strlist folders; /* of the present level */
};

static bool is_promising(const struct search *search, const char *path)
{
	const char *const words[] = {"log", "Log", "out", "err", "slurm", search->id.text};
	const char *below = path_below(path, search->top);

	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(below, words[i]) != NULL)
			return true;
	return false;
}

static void choose_folders(struct search *search, const struct listing *level)
{
	strlist_free(&search->folders);
	/* The promising folders come first. */
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < level->count && search->folders.count < FOLDERS_MAX; i++) {
			const struct listing_entry *entry = &level->items[i];
			const char *name = path_name(entry->path);

			/* A link that is not promising may lead to tape, or to all of a group's
			 * files. */
			if (entry->stamp.type == STAMP_FOLDER && entry->fault == FAULT_NONE &&
				name[0] != '.' && (pass == 0 || !entry->followed) &&
				is_promising(search, entry->path) == (pass == 0))
				strlist_add(&search->folders, entry->path);
		}
	}
}

static void take_if_log(struct search *search, const struct listing_entry *entry)
{
	const struct job *job = search->names.job;
	uint32_t index = TASK_ANY;

	if (entry->stamp.type != STAMP_FILE ||
		!log_find_matches_name(job, path_below(entry->path, search->top), &index) ||
		!job_wants(job, index) ||
		!log_find_is_after_start(
			job, tasks_find(&job->tasks, index), entry->stamp.mtime_ns / NS_PER_SECOND))
		return;

	const bool errors = strstr(path_name(entry->path), "err") != NULL &&
		log_paths_has_stream(job, JOB_STREAM_ERR);

	log_verbose("found /%s by its name", entry->path);
	add_found(&search->names, entry, index, errors ? JOB_STREAM_ERR : JOB_STREAM_OUT);
}

static bool scan_level(
	struct tree *tree, const struct search *search, struct listing *level, struct error *err)
{
	char *glob = xasprintf("*%s*", search->id.text);
	struct tree_scan scan = {.folders = (const char *const *)search->folders.items,
		.folder_count = search->folders.count,
		.depth = 1,
		.limit = ENTRIES_MAX,
		.skip_private = true};
	bool ok = tree_list(tree, &scan, level, err);

	/* In a crowded folder, names with the id may have fallen past the limit. */
	scan.name_glob = glob;
	ok = ok && (level->count < ENTRIES_MAX / 2 || tree_list(tree, &scan, level, err));
	free(glob);
	return ok;
}

static bool search_by_id(struct tree *tree, const char *top, struct job *job, struct error *err)
{
	struct search search = {
		.names = {.job = job}, .top = top, .id = job_id_text(job_id_whole(job->number))};
	bool ok = true;

	strlist_add(&search.folders, top);
	for (int depth = 1; ok && depth <= LOG_FIND_DEPTH && search.folders.count > 0; depth++) {
		struct listing level = {0};

		ok = scan_level(tree, &search, &level, err);
		for (size_t i = 0; ok && i < level.count; i++)
			take_if_log(&search, &level.items[i]);
		choose_folders(&search, &level);
		listing_free(&level);
	}
	strlist_free(&search.folders);
	copy_names_free(&search.names);
	return ok;
}

static bool needs_search(const struct job *job, const struct log_find_gaps *gaps)
{
	if (job->interactive)
		return false;
	if (job->naming == JOB_NAMING_NONE)
		return job->tasks.count == 0 || job_has_run(job);
	if (gaps->count == 0 || task_could_not_write(gaps->items[0].task))
		return false;
	if (job->naming == JOB_NAMING_GUESSED)
		return true;
	for (size_t i = 0; i < job->logs.count; i++)
		if (is_found(&job->logs.items[i]))
			return false;
	/* The log has been moved, perhaps by the script itself. */
	return task_is_final(gaps->items[0].task);
}

static bool search_job_folder(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err)
{
	const char *start = job->folder[0] != '\0' ? job->folder : cluster->destination->path;
	char *top = NULL;
	const bool ok = cluster_resolve(cluster, start, &top, err) &&
		(top == NULL || top[0] != '/' || !path_is_safe(top + 1) ||
			search_by_id(tree, top + 1, job, err));

	free(top);
	return ok;
}

bool log_find_by_search(
	const struct cluster *cluster, struct tree *tree, struct job *job, struct error *err)
{
	struct log_find_gaps gaps = {0};

	log_find_gaps(job, TASK_ANY, &gaps);

	bool ok = glob_stream(tree, job, &gaps, JOB_STREAM_OUT, err) &&
		glob_stream(tree, job, &gaps, JOB_STREAM_ERR, err);
	log_find_gaps(job, TASK_ANY, &gaps);
	ok = ok && (!needs_search(job, &gaps) || search_job_folder(cluster, tree, job, err));
	free(gaps.items);
	return ok;
}
