/* Removing, moving and copying, making folders and links, and setting attributes. */
#include "tree/local/edit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "tree/local/hard_link.h"
#include "tree/local/incoming.h"
#include "tree/local/trash.h"
#include "tree/policy.h"

static enum fault fault_of(int result)
{
	return result == 0 ? FAULT_NONE : fault_from_errno(errno);
}

static enum fault remove_file(const struct local_install_context *context, struct change *change,
	const struct at_path *at)
{
	struct stamp found;
	const enum fault fault = local_install_check(at, &change->expect, &found);

	if (found.type == STAMP_ABSENT && fault == FAULT_STALE)
		return FAULT_NONE;
	if (found.type == STAMP_ABSENT || fault != FAULT_NONE)
		return fault;
	if (change->trash)
		return local_trash_move(
			context->root, context->apply->trash, change->path, at, &found);
	if (found.type == STAMP_FOLDER)
		return FAULT_NOT_FILE;
	return fault_of(unlinkat(at->folder, at->name, 0));
}

static enum fault remove_folder(const struct at_path *at)
{
	if (unlinkat(at->folder, at->name, AT_REMOVEDIR) == 0 || errno == ENOENT)
		return FAULT_NONE;
	return errno == EEXIST ? FAULT_NOT_EMPTY : fault_from_errno(errno);
}

static void take_group(const struct local_install_context *context, const struct at_path *at)
{
	if (context->setgid)
		(void)fchownat(
			at->folder, at->name, (uid_t)-1, context->group, AT_SYMLINK_NOFOLLOW);
}

static enum fault make_folder(const struct local_install_context *context, struct change *change,
	const struct at_path *at)
{
	const bool made = mkdirat(at->folder, at->name, policy_mkdir_mode(change)) == 0;
	struct stat st;

	if ((!made && errno != EEXIST) ||
		fstatat(at->folder, at->name, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return fault_from_errno(errno);
	if (!S_ISDIR(st.st_mode))
		return FAULT_STALE;
	if (!made)
		return FAULT_NONE;

	const mode_t wanted = policy_new_folder_mode(change, st.st_mode, context->setgid);
	if (st.st_gid != context->group)
		take_group(context, at);
	if (wanted != (st.st_mode & 07777))
		(void)fchmodat(at->folder, at->name, wanted, 0);
	return FAULT_NONE;
}

static enum fault copy_file(const struct local_install_context *context, struct change *change)
{
	struct local_incoming *file = local_incoming_open(context, change);
	const struct stamp source = {.mtime_ns = change->mtime_ns};

	if (change_copies_from_outside(change))
		return local_incoming_copy(file);
	(void)local_incoming_write(file, &(struct op){.kind = OP_COPY, .length = change->size});
	return local_incoming_finish(file,
		&(struct op){.kind = OP_END,
			.length = change->size,
			.hash = change->hash,
			.stamp = source});
}

/* Gives a file that was moved, and had the stamp `was`, the mode and time of a new arrival. */
static void set_moved_attributes(const struct local_install_context *context,
	const struct change *change, const struct at_path *at, const struct stamp *was)
{
	const mode_t mode = policy_existing_mode(change, was, context->umask);
	struct stamp fresh;

	if (mode != was->mode)
		(void)fchmodat(at->folder, at->name, mode, 0);
	if (change->time_rule == CHANGE_TIME_ARRIVAL &&
		utimensat(at->folder, at->name, NULL, AT_SYMLINK_NOFOLLOW) == 0 &&
		at_path_stamp(at, &fresh) == FAULT_NONE)
		(void)local_install_date(change, at, &fresh);
}

static enum fault move(const struct local_install_context *context, struct change *change,
	const struct at_path *to)
{
	struct at_path from;
	struct stamp was = {0};
	enum fault fault = at_path_open(context->root, change->from, false, &from);

	if (fault == FAULT_NONE)
		fault = local_install_check(&from, &change->from_expect, &was);
	if (fault == FAULT_NONE)
		fault = local_install_rename(context, change, &from, to);
	if (fault == FAULT_NONE && was.type == STAMP_FILE)
		set_moved_attributes(context, change, to, &was);
	at_path_close(&from);
	return fault;
}

static enum fault make_link(const struct local_install_context *context, struct change *change,
	const struct at_path *at)
{
	char *name = tree_temporary_name(at->name, context->apply->run);
	const struct at_path temporary = {.folder = at->folder, .name = name};
	enum fault fault = fault_of(symlinkat(change->from, at->folder, name));

	if (fault == FAULT_NONE) {
		take_group(context, &temporary);
		fault = local_install_rename(context, change, &temporary, at);
	}
	if (fault != FAULT_NONE)
		(void)unlinkat(at->folder, name, 0);
	free(name);
	return fault;
}

static enum fault set_attributes(const struct local_install_context *context, struct change *change,
	const struct at_path *at)
{
	struct stamp found;
	enum fault fault = local_install_check(at, &change->expect, &found);

	if (fault == FAULT_NONE && found.type == STAMP_ABSENT)
		return FAULT_MISSING;
	if (fault == FAULT_NONE && change->set_group)
		fault = fault_of(fchownat(
			at->folder, at->name, (uid_t)-1, change->gid, AT_SYMLINK_NOFOLLOW));
	if (found.type == STAMP_LINK)
		return fault;
	if (fault == FAULT_NONE && change_sets_mode(change))
		fault = fault_of(fchmodat(at->folder, at->name,
			policy_existing_mode(change, &found, context->umask), 0));
	if (fault == FAULT_NONE && change->time_rule == CHANGE_TIME_SOURCE)
		fault = local_install_times(change, at, change->mtime_ns);
	return fault;
}

static enum fault edit_at(const struct local_install_context *context, struct change *change,
	const struct at_path *at)
{
	switch (change->kind) {
	case CHANGE_REMOVE:
		return remove_file(context, change, at);
	case CHANGE_CLEAR:
	case CHANGE_RMDIR:
		return remove_folder(at);
	case CHANGE_MKDIR:
		return make_folder(context, change, at);
	case CHANGE_MOVE:
		return move(context, change, at);
	case CHANGE_LINK:
		return make_link(context, change, at);
	default:
		return set_attributes(context, change, at);
	}
}

enum fault local_edit_apply(const struct local_install_context *context, struct change *change)
{
	const enum change_kind kind = change->kind;
	const bool removes = kind == CHANGE_REMOVE || kind == CHANGE_CLEAR || kind == CHANGE_RMDIR;
	struct at_path at;

	if (kind == CHANGE_COPY)
		return copy_file(context, change);
	if (kind == CHANGE_HARD_LINK)
		return local_hard_link_file(context->root, change);
	if (kind == CHANGE_LINK_FILES)
		return local_hard_link_files(context->root, change);

	enum fault fault = at_path_open(
		context->root, change->path, kind == CHANGE_MKDIR || kind == CHANGE_ATTRS, &at);
	change->result = (struct stamp){0};
	if (fault == FAULT_NONE)
		fault = edit_at(context, change, &at);
	else if (fault == FAULT_MISSING && removes)
		fault = FAULT_NONE;
	if (fault == FAULT_NONE && !removes)
		fault = at_path_stamp(&at, &change->result);
	at_path_close(&at);
	return fault;
}
