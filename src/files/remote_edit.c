/* Editing a remote file by way of a local copy. */
#include "ccsync/files/remote_edit.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/files/async_stat.h"
#include "ccsync/files/copy/state.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"

/* One file, in the tree of its folder. */
struct held {
	struct rooted at;
	struct tree *tree;
	struct stamp stamp;
};

static bool hold(struct held *held, const struct location *file, struct error *err)
{
	held->at = rooted_at_parent(file->path);
	if (!location_tree(&(struct location){file->remote, held->at.root}, &held->tree, err))
		return false;
	held->tree->follow_all = true;
	return true;
}

static void release(struct held *held)
{
	tree_free(held->tree);
	rooted_free(&held->at);
}

static bool stat_file(const struct location *file, struct stamp *stamp, struct error *err)
{
	struct async_stat glance = {0};
	const bool ok = async_stat_wait(
		&glance, async_stat_send_for(&glance, file, LINKS_FOLLOWED, err), err);

	*stamp = glance.found.items[0].stamp;
	async_stat_free(&glance);
	if (!ok || stamp->type == ENTRY_FILE)
		return ok;
	return location_error(
		file, stamp->type == ENTRY_ABSENT ? FAULT_MISSING : FAULT_NOT_FILE, "edit", err);
}

static bool hash_file(const struct held *held, struct hash *hash, struct error *err)
{
	struct description file = {.path = held->at.path, .length = WHOLE_FILE};

	if (!tree_describe(held->tree, &file, 1, err))
		return false;
	*hash = file.hash;
	return file.fault == FAULT_NONE ||
		tree_error(held->tree, file.fault, "read", file.path, err);
}

static bool send_file(const struct held *from, const struct held *to, const struct remote *receiver,
	struct hash *hash, struct error *err)
{
	struct change change = {.kind = CHANGE_FILE,
		.path = to->at.path,
		.from = from->at.path,
		.expect = to->stamp,
		.expect_hash = *hash,
		.size = from->stamp.size,
		.mode = 0600};
	struct transfer transfer = {.source = from->tree,
		.target = to->tree,
		.changes = &(struct changes){&change, 1, 1},
		.durable = true};

	if (!copy_transfer(&transfer, receiver, err))
		return false;
	*hash = change.hash;
	return change.fault == FAULT_NONE || transfer_error(&transfer, &change, err);
}

static void remove_copy(const struct remote_edit *draft)
{
	char *folder = path_parent(draft->path);

	(void)unlink(draft->path);
	(void)rmdir(folder);
	free(folder);
}

bool remote_edit_take(struct remote_edit *draft, const struct location *original, struct error *err)
{
	char *name = xasprintf("drafts/%s", tree_new_run().text);
	char *folder = userdirs_state(name);
	struct held theirs = {0}, ours = {0};

	*draft = (struct remote_edit){path_join(folder, path_name(original->path))};

	bool ok = stat_file(original, &theirs.stamp, err);
	if (ok && theirs.stamp.size > DRAFT_BYTES_MAX)
		ok = error_set(err, ERROR_FAILED, "copy it here instead",
			"cannot edit %s: it is larger than %s", path_name(original->path),
			text_size(DRAFT_BYTES_MAX).text);
	ok = ok && file_make_folders(folder, 0700, err) && hold(&theirs, original, err) &&
		hold(&ours, &(struct location){NULL, draft->path}, err) &&
		send_file(&theirs, &ours, NULL, &draft->taken, err);
	if (!ok) {
		remove_copy(draft);
		remote_edit_free(draft);
	}
	release(&ours);
	release(&theirs);
	free(folder);
	free(name);
	return ok;
}

/* The stamp is taken before the hash, so that no change can slip in between the two unseen. */
static bool put_back(const struct remote_edit *draft, const struct held *ours, struct hash edited,
	const struct location *original, struct error *err)
{
	struct held theirs = {0};
	struct hash present = {0};
	bool ok = stat_file(original, &theirs.stamp, err) && hold(&theirs, original, err) &&
		hash_file(&theirs, &present, err);

	if (ok && !hash_equal(present, edited)) {
		if (!hash_equal(present, draft->taken))
			ok = error_set(err, ERROR_CONFLICT, NULL,
				"%s changed on %s while you edited it, and was left alone",
				theirs.at.path, theirs.tree->host);
		else if ((theirs.stamp.mode & 0222) == 0)
			ok = location_error(original, FAULT_DENIED, "write", err);
		else
			ok = send_file(ours, &theirs, original->remote, &present, err);
	}
	release(&theirs);
	return ok;
}

bool remote_edit_return(const struct remote_edit *draft, const struct location *original,
	bool *changed, struct error *err)
{
	const struct location copy = {NULL, draft->path};
	struct held ours = {0};
	struct hash edited = {0};
	bool ok = stat_file(&copy, &ours.stamp, err) && hold(&ours, &copy, err) &&
		hash_file(&ours, &edited, err);

	*changed = !hash_equal(edited, draft->taken);
	ok = ok && (!*changed || put_back(draft, &ours, edited, original, err));
	release(&ours);
	if (!ok)
		return error_hint(err, "your version is kept as %s", draft->path);
	remove_copy(draft);
	return true;
}

void remote_edit_free(struct remote_edit *draft)
{
	free(draft->path);
	*draft = (struct remote_edit){0};
}
