/* The last resort: looks for the job's id in file names, a level of folders at a time. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/logs/discover.h"
#include "ccsync/jobs/logs/names.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/query.h"

/* For each level. A data set beside the code must not turn one request into a million. */
enum { FOLDERS_MAX = 200, ENTRIES_MAX = 20000 };

struct search {
	struct log_adder adder;
	const char *top;
	struct strlist folders; /* of the present level */
};

static bool mentions(const char *name, const char *word)
{
	return strstr(name, word) != NULL;
}

static bool is_promising(const struct search *search, const char *path)
{
	const char *below = path_below(path, search->top);

	return mentions(below, "log") || mentions(below, "Log") || mentions(below, "out") ||
		mentions(below, "err") || mentions(below, "slurm") ||
		mentions(below, job_id_text(job_id_whole(search->adder.job->number)).text);
}

static void choose_folders(struct search *search, const struct listing *level)
{
	strlist_free(&search->folders);
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < level->count && search->folders.count < FOLDERS_MAX; i++) {
			const struct entry *entry = &level->items[i];
			const char *name = path_name(entry->path);

			/* Any other link may lead to tape, or to all of a group's files. */
			if (entry->stamp.type == ENTRY_FOLDER && entry->fault == FAULT_NONE &&
				name[0] != '.' && (round == 0 || !entry->followed) &&
				is_promising(search, entry->path) == (round == 0))
				strlist_add(&search->folders, entry->path);
		}
	}
}

static void take_if_log(struct search *search, const struct entry *entry)
{
	const struct job *job = search->adder.job;
	uint32_t index = TASK_ANY;

	if (entry->stamp.type != ENTRY_FILE ||
		!logs_match_name(job, path_below(entry->path, search->top), &index) ||
		!job_wants(job, index) ||
		!discover_written_after_start(
			job, tasks_find(&job->tasks, index), entry->stamp.mtime_ns / NS_PER_SECOND))
		return;

	char *path = path_join("/", entry->path);
	const bool errors = mentions(path_name(path), "err") && logs_has_stream(job, STREAM_ERR);

	log_verbose("found %s by its name", path);
	logs_add(&search->adder, path, index, errors ? STREAM_ERR : STREAM_OUT)->expected = false;
	free(path);
}

static bool scan_level(
	struct tree *tree, const struct search *search, struct listing *level, struct error *err)
{
	char *glob = xasprintf("*%s*", job_id_text(job_id_whole(search->adder.job->number)).text);
	struct scan scan = {.folders = (const char *const *)search->folders.items,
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

bool discover_by_id(struct tree *tree, const char *top, struct job *job, struct error *err)
{
	struct search search = {.adder = {.job = job}, .top = top};
	bool ok = true;

	strlist_add(&search.folders, top);
	for (int depth = 1; ok && depth <= SEARCH_DEPTH && search.folders.count > 0; depth++) {
		struct listing level = {0};

		ok = scan_level(tree, &search, &level, err);
		for (size_t i = 0; ok && i < level.count; i++)
			take_if_log(&search, &level.items[i]);
		choose_folders(&search, &level);
		listing_free(&level);
	}
	strlist_free(&search.folders);
	logs_adder_free(&search.adder);
	return ok;
}
