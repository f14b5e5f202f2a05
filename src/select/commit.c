/* Reads `git status` and the index. */
#include "ccsync/select/commit.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "select/git.h"
#include "select/repository.h"

#define HEAD_LINE "# branch.oid "

/* The path ends a line, after a number of fields that its first letter gives. */
static const char *path_in(const char *line)
{
	for (int fields = line[0] == '?' ? 1 : line[0] == 'u' ? 10 : 8; fields > 0; fields--) {
		line += strcspn(line, " ");
		line += *line == ' ';
	}
	return line;
}

/* These paths start at the top of the work tree, in which the project is `folder`. */
static void read_status(struct commit *commit, const char *folder)
{
	const char *line = NULL;

	for (struct reader all = reader_of(&commit->status); reader_text(&all, &line);) {
		const char *path = line[0] != '#' ? path_below(path_in(line), folder) : NULL;

		if (text_starts_with(line, HEAD_LINE) && strchr(line, '(') == NULL)
			commit->id = line + strlen(HEAD_LINE);
		if (path != NULL) {
			map_put(&commit->reported, path, strlen(path) - text_ends_with(path, "/"),
				0);
			commit->edited = commit->edited || line[0] != '?';
		}
	}
}

/* Any letter but H marks a file whose edits git was told to overlook. */
static void read_index(struct commit *commit)
{
	const char *line = NULL;

	for (struct reader all = reader_of(&commit->index); reader_text(&all, &line);)
		if (text_starts_with(line, "H "))
			map_put(&commit->tracked, line + 2, strlen(line + 2), 0);
}

void commit_read(struct commit *commit, const char *root)
{
	const char *const index[] = {"git", "-c", "core.fsmonitor=", "ls-files", "-vz", NULL};
	const char *const status[] = {"git", "--no-optional-locks", "-c",
		"core.fsmonitor=", "status", "--porcelain=v2", "-z", "--branch",
		"--no-ahead-behind", "--no-renames", "--untracked-files=normal",
		"--ignore-submodules=untracked", ".", NULL};
	char *top = repository_top(root);
	struct error err;

	*commit = (struct commit){0};
	if (top == NULL)
		return;
	if (git_run(root, index, NULL, &commit->index, &err) &&
		(commit->index.len == 0 || git_run(root, status, NULL, &commit->status, &err))) {
		read_index(commit);
		read_status(commit, path_below(root, top));
	} else {
		log_verbose("%s", err.message);
	}
	free(top);
}

void commit_free(struct commit *commit)
{
	map_free(&commit->tracked);
	map_free(&commit->reported);
	buf_free(&commit->status);
	buf_free(&commit->index);
	*commit = (struct commit){0};
}

bool commit_holds(const struct commit *commit, const char *path)
{
	return commit->id != NULL && map_get(&commit->tracked, path, strlen(path), NULL) &&
		!map_get(&commit->reported, path, strlen(path), NULL);
}

/* git reports a folder in place of its files if it tracks none of them. */
static bool is_reported(const struct commit *commit, const char *path)
{
	for (size_t len = strlen(path); len > 0; len--)
		if ((path[len] == '\0' || path[len] == '/') &&
			map_get(&commit->reported, path, len, NULL))
			return true;
	return false;
}

bool commit_is_dirty(const struct commit *commit, const struct listing *files)
{
	bool dirty = commit->edited;

	for (size_t i = 0; !dirty && commit->reported.count > 0 && i < files->count; i++)
		dirty = is_reported(commit, files->items[i].path);
	return dirty;
}

/* A checkout may change a file's line ends, or pass it through a filter. */
bool commit_read_file(
	const char *root, const char *id, const struct listing_entry *file, struct buf *content)
{
	static const char *const forms[] = {"blob", "--filters"};
	char *name = xasprintf("%s:./%s", id, file->path);
	struct error ignored;
	bool exists = id[0] != '-', found = false;

	for (size_t i = 0; exists && !found && i < COUNT_OF(forms); i++) {
		buf_free(content);
		exists = git_run(root, (const char *[]){"git", "cat-file", forms[i], name, NULL},
			NULL, content, &ignored);
		found = exists && hash_equal(hash_of(content->data, content->len), file->hash);
	}
	free(name);
	return found;
}
