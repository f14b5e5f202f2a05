/* The rules for what is copied into a snapshot, what is linked, and what is left out. */
#include "jobs/snapshot/contents.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/braces.h"
#include "ccsync/base/log.h"
#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/tree/glob.h"

#define PROGRAM_BYTES_MAX (UINT64_C(1) << 30)

/* Each snapshot copies at most this much of what was pulled, and shares the rest. */
enum { PULLED_PATHS_MAX = 1000, PULLED_BYTES_MAX = 20 * 1000 * 1000 };

/* ---- What the job uses ---- */

char *contents_project_path(
	const struct submission *s, const struct project *project, const char *word)
{
	const char *chdir = s->asked.chdir != NULL ? s->asked.chdir : "";

	if (strchr("/~$", word[0]) != NULL || chdir[0] == '/')
		return NULL;

	char *start = path_join(project->here, chdir), *path = path_from_tidy(start, word);
	free(start);
	return path;
}

static void add_path(struct strlist *to, const struct submission *s, const struct project *project,
	const char *word)
{
	char *path = word != NULL ? contents_project_path(s, project, word) : NULL;

	if (path != NULL)
		strlist_take(to, path);
}

/* A pattern that could match in any folder says nothing about which of them hold results. */
static void add_result(struct strlist *results, const char *pattern)
{
	char *path = path_tidy(pattern);
	const size_t plain = tree_glob_plain_len(path), end = plain + strcspn(path + plain, "/");
	const bool anywhere = path[end] != '\0' && memchr(path, '/', end) == NULL;

	path[end] = '\0';
	if (path[0] != '\0' && path_is_safe(path) && !anywhere)
		strlist_add(results, path);
	free(path);
}

void contents_words(const struct submission *s, struct strlist *words)
{
	const uint32_t tasks = s->sweep.count > 0 ? MIN_OF(sweep_size(&s->sweep), TASKS_MAX) : 1;
	struct map seen = {0};
	struct strlist all = {0};

	strlist_add_all(&all, &s->text.paths.mentions);
	for (uint32_t task = 0; task < tasks; task++)
		sweep_fill(&s->sweep, &s->arguments, task, &all);
	for (size_t i = 0; i < all.count; i++) {
		const char *equals = strchr(all.items[i], '=');
		const char *word = equals != NULL ? equals + 1 : all.items[i];

		if (word[0] != '\0' && !map_get(&seen, word, strlen(word), NULL)) {
			map_put(&seen, word, strlen(word), i);
			strlist_add(words, word);
		}
	}
	map_free(&seen);
	strlist_free(&all);
}

static bool runs_make(const char *text)
{
	for (const char *at = text; at != NULL && (at = strstr(at, "make")) != NULL; at++)
		if ((at == text || strchr(" \t\n;&(", at[-1]) != NULL) &&
			strchr(" \t\n;&)", at[4]) != NULL)
			return true;
	return false;
}

void contents_uses_read(
	struct contents_uses *uses, const struct submission *s, const struct cluster *cluster)
{
	const struct project *project = cluster->project;
	const struct script_paths *paths = &s->text.paths;
	const char *const logs[] = {s->asked.output, s->asked.error};
	struct strlist words = {0}, results = {0};
	struct error ignored;

	*uses = (struct contents_uses){
		.builds = s->builds, .makes = s->builds || runs_make(s->text.text)};
	for (size_t i = 0; i < paths->writes.count; i++)
		add_path(&uses->written, s, project, paths->writes.items[i]);
	strlist_add_all(&uses->named, &uses->written);
	for (size_t i = 0; i < COUNT_OF(logs); i++)
		add_path(&uses->written, s, project, logs[i]);
	contents_words(s, &words);
	for (size_t i = 0; i < s->sweep.count; i++)
		strlist_add_all(&words, &s->sweep.items[i].typed);
	for (size_t i = 0; i < words.count; i++)
		add_path(&uses->named, s, project, words.items[i]);
	add_path(&uses->named, s, project, sbatch_input(&s->asked));
	if (s->script != NULL && s->script[0] != '/')
		strlist_take(&uses->named, path_from_tidy(project->here, s->script));
	for (size_t i = 0; i < s->results.count; i++)
		(void)braces_expand(s->results.items[i], &results, &ignored);
	for (size_t i = 0; i < cluster->destination->results.count; i++)
		(void)braces_expand(cluster->destination->results.items[i], &results, &ignored);
	for (size_t i = 0; i < results.count; i++)
		add_result(&uses->results, results.items[i]);
	strlist_free(&results);
	strlist_free(&words);
}

