/* Finds a repository without git's help, and asks for the tracked paths only when needed. */
#include "select/repository.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "select/git.h"

/* ---- Finding one ---- */

static bool exists_in(const char *folder, const char *name)
{
	char *path = path_join(folder, name);
	struct stat st;
	const bool found = lstat(path, &st) == 0;

	free(path);
	return found;
}

/* The path that the file `name` holds after `label`, or NULL. */
static char *read_pointer(const char *folder, const char *name, const char *label)
{
	char *file = path_join(folder, name), *path = NULL;
	struct buf text = {0};
	struct error unused;

	if (file_read(&text, file, PATH_BYTES_MAX, NULL, &unused) &&
		text_starts_with(buf_string(&text), label))
		path = path_from(folder, text_trim(buf_string(&text) + strlen(label)));
	buf_free(&text);
	free(file);
	return path;
}

/* In a submodule or a linked work tree, .git is a file that leads to it. */
static char *find_git_folder(const char *top)
{
	char *folder = read_pointer(top, ".git", "gitdir: ");

	if (folder == NULL)
		folder = path_join(top, ".git");
	if (exists_in(folder, "HEAD"))
		return folder;
	free(folder);
	return NULL;
}

bool repository_is_at(const char *folder)
{
	char *git_folder = find_git_folder(folder);
	const bool found = git_folder != NULL;

	free(git_folder);
	return found;
}

char *repository_top(const char *folder)
{
	char *at = xstrdup(folder);
	struct stat first, st;

	/* Like git, stay on one file system. */
	for (bool go = stat(at, &first) == 0; go;) {
		if (repository_is_at(at))
			return at;
		go = path_to_parent(at) && stat(at, &st) == 0 && st.st_dev == first.st_dev;
	}
	free(at);
	return NULL;
}

/* ---- Tracked paths ---- */

static int compare_folded(const void *a, const void *b)
{
	return strcasecmp(*(const char *const *)a, *(const char *const *)b);
}

static void list_tracked(struct repository *repository)
{
	const char *path = NULL;
	struct error err;

	if (!git_list_tracked(repository->folder, &repository->listing, &err)) {
		repository->failure = xmalloc(sizeof(err));
		*repository->failure = err;
		return;
	}
	for (struct reader paths = reader_of(&repository->listing); reader_text(&paths, &path);)
		*ARRAY_PUSH(&repository->tracked) = path;
	if (repository->ignore_case)
		array_sort((void *)repository->tracked.items, repository->tracked.count,
			sizeof(path), compare_folded);
}

void repository_prepare(struct repository *repository)
{
	pthread_mutex_lock(&repository->lock);
	if (!repository->asked && repository->git_folder != NULL)
		list_tracked(repository);
	repository->asked = true;
	pthread_mutex_unlock(&repository->lock);
}

/* Compares the first `len` bytes of a tracked path. */
static int compare_start(
	const struct repository *repository, size_t index, const char *key, size_t len)
{
	const char *path = repository->tracked.items[index];

	return repository->ignore_case ? strncasecmp(path, key, len) : strncmp(path, key, len);
}

/* The number of tracked paths for which compare_start is less than `limit`. */
static size_t count_before(
	const struct repository *repository, const char *key, size_t len, int limit)
{
	size_t low = 0, high = repository->tracked.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (compare_start(repository, middle, key, len) < limit)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool repository_tracks(struct repository *repository, const char *path)
{
	repository_prepare(repository);

	const size_t len = strlen(path) + 1, index = count_before(repository, path, len, 0);
	return index < repository->tracked.count &&
		compare_start(repository, index, path, len) == 0;
}

struct repository_paths repository_tracked_below(struct repository *repository, const char *folder)
{
	repository_prepare(repository);

	char *key = xasprintf("%s/", folder);
	const size_t first = count_before(repository, key, strlen(key), 0);
	const size_t end = count_before(repository, key, strlen(key), 1);

	free(key);
	return (struct repository_paths){
		.items = end > first ? repository->tracked.items + first : NULL,
		.count = end - first};
}

/* ---- Opening ---- */

static bool read_local_rules(struct repository *repository, struct error *err)
{
	char *shared = read_pointer(repository->git_folder, "commondir", "");
	char *path = path_join(shared != NULL ? shared : repository->git_folder, "info/exclude");

	free(shared);
	strlist_take(&repository->sources, path_join(repository->git_folder, "index"));
	strlist_take(&repository->sources, path);
	return rules_read(
		&repository->local, path, ".git/info/exclude", repository->ignore_case, err);
}

static bool read_global_rules(
	struct repository *repository, const char *top, const char *setting, struct error *err)
{
	char *path = path_from(top != NULL ? top : repository->folder, setting);

	strlist_take(&repository->sources, path);
	return rules_read(&repository->global, path, "git's global ignore file",
		repository->ignore_case, err);
}

bool repository_open(
	struct repository **repository, const char *folder, const char *top, struct error *err)
{
	struct repository *opened = xcalloc(1, sizeof(*opened));
	struct git_settings settings = {0};

	*repository = opened;
	pthread_mutex_init(&opened->lock, NULL);
	opened->folder = xstrdup(folder);
	opened->git_folder = top != NULL ? find_git_folder(top) : NULL;
	if (!git_read_settings(folder, opened->git_folder != NULL, &settings, err))
		return false;
	opened->ignore_case = settings.ignore_case;
	opened->precompose = settings.precompose;

	const bool ok = read_global_rules(opened, top, settings.excludes_file, err) &&
		(opened->git_folder == NULL || read_local_rules(opened, err));
	free(settings.excludes_file);
	return ok;
}

void repository_free(struct repository *repository)
{
	if (repository == NULL)
		return;
	pthread_mutex_destroy(&repository->lock);
	rules_free(&repository->local);
	rules_free(&repository->global);
	strlist_free(&repository->sources);
	buf_free(&repository->listing);
	free((void *)repository->tracked.items);
	free(repository->failure);
	free(repository->git_folder);
	free(repository->folder);
	free(repository);
}
