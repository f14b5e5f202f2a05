/* A table of the folders that paths lie in. The root is not in it: its links are followed. */
#include "tree/sftp/folders.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "tree/policy.h"
#include "tree/sftp/tree.h"

#define CHECK_LASTS_SECONDS 1.0
#define GUESS_LASTS_SECONDS 60.0

struct sftp_folder {
	struct sftp_job job;
	struct sftp_answer answer;
	char *path;
	enum fault fault; /* FAULT_SKIPPED if nothing is known */
	bool examined;    /* `answer` describes the folder */
	double asked_at;
};

/* The length of the next folder above `path` after the one of length `len`, or 0. */
static size_t next_folder(const char *path, size_t len)
{
	const char *slash = path[0] != '\0' ? strchr(path + len + 1, '/') : NULL;

	return slash != NULL ? (size_t)(slash - path) : 0;
}

static struct sftp_folder *find(const struct sftp_tree *tree, const char *path, size_t len)
{
	size_t index = 0;

	return map_get(&tree->folders.by_path, path, len, &index) ? tree->folders.items[index]
								  : NULL;
}

static void take_answer(struct sftp_job *job)
{
	struct sftp_folder *folder = (struct sftp_folder *)job;
	const enum stamp_type type = sftp_answer_stamp(&folder->answer).type;

	folder->examined = type == STAMP_FOLDER;
	if (folder->answer.status == SFTP_OK)
		folder->fault = type == STAMP_FOLDER ? FAULT_NONE : FAULT_NOT_FOLDER;
	else /* A failure to make it is the better explanation. */
		folder->fault =
			sftp_fault(job->status != SFTP_OK ? job->status : folder->answer.status);
	job->status = SFTP_OK;
}

static struct sftp_folder *find_or_add(struct sftp_tree *tree, const char *path, size_t len)
{
	struct sftp_folder *folder = find(tree, path, len);

	if (folder != NULL)
		return folder;
	folder = xcalloc(1, sizeof(*folder));
	folder->job.step = take_answer;
	folder->path = xstrndup(path, len);
	folder->fault = FAULT_SKIPPED;
	map_put(&tree->folders.by_path, folder->path, len, tree->folders.count);
	*ARRAY_PUSH(&tree->folders) = folder;
	return folder;
}

static void forget(struct sftp_folders *folders, bool guesses_too)
{
	for (size_t i = 0; i < folders->count; i++) {
		folders->items[i]->asked_at = 0;
		folders->items[i]->examined = false;
		if (guesses_too)
			folders->items[i]->fault = FAULT_SKIPPED;
	}
	folders->outdated = false;
}

void sftp_folders_begin(struct sftp_tree *tree)
{
	struct sftp_folders *folders = &tree->folders;
	const double now = clock_elapsed();

	forget(folders, folders->outdated || now - folders->call_start > GUESS_LASTS_SECONDS);
	folders->call_start = now;
}

void sftp_folders_saw(struct sftp_tree *tree, const char *path)
{
	if (path[0] != '\0')
		find_or_add(tree, path, strlen(path))->fault = FAULT_NONE;
}

static void ask(struct sftp_tree *tree, struct sftp_folder *folder)
{
	const bool follow = tree_follows(&tree->tree, folder->path);

	folder->asked_at = clock_elapsed();
	sftp_tree_request(
		tree, &folder->job, &folder->answer, follow ? SFTP_STAT : SFTP_LSTAT, folder->path);
}

void sftp_folders_check(struct sftp_tree *tree, const char *path)
{
	const double now = clock_elapsed();

	for (size_t len = next_folder(path, 0); len != 0; len = next_folder(path, len)) {
		struct sftp_folder *folder = find_or_add(tree, path, len);

		if (folder->job.waiting == 0 &&
			(folder->asked_at == 0 || now - folder->asked_at > CHECK_LASTS_SECONDS))
			ask(tree, folder);
	}
}

enum fault sftp_folders_fault(const struct sftp_tree *tree, const char *path)
{
	for (size_t len = next_folder(path, 0); len != 0; len = next_folder(path, len)) {
		const struct sftp_folder *folder = find(tree, path, len);

		if (folder == NULL || folder->fault != FAULT_NONE)
			return folder != NULL ? folder->fault : FAULT_SKIPPED;
	}
	return FAULT_NONE;
}

bool sftp_folders_give_group(const struct sftp_tree *tree, const char *path, uint32_t gid)
{
	const struct sftp_folder *folder = find(tree, path, path_parent_len(path));

	return folder != NULL && folder->examined && folder->answer.attrs.gid == gid &&
		(folder->answer.attrs.mode & S_ISGID) != 0;
}

/* The new request also keeps an older one, which is still on its way, from being taken in. */
static void note_made(struct sftp_tree *tree, struct sftp_folder *folder)
{
	folder->fault = FAULT_NONE;
	folder->examined = false;
	ask(tree, folder);
}

void sftp_folders_made(struct sftp_tree *tree, const char *path)
{
	note_made(tree, find_or_add(tree, path, strlen(path)));
}

void sftp_folders_make(struct sftp_tree *tree, const char *path, const char *private)
{
	for (size_t len = next_folder(path, 0); len != 0; len = next_folder(path, len)) {
		struct sftp_folder *folder = find_or_add(tree, path, len);

		if (folder->fault == FAULT_NONE)
			continue;
		if (folder->fault != FAULT_MISSING)
			return;

		char *whole = sftp_tree_path(tree, folder->path);
		const bool is_private = path_below(folder->path, private) != NULL;
		const bool is_trash = !is_private && len == path_parent_len(private);
		sftp_request_set(sftp_requester(tree->sftp, &folder->job, NULL), SFTP_MKDIR, whole,
			sftp_attrs_mode(is_private ? POLICY_TRASH_BATCH_MODE
					: is_trash ? POLICY_TRASH_MODE
						   : 0777));
		free(whole);
		note_made(tree, folder);
	}
}

void sftp_folders_changed(struct sftp_tree *tree, const char *path)
{
	if (find(tree, path, strlen(path)) != NULL)
		tree->folders.outdated = true;
}

void sftp_folders_update(struct sftp_tree *tree)
{
	if (tree->folders.outdated)
		forget(&tree->folders, true);
}

void sftp_folders_free(struct sftp_tree *tree)
{
	for (size_t i = 0; i < tree->folders.count; i++) {
		sftp_client_wait(tree->sftp, &tree->folders.items[i]->job);
		free(tree->folders.items[i]->path);
		free(tree->folders.items[i]);
	}
	free(tree->folders.items);
	map_free(&tree->folders.by_path);
}
