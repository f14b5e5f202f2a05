/* Running git. */
#include "select/git.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/process.h"
#include "ccsync/os/userdirs.h"

/* Git sets some of these for its hooks, where they would point at the wrong repository. */
static const char *const unset[] = {"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE",
	"GIT_CEILING_DIRECTORIES", "GIT_CONFIG", NULL};

static bool is_installed(void)
{
	const char *search = getenv("PATH");
	bool found = false;

	for (const char *at = search != NULL ? search : "/usr/bin:/bin"; !found && *at != '\0';) {
		const size_t len = strcspn(at, ":");
		char *path = xasprintf("%.*s/git", (int)len, at);

		found = access(path, X_OK) == 0;
		free(path);
		at += len + (at[len] == ':');
	}
	return found;
}

bool git_run(const char *folder, const char *const *argv, const struct buf *input, struct buf *out,
	struct error *err)
{
	struct process_result result = {0};
	bool ok = process_capture(
		&(struct process_spec){.argv = argv, .folder = folder, .env = unset}, input,
		&result, err);
	/* That is how `git config` says that nothing is set. */
	const bool found_nothing =
		strcmp(argv[1], "config") == 0 && result.status == 1 && result.errors.len == 0;

	if (ok && result.status != 0 && !found_nothing) {
		char *errors = buf_string(&result.errors);
		const char *line = text_next_line(&errors);

		ok = error_set(err, ERROR_FAILED, "run `git status` there, and fix what it reports",
			"cannot tell what git ignores in %s: git ended with status %d%s%s", folder,
			result.status, line != NULL ? ": " : "", line != NULL ? line : "");
	}
	if (ok) {
		*out = result.out;
		result.out = (struct buf){0};
	}
	process_result_free(&result);
	return ok;
}

bool git_list_tracked(const char *folder, struct buf *paths, struct error *err)
{
	/* An unpacked repository could name any program as its monitor. */
	const char *const argv[] = {"git", "-c", "core.fsmonitor=", "ls-files", "-z", NULL};

	return !is_installed() || git_run(folder, argv, NULL, paths, err);
}

static char *user_file(const char *name)
{
	const char *base = getenv("XDG_CONFIG_HOME");

	if (base != NULL && base[0] != '\0')
		return xasprintf("%s/git/%s", base, name);
	return xasprintf("%s/.config/git/%s", userdirs_home(), name);
}

/* On a Mac whose owner never uses git, /usr/bin/git is a stub that fails and opens a window. */
static bool has_settings(void)
{
	char *usual = path_join(userdirs_home(), ".gitconfig"), *other = user_file("config");
	const bool found = access(usual, F_OK) == 0 || access(other, F_OK) == 0 ||
		access("/etc/gitconfig", F_OK) == 0 || getenv("GIT_CONFIG_GLOBAL") != NULL ||
		getenv("GIT_CONFIG_SYSTEM") != NULL || getenv("GIT_CONFIG_COUNT") != NULL;

	free(usual);
	free(other);
	return found;
}

static bool is_true(const char *value)
{
	return strcasecmp(value, "true") == 0 || strcasecmp(value, "yes") == 0 ||
		strcasecmp(value, "on") == 0 || strtol(value, NULL, 0) != 0;
}

/* Each answer is a key, a newline and a value, and later ones win. */
static bool run_config(
	const char *folder, bool in_repository, struct git_settings *settings, struct error *err)
{
	const char *const argv[] = {"git", "config", "-z", "--path", "--get-regexp",
		"^core\\.(excludesfile|ignorecase|precomposeunicode|repositoryformatversion)$",
		NULL};
	struct buf answers = {0}, paths = {0};
	const char *answer = NULL;
	bool ok = git_run(folder, argv, NULL, &answers, err), repository_read = false;

	for (struct reader all = reader_of(&answers); reader_text(&all, &answer);) {
		const char *value = strchr(answer, '\n');

		if (text_starts_with(answer, "core.ignorecase\n")) {
			settings->ignore_case = is_true(value + 1);
		} else if (text_starts_with(answer, "core.precomposeunicode\n")) {
			settings->precompose = is_true(value + 1);
		} else if (text_starts_with(answer, "core.excludesfile\n")) {
			free(settings->excludes_file);
			settings->excludes_file = xstrdup(value + 1);
		} else {
			repository_read = true;
		}
	}
	/* `git config` silently skips a repository that it distrusts; other commands say why. */
	if (ok && in_repository && !repository_read)
		ok = git_list_tracked(folder, &paths, err);
	buf_free(&answers);
	buf_free(&paths);
	return ok;
}

bool git_read_settings(
	const char *folder, bool in_repository, struct git_settings *settings, struct error *err)
{
	*settings = (struct git_settings){
		.excludes_file = user_file("ignore"), .precompose = platform_decomposes_names()};
	if (!(in_repository || has_settings()) || !is_installed() ||
		run_config(folder, in_repository, settings, err))
		return true;
	free(settings->excludes_file);
	*settings = (struct git_settings){0};
	return false;
}
