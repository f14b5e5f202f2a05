/* Sorts the active rows of the record into code, data and what was removed. */
#include "ccsync/sync/project_files.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/state/record.h"

static bool is_shared(const struct record_row *row)
{
	const struct stamp *here = &row->seen[SIDE_LOCAL].stamp;

	if (here->type == STAMP_FOLDER)
		return row->run.needs_naming || !row->run.scanned || record_row_is_followed(row);
	return row->run.ignored ||
		(row->run.needs_naming && here->size >= PROJECT_FILES_LARGE_BYTES);
}

static bool was_edited_there(const struct record_row *row)
{
	const struct record_seen *here = &row->seen[SIDE_LOCAL];

	return record_row_made_by(row, SIDE_REMOTE) ||
		(row->seen[SIDE_REMOTE].stamp.type == STAMP_FILE &&
			!record_row_holds_base(row, SIDE_REMOTE) &&
			!record_row_holds(row, SIDE_REMOTE, STAMP_FILE, here->hash));
}

static void add_own(struct project_files *files, const struct record_row *row)
{
	struct listing_entry entry = record_row_entry(row, SIDE_LOCAL);

	entry.link = row->seen[SIDE_LOCAL].link;
	(void)listing_add(&files->own, &entry);
	if (entry.stamp.type == STAMP_FILE && was_edited_there(row))
		(void)listing_add_path(&files->edited, row->path);
}

static void add_pulled(struct project_files *files, const struct record_row *row)
{
	const struct listing_entry here = record_row_entry(row, SIDE_LOCAL);
	const struct listing_entry there = record_row_entry(row, SIDE_REMOTE);

	if (row->run.result && row->run.active_if_edited && !row->run.needs_naming &&
		here.stamp.type == STAMP_FILE && here.hashed) {
		(void)listing_add(&files->pulled, &here);
		(void)listing_add(&files->pulled_there, &there);
	}
}

void project_files_take(struct project_files *files, const struct record *record)
{
	const char *shared = NULL;

	project_files_free(files);
	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];
		const struct listing_entry there = record_row_entry(row, SIDE_REMOTE);
		const enum stamp_type type = row->seen[SIDE_LOCAL].stamp.type;

		if (row->path[0] == '\0' ||
			(shared != NULL && path_below(row->path, shared) != NULL))
			continue;
		if (!row->run.active) {
			if (row->history.pulled_through)
				shared = row->path;
			add_pulled(files, row);
			continue;
		}
		if (there.stamp.type != STAMP_ABSENT && (type == STAMP_ABSENT || !is_shared(row)))
			(void)listing_add(&files->there, &there);
		if (type == STAMP_ABSENT)
			(void)listing_add_path(&files->removed, row->path);
		else if (is_shared(row))
			(void)listing_add_path(&files->shared, shared = row->path);
		else if (type == STAMP_FILE || type == STAMP_FOLDER || type == STAMP_LINK)
			add_own(files, row);
	}
}

const char *project_files_shared_above(const struct project_files *files, const char *path)
{
	char *part = xstrdup(path);
	const struct listing_entry *found = NULL;

	while ((found = listing_find(&files->shared, part)) == NULL && path_to_parent(part))
		continue;
	free(part);
	return found != NULL ? found->path : NULL;
}

bool project_files_is_source(const struct listing_entry *file)
{
	static const char *const endings[] = {"r", "rmd", "qmd", "py", "pyx", "sh", "bash", "slurm",
		"sbatch", "jl", "m", "do", "ado", "sas", "stan", "pl", "rb", "lua", "sql", "awk",
		"smk", "nf", "c", "h", "cc", "cpp", "cxx", "hpp", "cu", "cuh", "f", "f90", "f95",
		"go", "rs", "java", "scala", "mk"};
	const char *name = path_name(file->path), *dot = strrchr(name, '.');
	bool found = strcasecmp(name, "Makefile") == 0 || strcmp(name, "Snakefile") == 0;

	for (size_t i = 0; !found && dot != NULL && i < COUNT_OF(endings); i++)
		found = strcasecmp(dot + 1, endings[i]) == 0;
	return found && file->stamp.type == STAMP_FILE &&
		file->stamp.size < PROJECT_FILES_LARGE_BYTES &&
		path_below(file->path, "slurm-runs") == NULL;
}

void project_files_list_code(const struct project_files *files, struct listing *code)
{
	for (size_t i = 0; i < files->own.count; i++)
		if (files->own.items[i].stamp.type != STAMP_FOLDER)
			(void)listing_add(code, &files->own.items[i]);
	for (size_t i = 0; i < files->pulled.count; i++)
		if (project_files_is_source(&files->pulled.items[i]))
			(void)listing_add(code, &files->pulled.items[i]);
	listing_sort(code);
}

void project_files_free(struct project_files *files)
{
	listing_free(&files->own);
	listing_free(&files->shared);
	listing_free(&files->removed);
	listing_free(&files->edited);
	listing_free(&files->there);
	listing_free(&files->pulled);
	listing_free(&files->pulled_there);
}
