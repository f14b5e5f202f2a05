/* Holds the script's paths, and the Python environments that it may use, against a snapshot. */
#include "jobs/snapshot/script_check.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/tree/query.h"
#include "jobs/snapshot/contents.h"

#define REFUSED "the job was not submitted: "

enum { ENVIRONMENTS_MAX = 32, PATH_FILE_BYTES_MAX = 64 * 1024 };

struct check {
	const struct submission *submission;
	const struct cluster *cluster;
	const struct catalog_rows *rows;
	const char *destination;
	const char *text; /* the script */
	struct layout layout;
};

static char *in_project(const struct check *check, const char *word)
{
	return contents_project_path(check->submission, check->cluster->project, word);
}

/* The absolute path that a word which is not relative stands for, or NULL. */
static char *on_cluster(const struct check *check, const char *word)
{
	bool whole = false;
	char *path =
		strchr("/~$", word[0]) != NULL ? layout_expand(&check->layout, word, &whole) : NULL;

	if (whole && path[0] == '/' && strlen(path) < PATH_BYTES_MAX)
		return path;
	free(path);
	return NULL;
}

static bool has_origin(const struct check *check, const char *path, enum catalog_origin origin)
{
	const struct catalog_row *row = catalog_rows_find(check->rows, path);

	return row != NULL && row->origin == origin;
}

static bool is_code(const struct check *check, const char *path)
{
	return path != NULL && (path[0] == '\0' || has_origin(check, path, CATALOG_PROJECT));
}

/* ---- Links ---- */

/* The first link to the destination that lies below the path, or NULL. */
static const char *link_below(const struct check *check, const char *path)
{
	for (size_t i = 0; i < check->rows->count; i++) {
		const struct catalog_row *row = &check->rows->items[i];

		if (row->origin == CATALOG_SHARED && path_below(row->path, path) != NULL)
			return row->path;
	}
	return NULL;
}

static bool check_walked(const struct check *check, const struct strlist *words,
	const char *program, const char *option, struct error *err)
{
	bool ok = true;

	for (size_t i = 0; ok && i < words->count; i++) {
		const char *word = words->items[i];
		char *path = in_project(check, word);
		const char *link = path != NULL ? link_below(check, path) : NULL;

		if (link != NULL && strcmp(link, path) == 0) {
			(void)error_set(err, ERROR_FAILED, NULL,
				REFUSED "in a snapshot %s is a symlink, which %s does not follow",
				link, program);
			ok = error_hint(
				err, "give %s the option %s in the script", program, option);
		} else if (link != NULL) {
			log_warning("in a snapshot %s is a symlink, which the script's %s follows "
				    "only with %s",
				link, program, option);
		}
		free(path);
	}
	return ok;
}

static bool check_wrapper(const struct check *check, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;

	return remote_access(check->cluster->remote, &access, err) &&
		(access == REMOTE_ACCESS_SHELL || strstr(check->text, "SLURM_SUBMIT_DIR") == NULL ||
			error_set(err, ERROR_FAILED,
				"write $PWD in its place, since the job starts in the snapshot",
				REFUSED
				"the script uses $SLURM_SUBMIT_DIR, which on this account is "
				"the home folder and not the snapshot"));
}

/* ---- Paths that lead back to the destination ---- */

static bool check_relative(
	const struct check *check, const struct strlist *words, bool enters, struct error *err)
{
	bool ok = true;

	for (size_t i = 0; ok && i < words->count; i++) {
		char *path = in_project(check, words->items[i]);

		if (path != NULL && path_below(path, "..") != NULL) {
			char *meant = path_from_tidy(check->destination, path);

			if (enters) {
				(void)error_set(err, ERROR_FAILED, NULL,
					REFUSED "it changes to %s, which leads out of the snapshot",
					words->items[i]);
				ok = error_hint(err, "write %s if you mean that folder", meant);
			} else {
				log_warning("the job uses %s, which leads out of the snapshot; "
					    "write %s "
					    "if you mean that",
					words->items[i], meant);
			}
			free(meant);
		}
		free(path);
	}
	return ok;
}

static bool judge_absolute(const struct check *check, const char *path, const struct probe *probe,
	bool enters, struct error *err)
{
	const char *below = path_below(probe->resolved, check->destination);

	if (!is_code(check, below))
		return true;
	if (enters)
		return error_set(err, ERROR_FAILED,
			"leave that out or give a relative path, since the job starts in the "
			"snapshot",
			REFUSED
			"it changes to %s, the destination, where later pushes change the code",
			path);
	if (below[0] != '\0' && catalog_rows_find(check->rows, below)->stamp.type == STAMP_FILE) {
		(void)error_set(err, ERROR_FAILED, NULL,
			REFUSED "it uses %s, the destination's copy, which later pushes change",
			path);
		return error_hint(err, "give a relative path; the snapshot has its own %s", below);
	}
	log_warning("the job uses %s, which is in the destination and not in the snapshot", path);
	return true;
}

