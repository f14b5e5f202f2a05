/* The changes that need no content from the feed. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/local/applier.h"

static enum fault outcome_of(int result)
{
	return result == 0 ? FAULT_NONE : fault_from_errno(errno);
}

static enum fault remove_file(
	struct applier *applier, struct change *change, const struct spot *spot)
{
	struct stamp found;
	const enum fault fault = install_check(spot, &change->expect, &found);

	if (found.type == ENTRY_ABSENT && fault == FAULT_STALE)
		return FAULT_NONE;
	if (found.type == ENTRY_ABSENT || fault != FAULT_NONE)
		return fault;
	if (change->trash)
		return discard_move(applier, change->path, spot, &found);
	if (found.type == ENTRY_FOLDER)
		return FAULT_NOT_FILE;
	return outcome_of(unlinkat(spot->folder, spot->name, 0));
}

static enum fault remove_folder(const struct spot *spot)
{
	if (unlinkat(spot->folder, spot->name, AT_REMOVEDIR) == 0 || errno == ENOENT)
		return FAULT_NONE;
	return errno == EEXIST ? FAULT_NOT_EMPTY : fault_from_errno(errno);
}

static void take_group(const struct applier *applier, const struct spot *spot)
{
	if (applier->setgid)
		(void)fchownat(
			spot->folder, spot->name, (uid_t)-1, applier->group, AT_SYMLINK_NOFOLLOW);
}

static enum fault make_folder(
	struct applier *applier, struct change *change, const struct spot *spot)
{
	/* The owner must be able to fill it. */
	const mode_t mode = (change->mode & 0777) | S_IRWXU;
	const bool made = mkdirat(spot->folder, spot->name, mode) == 0;
	struct stat st;

	if ((!made && errno != EEXIST) ||
		fstatat(spot->folder, spot->name, &st, AT_SYMLINK_NOFOLLOW) != 0)
		return fault_from_errno(errno);
	if (!S_ISDIR(st.st_mode))
		return FAULT_STALE;
	if (!made)
		return FAULT_NONE;

	mode_t wanted =
		change->mode_rule == MODE_EXACT ? change->mode | S_IRWXU : st.st_mode & 07777;
	wanted |= applier->setgid ? S_ISGID : st.st_mode & S_ISGID;
	if (st.st_gid != applier->group)
		take_group(applier, spot);
	if (wanted != (st.st_mode & 07777))
		(void)fchmodat(spot->folder, spot->name, wanted, 0);
	return FAULT_NONE;
}

static enum fault copy_file(struct applier *applier, struct change *change)
{
	struct incoming *file = incoming_open(applier, change);
	const struct stamp source = {.mtime_ns = change->mtime_ns};

	(void)incoming_write(file, &(struct op){OP_COPY, .length = change->size});
	return incoming_finish(file,
		&(struct op){
			OP_END, .length = change->size, .hash = change->hash, .stamp = source});
}

/* Gives a file that was moved, and had the stamp `was`, the mode and time of a new arrival. */
static void dress(struct applier *applier, const struct change *change, const struct spot *spot,
	const struct stamp *was)
{
	struct stamp fresh;

	if (change->mode_rule != MODE_KEEP && install_mode(applier, change) != was->mode)
		(void)fchmodat(spot->folder, spot->name, install_mode(applier, change), 0);
	if (change->time_rule == TIME_ARRIVAL &&
		utimensat(spot->folder, spot->name, NULL, AT_SYMLINK_NOFOLLOW) == 0 &&
		spot_stamp(spot, &fresh) == FAULT_NONE)
		(void)install_date(change, spot, &fresh);
}

static enum fault move(struct applier *applier, struct change *change, const struct spot *to)
{
	struct spot from;
	struct stamp was = {0};
	enum fault fault = spot_open(applier->local, change->from, false, &from);

	if (fault == FAULT_NONE)
		fault = install_check(&from, &change->from_expect, &was);
	if (fault == FAULT_NONE)
		fault = install_rename(applier, change, &from, to);
	if (fault == FAULT_NONE && was.type == ENTRY_FILE)
		dress(applier, change, to, &was);
	spot_close(&from);
	return fault;
}

static enum fault make_link(struct applier *applier, struct change *change, const struct spot *spot)
{
	char *name = tree_temporary_name(spot->name, applier->apply->run);
	const struct spot temporary = {spot->folder, name};
	enum fault fault = outcome_of(symlinkat(change->from, spot->folder, name));

	if (fault == FAULT_NONE) {
		take_group(applier, &temporary);
		fault = install_rename(applier, change, &temporary, spot);
	}
	if (fault != FAULT_NONE)
		(void)unlinkat(spot->folder, name, 0);
	free(name);
	return fault;
}

static enum fault set_attributes(
	struct applier *applier, struct change *change, const struct spot *spot)
{
	struct stamp found;
	enum fault fault = install_check(spot, &change->expect, &found);

	if (fault == FAULT_NONE && found.type == ENTRY_ABSENT)
		return FAULT_MISSING;
	if (fault == FAULT_NONE && change->set_group)
		fault = outcome_of(fchownat(
			spot->folder, spot->name, (uid_t)-1, change->gid, AT_SYMLINK_NOFOLLOW));
	if (found.type == ENTRY_LINK)
		return fault;
	if (fault == FAULT_NONE && change->mode_rule != MODE_KEEP) {
		const mode_t kept = found.type == ENTRY_FOLDER ? found.mode & S_ISGID : 0;

		fault = outcome_of(fchmodat(
			spot->folder, spot->name, install_mode(applier, change) | kept, 0));
	}
	if (fault == FAULT_NONE && change->time_rule == TIME_SOURCE)
		fault = install_times(change, spot, change->mtime_ns);
	return fault;
}

static enum fault edit_at(struct applier *applier, struct change *change, const struct spot *spot)
{
	switch (change->kind) {
	case CHANGE_REMOVE:
		return remove_file(applier, change, spot);
	case CHANGE_CLEAR:
	case CHANGE_RMDIR:
		return remove_folder(spot);
	case CHANGE_MKDIR:
		return make_folder(applier, change, spot);
	case CHANGE_MOVE:
		return move(applier, change, spot);
	case CHANGE_LINK:
		return make_link(applier, change, spot);
	default:
		return set_attributes(applier, change, spot);
	}
}

enum fault edit_apply(struct applier *applier, struct change *change)
{
	const enum change_kind kind = change->kind;
	const bool removes = kind == CHANGE_REMOVE || kind == CHANGE_CLEAR || kind == CHANGE_RMDIR;
	struct spot spot;

	if (kind == CHANGE_COPY)
		return copy_file(applier, change);

	enum fault fault = spot_open(
		applier->local, change->path, kind == CHANGE_MKDIR || kind == CHANGE_ATTRS, &spot);
	change->result = (struct stamp){0};
	if (fault == FAULT_NONE)
		fault = edit_at(applier, change, &spot);
	else if (fault == FAULT_MISSING && removes)
		fault = FAULT_NONE;
	if (fault == FAULT_NONE && !removes)
		fault = spot_stamp(&spot, &change->result);
	spot_close(&spot);
	return fault;
}