void contents_uses_free(struct contents_uses *uses)
{
	strlist_free(&uses->named);
	strlist_free(&uses->written);
	strlist_free(&uses->results);
}

static bool matches_any(const struct strlist *patterns, const char *path)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (strcmp(patterns->items[i], path) == 0 ||
			fnmatch(patterns->items[i], path, FNM_PATHNAME | FNM_PERIOD) == 0)
			return true;
	return false;
}

static bool is_result(const struct contents_uses *uses, const char *path)
{
	char *part = xstrdup(path);

	while (part[0] != '\0' && !matches_any(&uses->results, part))
		(void)path_to_parent(part);

	const bool found = part[0] != '\0';
	free(part);
	return found;
}

static bool holds_results(const struct contents_uses *uses, const char *folder)
{
	for (size_t i = 0; i < uses->results.count; i++)
		if (path_below(uses->results.items[i], folder) != NULL)
			return true;
	return false;
}

bool contents_uses_write(const struct contents_uses *uses, const char *path)
{
	return strlist_has(&uses->written, path) ||
		(uses->results.count > 0 && is_result(uses, path));
}

/* ---- What the snapshot holds ---- */

/* Through a link, a build would change the programs of the destination and of other jobs. */
static bool is_built(const struct contents_input *input, const struct listing_entry *entry)
{
	static const char *const folders[] = {"build", "build[-_.]*", "*[-_.]build", "builddir",
		"cmake-build-*", "CMakeFiles", "bin", "obj", "objs", "target", "dist"};
	static const char *const files[] = {"*.[oa]", "*.mod", "*.gch", "CMakeCache.txt"};
	const bool folder = entry->stamp.type == STAMP_FOLDER;
	bool matches = false;

	if (!input->uses->builds || entry->stamp.type == STAMP_LINK ||
		listing_find(&input->files->shared, entry->path) != NULL)
		return false;
	for (size_t i = 0; !matches && i < (folder ? COUNT_OF(folders) : COUNT_OF(files)); i++)
		matches = fnmatch(folder ? folders[i] : files[i], path_name(entry->path), 0) == 0;
	return matches;
}

/* Data that came from Windows is often executable, so a large file needs a program's name too. */
static bool is_program(const struct listing_entry *file)
{
	const char *name = path_name(file->path);
	const bool library = text_ends_with(name, ".so") || strstr(name, ".so.") != NULL;
	const bool fits = file->stamp.size < PROJECT_FILES_LARGE_BYTES ||
		strchr(name, '.') == NULL || text_ends_with(name, ".out") ||
		text_ends_with(name, ".exe") || text_ends_with(name, ".x");

	return file->stamp.size <= PROGRAM_BYTES_MAX &&
		(library || (fits && (file->stamp.mode & S_IXUSR) != 0));
}

static bool has_folder(const struct project_files *files, const struct map *added, const char *path)
{
	const struct listing_entry *own = listing_find(&files->own, path);

	return path[0] == '\0' || (own != NULL && own->stamp.type == STAMP_FOLDER) ||
		map_get(added, path, strlen(path), NULL);
}

static bool is_in_built_folder(const struct contents_input *input, const char *path)
{
	char *folder = xstrdup(path);
	bool built = false;

	while (!built && path_to_parent(folder) && listing_find(&input->files->own, folder) == NULL)
		built = is_built(
			input, &(struct listing_entry){.path = folder, .stamp.type = STAMP_FOLDER});
	free(folder);
	return built;
}

/* The rules for the destination's own files see to programs and to what a build makes. */
static bool may_copy_pulled(const struct contents_input *input, const struct filter *filter,
	const struct listing_entry *file)
{
	return file->stamp.size < PROJECT_FILES_LARGE_BYTES &&
		filter_judge(filter, file->path, false) != FILTER_OUT &&
		!is_result(input->uses, file->path) && !is_built(input, file) &&
		!is_in_built_folder(input, file->path) &&
		(project_files_is_source(file) || !is_program(file));
}