static void add_absolute(
	const struct check *check, const struct strlist *words, struct strlist *paths)
{
	for (size_t i = 0; i < words->count; i++) {
		char *path = on_cluster(check, words->items[i]);

		if (path != NULL && path_below(path, "/dev") == NULL)
			strlist_add(paths, path);
		free(path);
	}
}

static bool check_paths(const struct check *check, struct error *err)
{
	const struct submission *s = check->submission;
	struct strlist entered = {0}, used = {0}, paths = {0};

	strlist_add_all(&entered, &s->text.paths.cd_targets);
	if (s->asked.chdir != NULL)
		strlist_add(&entered, s->asked.chdir[0] == '/' ? s->asked.chdir : ".");
	contents_words(s, &used);
	add_absolute(check, &entered, &paths);

	const size_t entered_count = paths.count;
	add_absolute(check, &used, &paths);

	struct probe *probes = xcalloc(paths.count, sizeof(*probes));
	bool ok = check_relative(check, &entered, true, err) &&
		check_relative(check, &used, false, err) &&
		(paths.count == 0 ||
			probe_paths(check->cluster->remote, (const char *const *)paths.items,
				paths.count, probes, err));
	for (size_t i = 0; i < paths.count; i++) {
		ok = ok &&
			judge_absolute(check, paths.items[i], &probes[i], i < entered_count, err);
		probe_free(&probes[i]);
	}
	free(probes);
	strlist_free(&entered);
	strlist_free(&used);
	strlist_free(&paths);
	return ok;
}

/* ---- Editable installs ---- */

/* Adds the `lib` of an environment, as a path of probe_tree. */
static void add_environment(struct strlist *folders, const char *base, const char *path)
{
	char *whole = path_from_tidy(base, path), *lib = path_join(whole, "lib");
	const char *folder = probe_tree_path(lib);

	if (folder != NULL && folders->count < ENVIRONMENTS_MAX && !strlist_has(folders, folder))
		strlist_add(folders, folder);
	free(lib);
	free(whole);
}

static void add_named_environment(
	const struct check *check, const char *word, struct strlist *folders)
{
	char *path = on_cluster(check, word);

	if (path == NULL)
		path = in_project(check, word);
	if (path != NULL)
		add_environment(folders, check->destination, path);
	free(path);
}

static void add_conda_environments(const struct check *check, struct strlist *folders)
{
	static const char *const installs[] = {
		".conda", "miniconda3", "miniforge3", "anaconda3", "micromamba"};
	static const char command[] = " activate ";

	for (const char *at = check->text; (at = strstr(at, command)) != NULL;) {
		at += strlen(command);
		at += strspn(at, " \"'");

		char *name = xstrndup(at, strcspn(at, " \t\n\"';&|"));
		if (strchr(name, '/') != NULL)
			add_named_environment(check, name, folders);
		for (size_t i = 0; strchr(name, '/') == NULL && i < COUNT_OF(installs); i++) {
			char *path = xasprintf("%s/envs/%s", installs[i], name);

			add_environment(folders, check->layout.home, path);
			free(path);
		}
		free(name);
	}
}

/* Returns how many of the first ones the script surely or very likely uses. */
static size_t list_environments(const struct check *check, struct strlist *folders)
{
	const struct strlist *mentions = &check->submission->text.paths.mentions;
	const bool python = strstr(check->text, "python") != NULL;

	for (size_t i = 0; i < mentions->count; i++) {
		const char *word = mentions->items[i], *bin = strstr(word, "/bin/");
		char *top = bin != NULL ? xstrndup(word, (size_t)(bin - word)) : NULL;

		if (top != NULL && top[0] != '\0' && strcmp(top, "/usr") != 0)
			add_named_environment(check, top, folders);
		free(top);
	}
	add_conda_environments(check, folders);

	const size_t named = folders->count;
	if (python && named == 0)
		add_environment(folders, check->layout.home, ".local");
	for (size_t i = 0; named == 0 && i < check->rows->count; i++)
		if (check->rows->items[i].origin == CATALOG_SHARED)
			add_environment(folders, "", check->rows->items[i].link);
	return python ? folders->count : named;
}

/* setuptools keeps the paths of `__editable__.NAME.pth` in `__editable___NAME_finder.py`. */
static char *finder_of(const char *path_file)
{
	char *stem = xstrndup(path_file, strlen(path_file) - strlen(".pth"));

	for (char *c = stem + path_parent_len(stem) + 1; *c != '\0'; c++)
		if (!isalnum((unsigned char)*c))
			*c = '_';

	char *finder = xasprintf("%s_finder.py", stem);
	free(stem);
	return finder;
}

