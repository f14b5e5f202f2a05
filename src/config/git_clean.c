/*
 * The folders in .ccsync/ are marked as repositories. .ccsync/ itself is not, or git could not
 * track the settings in it; so its own files get a second name in one of the marked folders.
 */
#include "ccsync/config/git_clean.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/tree.h"

#define SAVED "saved"
#define TOKEN "checkout"
#define GITFILE_START "gitdir: "
/* Stands in for .ccsync/.gitignore between a clean and the next command. */
#define EXCLUDE_LINE "**/" TREE_STATE "/*\n"
enum { SMALL_FILE_BYTES_MAX = 16 << 20 };

/* The token comes back last, since its absence is the sign of a clean. */
static const struct {
	const char *name, *saved;
} files[] = {{".gitignore", SAVED "/gitignore"}, {"config", SAVED "/config"},
	{"results", SAVED "/results"}, {TOKEN, SAVED "/" TOKEN}};

/* The others are caches. Some are made early, as they may be filled long before a command ends. */
static const struct {
	const char *name;
	bool made_early;
} folders[] = {{"hooks", true}, {"jobs", true}, {"history", true}, {"snapshots", true},
	{"remotes", true}, {"trash"}, {"previous"}};

/* -1 if there is none, or if a clone has put a link in the place of SAVED. */
static int open_state(const char *root)
{
	char *path = path_join(root, TREE_STATE);
	int state = platform_open_folder(AT_FDCWD, path, false);
	struct stat st;

	if (state >= 0 && fstatat(state, SAVED, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
		!S_ISDIR(st.st_mode))
		fd_close(&state);
	free(path);
	return state;
}

static bool exists(int folder, const char *path)
{
	struct stat st;

	return fstatat(folder, path, &st, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_same_file(int state, const char *a, const char *b)
{
	struct stat first, second;

	return fstatat(state, a, &first, AT_SYMLINK_NOFOLLOW) == 0 &&
		fstatat(state, b, &second, AT_SYMLINK_NOFOLLOW) == 0 &&
		first.st_ino == second.st_ino;
}

/* Makes `to` another name of `from`, atomically. */
static void relink(int state, const char *from, const char *to)
{
	char *temporary = tree_temporary_name(SAVED "/link", tree_new_run().text);

	if (linkat(state, from, state, temporary, 0) == 0) {
		(void)renameat(state, temporary, state, to);
		(void)unlinkat(state, temporary, 0);
	}
	free(temporary);
}

static void write_text(int folder, const char *path, int flags, const char *text)
{
	int fd = openat(folder, path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);

	if (fd >= 0)
		(void)fd_write(fd, text, strlen(text));
	fd_close(&fd);
}

/* "" if it cannot be read. The caller frees it. */
static char *read_text(const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	struct buf text = {0};
	struct error ignored;

	(void)file_read(&text, path, SMALL_FILE_BYTES_MAX, NULL, &ignored);
	free(path);
	return buf_detach(&text);
}

/* ---- The project's repository ---- */

/* The folder that has the repository's info/, or NULL if there is none. The caller frees it. */
static char *find_repository(const char *root)
{
	char *top = xstrdup(root), *git = path_join(top, ".git");
	bool found = false;

	while (!(found = exists(AT_FDCWD, git)) && path_to_parent(top)) {
		free(git);
		git = path_join(top, ".git");
	}

	/* A submodule's .git is a file that names its folder, and a worktree's leads on from there.
	 */
	char *gitfile = read_text(git, "");
	char *own = text_starts_with(gitfile, GITFILE_START)
		? path_from(top, text_trim(gitfile + strlen(GITFILE_START)))
		: xstrdup(git);
	char *common = read_text(own, "commondir");
	char *repository = found ? path_from(own, text_trim(common)) : NULL;

	free(common);
	free(own);
	free(gitfile);
	free(git);
	free(top);
	return repository;
}

static void add_exclusion(const char *repository)
{
	char *rules = read_text(repository, "info/exclude");
	int folder = platform_open_folder(AT_FDCWD, repository, true);

	if (strstr(rules, EXCLUDE_LINE) == NULL && folder >= 0 && exists(folder, "HEAD")) {
		(void)mkdirat(folder, "info", 0777);
		write_text(folder, "info/exclude", O_APPEND,
			rules[0] == '\0' || text_ends_with(rules, "\n") ? EXCLUDE_LINE
									: "\n" EXCLUDE_LINE);
	}
	fd_close(&folder);
	free(rules);
}

/* ---- Protecting and recovering ---- */

/* The least that git takes for a repository. The other folders' marks lead to it. */
static void make_empty_repository(int state)
{
	static const char *const parts[] = {
		SAVED, SAVED "/.git", SAVED "/.git/objects", SAVED "/.git/refs"};

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		(void)mkdirat(state, parts[i], 0700);
	write_text(state, SAVED "/.git/HEAD", O_EXCL, "ref: refs/heads/none\n");
}

static void mark_folders(int state)
{
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		if (folders[i].made_early)
			(void)mkdirat(state, folders[i].name, 0700);

		int folder = platform_open_folder(state, folders[i].name, false);
		if (folder >= 0)
			write_text(folder, ".git", O_EXCL, GITFILE_START "../" SAVED "/.git\n");
		fd_close(&folder);
	}
}

static void save_files(int state)
{
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		if (!exists(state, files[i].name))
			(void)unlinkat(state, files[i].saved, 0);
		else if (!is_same_file(state, files[i].name, files[i].saved))
			relink(state, files[i].name, files[i].saved);
	}
}

void git_clean_protect(const char *root)
{
	char *repository = find_repository(root);
	int state = repository != NULL ? open_state(root) : -1;

	/* git may have cleaned the project while this command ran. */
	git_clean_recover(root);
	if (state >= 0 && exists(state, TOKEN)) {
		add_exclusion(repository);
		make_empty_repository(state);
		mark_folders(state);
		save_files(state);
	}
	fd_close(&state);
	free(repository);
}

/* `git stash pop` leaves a copy of the token, and only the original is trusted. */
static bool token_is_a_copy(const char *root, int state)
{
	struct buf tokens[2] = {0};
	struct error ignored;
	char *paths[] = {path_join(root, TREE_STATE "/" TOKEN),
		path_join(root, TREE_STATE "/" SAVED "/" TOKEN)};
	const bool copy = !is_same_file(state, TOKEN, SAVED "/" TOKEN) &&
		file_read(&tokens[0], paths[0], SMALL_FILE_BYTES_MAX, NULL, &ignored) &&
		file_read(&tokens[1], paths[1], SMALL_FILE_BYTES_MAX, NULL, &ignored) &&
		hash_equal(hash_of(tokens[0].data, tokens[0].len),
			hash_of(tokens[1].data, tokens[1].len));

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		buf_free(&tokens[i]);
		free(paths[i]);
	}
	return copy;
}

void git_clean_recover(const char *folder)
{
	int state = open_state(folder);

	if (state >= 0 && !exists(state, TOKEN))
		for (size_t i = 0; i < COUNT_OF(files); i++)
			(void)linkat(state, files[i].saved, state, files[i].name, 0);
	else if (state >= 0 && token_is_a_copy(folder, state))
		relink(state, SAVED "/" TOKEN, TOKEN);
	fd_close(&state);
}