/* Lists the pulled files to copy, and the folders that the project lacks for the source files. */
static void choose_pulled(const struct contents_input *input, struct listing *chosen)
{
	const struct project_files *files = input->files;
	struct filter filter = {0};
	struct map added = {0};
	uint64_t bytes = 0;

	contents_filter(&filter);
	for (int sources = 1; sources >= 0; sources--) {
		for (size_t i = 0; i < files->pulled.count && chosen->count < PULLED_PATHS_MAX;
			i++) {
			const struct listing_entry *file = &files->pulled.items[i];

			if (project_files_is_source(file) != (sources == 1) ||
				bytes + file->stamp.size > PULLED_BYTES_MAX ||
				!may_copy_pulled(input, &filter, file))
				continue;

			char *folder = path_parent(file->path);
			for (; sources == 1 && !has_folder(files, &added, folder);
				(void)path_to_parent(folder)) {
				map_put(&added, file->path, strlen(folder), i);
				(void)listing_add(chosen,
					&(struct listing_entry){.path = folder,
						.stamp = {.type = STAMP_FOLDER, .mode = 0777}});
			}
			if (has_folder(files, &added, folder)) {
				(void)listing_add(chosen, file);
				bytes += file->stamp.size;
			}
			free(folder);
		}
	}
	listing_sort(chosen);
	map_free(&added);
	filter_free(&filter);
}

void contents_folders(const struct project_files *files, const struct contents_uses *uses,
	struct strlist *folders, struct strlist *follow)
{
	struct listing pulled = {0};

	strlist_add(folders, "");
	choose_pulled(&(struct contents_input){.files = files, .uses = uses}, &pulled);
	for (size_t i = 0; i < pulled.count; i++)
		if (pulled.items[i].stamp.type == STAMP_FOLDER)
			strlist_add(folders, pulled.items[i].path);
	listing_free(&pulled);
	for (size_t i = 0; i < files->own.count; i++)
		if (files->own.items[i].stamp.type == STAMP_FOLDER)
			strlist_add(folders, files->own.items[i].path);
	for (size_t i = 0; i < uses->results.count; i++) {
		char *part = xstrdup(uses->results.items[i]);

		strlist_add(follow, part);
		while (path_to_parent(part) && part[0] != '\0') {
			strlist_add(follow, part);
			if (!is_result(uses, part) && !strlist_has(folders, part))
				strlist_add(folders, part);
		}
		free(part);
	}
}

static struct catalog_row *add_row(
	struct contents *contents, const struct listing_entry *entry, enum catalog_origin origin)
{
	struct catalog_row *row = ARRAY_PUSH(&contents->rows);

	*row = (struct catalog_row){.path = entry->path,
		.link = "",
		.stamp = {.type = entry->stamp.type, .mode = entry->stamp.mode & 0777},
		.origin = origin};
	if (entry->stamp.type == STAMP_FILE) {
		row->hash = entry->hash;
		row->stamp.size = entry->stamp.size;
	}
	return row;
}

/* Frees the text. */
static void make_link(struct contents *contents, struct catalog_row *row, char *text)
{
	row->stamp = (struct stamp){.type = STAMP_LINK};
	row->hash = (struct hash){0};
	row->link = arena_copy(&contents->strings, text, strlen(text));
	free(text);
}

/* A link that leads out of the project must still lead where it does from the destination. */
static char *link_text(const struct listing_entry *link, const char *destination)
{
	char *folder = path_parent(link->path), *target = path_from_tidy(folder, link->link);
	char *text = path_below(target, "..") != NULL ? path_join(destination, target)
						      : xstrdup(link->link);

	free(target);
	free(folder);
	return text;
}

static void add_own(struct contents *contents, const struct contents_input *input,
	const struct listing_entry *entry)
{
	struct catalog_row *row = add_row(contents, entry, CATALOG_PROJECT);

	if (entry->stamp.type == STAMP_LINK)
		make_link(contents, row, link_text(entry, input->destination));
	if (entry->stamp.type != STAMP_FILE)
		return;
	row->edited = listing_find(&input->files->edited, entry->path) != NULL;
	row->writable = row->edited || contents_uses_write(input->uses, entry->path);
}