/* The first path of the project's code that the text names below `top`, or NULL. */
static char *find_code(const struct check *check, const char *text, const char *top)
{
	for (const char *at = text; (at = strstr(at, top)) != NULL; at++) {
		char *whole = xstrndup(at, strcspn(at, "\r\n'\"")), *path = path_tidy(whole);
		char *code = is_code(check, path_below(path, top)) ? xstrdup(path_below(path, top))
								   : NULL;

		free(path);
		free(whole);
		if (code != NULL)
			return code;
	}
	return NULL;
}

static bool judge_path_file(
	const struct check *check, struct tree_reading *file, bool used, struct error *err)
{
	char *as_set = path_from(check->layout.home, check->cluster->destination->path);
	char *code = find_code(check, buf_string(&file->data), check->destination);
	struct buf line = {0};

	if (code == NULL)
		code = find_code(check, buf_string(&file->data), as_set);
	free(as_set);
	if (code == NULL)
		return true;
	/* A finder names the package, and not the folder that holds it. */
	if (text_ends_with(file->path, ".py"))
		(void)path_to_parent(code);
	buf_add_text(&line, "export PYTHONPATH=\"$PWD\"");
	for (const char *c = check->cluster->project->here; *c != '\0'; c++)
		if (c == check->cluster->project->here || *c == '/')
			buf_add_text(&line, "/..");
	if (code[0] != '\0') {
		buf_u8(&line, '/');
		text_quote_into(&line, code);
	}
	if (used) {
		(void)error_set(err, ERROR_FAILED, NULL,
			REFUSED
			"Python would import the destination's code and not the snapshot's, "
			"through the editable install /%s",
			file->path);
		(void)error_hint(
			err, "put `%s` before the script's first use of Python", buf_string(&line));
	} else {
		log_warning("/%s is an editable install of the destination; a job that uses it "
			    "needs `%s`",
			file->path, buf_string(&line));
	}
	buf_free(&line);
	free(code);
	return !used;
}

static bool check_path_files(const struct check *check, struct tree *tree,
	const struct listing *found, const struct strlist *used, struct error *err)
{
	struct strlist paths = {0};

	for (size_t i = 0; i < found->count; i++) {
		const char *path = found->items[i].path;

		if (found->items[i].stamp.type != STAMP_FILE || !text_ends_with(path, ".pth"))
			continue;
		strlist_add(&paths, path);
		if (text_starts_with(path_name(path), "__editable__"))
			strlist_take(&paths, finder_of(path));
	}

	struct tree_reading *files = xcalloc(paths.count, sizeof(*files));
	for (size_t i = 0; i < paths.count; i++)
		files[i] = (struct tree_reading){
			.path = paths.items[i], .length = PATH_FILE_BYTES_MAX};

	bool ok = paths.count == 0 || tree_read(tree, files, paths.count, err);
	for (size_t i = 0; i < paths.count; i++) {
		ok = ok &&
			judge_path_file(check, &files[i], path_below_any(files[i].path, used), err);
		buf_free(&files[i].data);
	}
	free(files);
	strlist_free(&paths);
	return ok;
}

/* PYTHONPATH comes before any install, so a script that sets it has seen to this. */
static bool check_python(const struct check *check, struct error *err)
{
	struct strlist folders = {0};
	struct listing found = {0};
	struct tree *tree = NULL;
	const size_t used =
		strstr(check->text, "PYTHONPATH") == NULL ? list_environments(check, &folders) : 0;
	const struct tree_scan scan = {.folders = (const char *const *)folders.items,
		.folder_count = folders.count,
		.depth = 3,
		.name_glob = "*.pth"};
	const bool ok = folders.count == 0 ||
		(probe_tree(check->cluster->remote, &tree, err) &&
			tree_list(tree, &scan, &found, err) &&
			check_path_files(check, tree, &found,
				&(struct strlist){.items = folders.items, .count = used}, err));

	tree_free(tree);
	listing_free(&found);
	strlist_free(&folders);
	return ok;
}

bool script_check_run(const struct submission *s, const struct cluster *cluster,
	const struct catalog_rows *rows, const char *destination, struct error *err)
{
	const struct storage_context storage = cluster_storage(cluster);
	struct check check = {.submission = s,
		.cluster = cluster,
		.rows = rows,
		.destination = destination,
		.text = s->text.text != NULL ? s->text.text : ""};
	const bool ok = check_wrapper(&check, err) &&
		check_walked(&check, &s->text.paths.searched, "find", "-L", err) &&
		check_walked(&check, &s->text.paths.archived, "tar", "-h", err) &&
		layout_detect_cached(&check.layout, &storage, err) && check_paths(&check, err) &&
		check_python(&check, err);

	layout_free(&check.layout);
	return ok;
}
