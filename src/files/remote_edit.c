/* Editing a remote file by way of a local copy. */
#include "ccsync/files/remote_edit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"
#include "ccsync/sync/trash.h"
#include "ccsync/tree/query.h"
#include "files/async_stat.h"
#include "files/copy/state.h"

/* One file, in the tree of its folder or of its project. */
struct tree_file {
	const char *project; /* or NULL */
	struct location_parts at;
	struct tree *tree;
	struct stamp stamp;
};

static bool open_file(struct tree_file *opened, const struct location *file, struct error *err)
{
	opened->at = opened->project == NULL
		? location_split_at_parent(file->path)
		: (struct location_parts){xstrdup(opened->project),
			  xstrdup(path_below(file->path, opened->project))};
	if (!location_tree(&(struct location){file->remote, opened->at.root}, &opened->tree, err))
		return false;
	opened->tree->follow_all = true;
	return true;
}

static void close_file(struct tree_file *opened)
{
	tree_free(opened->tree);
	location_parts_free(&opened->at);
}

static bool stat_file(const struct location *file, struct stamp *stamp, struct error *err)
{
	struct async_stat query = {0};
	const bool ok = async_stat_wait(
		&query, async_stat_send_for(&query, file, LOCATION_LINKS_FOLLOWED, err), err);

	*stamp = query.found.items[0].stamp;
	async_stat_free(&query);
	if (!ok || stamp->type == STAMP_FILE)
		return ok;
	return location_error(
		file, stamp->type == STAMP_ABSENT ? FAULT_MISSING : FAULT_NOT_FILE, "edit", err);
}

static bool send_file(const struct tree_file *from, const struct tree_file *to,
	const struct remote *receiver, struct hash *hash, struct error *err)
{
	char *trash = to->project != NULL ? trash_new_batch() : NULL;
	struct change change = {.kind = CHANGE_FILE,
		.path = to->at.path,
		.from = from->at.path,
		.expect = to->stamp,
		.expect_hash = *hash,
		.size = from->stamp.size,
		.mode = 0600,
		.trash = trash != NULL};
	struct transfer transfer = {.source = from->tree,
		.target = to->tree,
		.changes = &(struct changes){.items = &change, .count = 1},
		.trash = trash,
		.durable = true};
	const bool ok = copy_transfer(&transfer, receiver, err);

	free(trash);
	if (!ok)
		return false;
	*hash = change.hash;
	return change.fault == FAULT_NONE || transfer_error(&transfer, &change, err);
}

static void remove_copy(const struct remote_edit *edit)
{
	char *folder = path_parent(edit->path);

	(void)unlink(edit->path);
	(void)rmdir(folder);
	free(folder);
}

bool remote_edit_begin(struct remote_edit *edit, const struct location *original, struct error *err)
{
	char *name = xasprintf("drafts/%s", tree_new_run().text);
	char *folder = userdirs_state(name);
	struct tree_file remote = {0}, local = {0};

	*edit = (struct remote_edit){.path = path_join(folder, path_name(original->path))};

	bool ok = stat_file(original, &remote.stamp, err);
	if (ok && remote.stamp.size > REMOTE_EDIT_BYTES_MAX)
		ok = error_set(err, ERROR_FAILED, "copy it here instead",
			"cannot edit %s: it is larger than %s", path_name(original->path),
			text_size(REMOTE_EDIT_BYTES_MAX).text);
	ok = ok && file_make_folders(folder, 0700, err) && open_file(&remote, original, err) &&
		open_file(&local, &(struct location){NULL, edit->path}, err) &&
		send_file(&remote, &local, NULL, &edit->original_hash, err);
	if (!ok) {
		remove_copy(edit);
		remote_edit_free(edit);
	}
	close_file(&local);
	close_file(&remote);
	free(folder);
	free(name);
	return ok;
}

/* The stamp is taken before the hash, so that no change can slip in between the two unseen. */
static bool put_back(const struct remote_edit *edit, const struct tree_file *local,
	struct hash edited, const struct location *original, const char *project, struct error *err)
{
	struct tree_file remote = {.project = project};
	struct hash present = {0};
	bool ok = stat_file(original, &remote.stamp, err) && open_file(&remote, original, err) &&
		tree_hash_file(remote.tree, remote.at.path, &present, err);

	if (ok && !hash_equal(present, edited)) {
		if (!hash_equal(present, edit->original_hash))
			ok = error_set(err, ERROR_CONFLICT, NULL,
				"%s changed on %s while you edited it, and was left alone",
				remote.at.path, remote.tree->host);
		else if ((remote.stamp.mode & 0222) == 0)
			ok = location_error(original, FAULT_DENIED, "write", err);
		else
			ok = send_file(local, &remote, original->remote, &present, err);
	}
	close_file(&remote);
	return ok;
}

bool remote_edit_finish(const struct remote_edit *edit, const struct location *original,
	const char *project, bool *changed, struct error *err)
{
	const struct location copy = {NULL, edit->path};
	struct tree_file local = {0};
	struct hash edited = {0};
	bool ok = stat_file(&copy, &local.stamp, err) && open_file(&local, &copy, err) &&
		tree_hash_file(local.tree, local.at.path, &edited, err);

	*changed = !hash_equal(edited, edit->original_hash);
	ok = ok && (!*changed || put_back(edit, &local, edited, original, project, err));
	close_file(&local);
	if (!ok)
		return error_hint(err, "your version is kept as %s", edit->path);
	remove_copy(edit);
	return true;
}

void remote_edit_free(struct remote_edit *edit)
{
	free(edit->path);
	*edit = (struct remote_edit){0};
}