/* Bytecode is judged by its source's time and size, so a shared cache could run other code. */
void contents_filter(struct filter *filter)
{
	static const char *const names[] = {
		"__pycache__", "slurm-[0-9]*.out", ".nfs*", ".ccsync-*.part"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		(void)filter_add(filter, FILTER_EXCLUDE, names[i]);
}

static bool is_destinations_own(
	const struct contents_input *input, const struct listing_entry *entry)
{
	const char *path = entry->path, *store = path_below(input->store, input->destination);
	const enum stamp_type type = entry->stamp.type;

	return (type == STAMP_FILE || type == STAMP_FOLDER || type == STAMP_LINK) &&
		path[0] != '\0' && strcmp(path, CATALOG_RUNS) != 0 &&
		(store == NULL || strcmp(store, path) != 0) &&
		listing_find(&input->files->own, path) == NULL &&
		listing_find(&input->files->removed, path) == NULL;
}

static void add_copy(struct contents *contents, const struct listing_entry *file, bool writable)
{
	struct catalog_row *row = add_row(contents, file, CATALOG_LOOSE);
	struct stamp stamp = file->stamp;
	struct buf version = {0};

	stamp.racy = false;
	buf_text(&version, file->path);
	stamp_write(&version, &stamp);
	row->hash = hash_of(version.data, version.len);
	row->writable = writable;
	buf_free(&version);
}

static void add_shared(struct contents *contents, const struct contents_input *input,
	const struct listing_entry *entry)
{
	make_link(contents, add_row(contents, entry, CATALOG_SHARED),
		path_join(input->destination, entry->path));
}

static void take_loose_file(struct contents *contents, const struct contents_input *input,
	const struct listing_entry *file, bool in_pulled_folder)
{
	const bool needed =
		in_pulled_folder || listing_find(&input->files->pulled, file->path) != NULL;
	const bool large = file->stamp.size >= PROJECT_FILES_LARGE_BYTES;
	const bool written = strlist_has(&input->uses->written, file->path);

	if (is_program(file))
		add_copy(contents, file, written || input->uses->makes);
	else if (!large && matches_any(&input->uses->named, file->path))
		add_copy(contents, file, true);
	else if ((large || needed) && !written)
		add_shared(contents, input, file);
	else if (!written)
		strlist_add(&contents->left_out, file->path);
}

/* A shared folder that holds results becomes a real one, in which all the rest is linked. */
static void take_found(struct contents *contents, const struct contents_input *input,
	const struct listing_entry *entry, struct strlist *opened)
{
	const enum stamp_type type = entry->stamp.type;
	char *parent = path_parent(entry->path);
	const struct listing_entry *above = listing_find(&input->files->own, parent);
	const bool in_pulled_folder = listing_find(&contents->pulled, parent) != NULL;
	const bool in_project = in_pulled_folder || parent[0] == '\0' ||
		(above != NULL && above->stamp.type == STAMP_FOLDER);
	const bool has_place = in_project || strlist_has(opened, parent);

	free(parent);
	if (!has_place)
		return;
	if (type == STAMP_FOLDER && holds_results(input->uses, entry->path)) {
		(void)add_row(contents, entry, CATALOG_LOOSE);
		strlist_add(opened, entry->path);
	} else if (is_result(input->uses, entry->path)) {
		log_verbose("%s is a result of this job, so the snapshot has no symlink to the "
			    "destination's copy",
			entry->path);
	} else if (in_project && is_built(input, entry)) {
		log_verbose("%s is left for the build to make, so the snapshot has no symlink to "
			    "the destination's copy",
			entry->path);
	} else if (type == STAMP_FILE && in_project &&
		listing_find(&input->files->shared, entry->path) == NULL) {
		take_loose_file(contents, input, entry, in_pulled_folder);
	} else {
		add_shared(contents, input, entry);
	}
}

void contents_choose(struct contents *contents, const struct contents_input *input)
{
	const struct listing *own = &input->files->own, *found = input->found;
	struct strlist opened = {0};

	*contents = (struct contents){0};
	for (size_t i = 0; i < own->count; i++)
		add_own(contents, input, &own->items[i]);
	choose_pulled(input, &contents->pulled);
	/* Any of them may be an earlier job's output, which this one writes again. */
	for (size_t i = 0; i < contents->pulled.count; i++)
		add_row(contents, &contents->pulled.items[i], CATALOG_PROJECT)->writable =
			contents->pulled.items[i].stamp.type == STAMP_FILE;
	for (size_t i = 0; i < found->count; i++)
		if (is_destinations_own(input, &found->items[i]) &&
			listing_find(&contents->pulled, found->items[i].path) == NULL)
			take_found(contents, input, &found->items[i], &opened);
	if (contents->rows.count > own->count)
		catalog_rows_sort(&contents->rows);
	strlist_free(&opened);
}

void contents_free(struct contents *contents)
{
	free(contents->rows.items);
	listing_free(&contents->pulled);
	strlist_free(&contents->left_out);
	arena_free(&contents->strings);
}
