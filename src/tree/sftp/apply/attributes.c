/* The modes and times that changes call for. */
#include "tree/sftp/apply/attributes.h"

#include "ccsync/os/clock.h"
#include "tree/policy.h"
#include "tree/sftp/clock.h"

static bool only_group_reads(mode_t mode)
{
	return (mode & (S_IRGRP | S_IROTH)) == S_IRGRP;
}

bool sftp_attributes_need_umask(const struct change *change)
{
	const struct stamp *old = &change->expect;
	const bool writes = change->kind == CHANGE_FILE || change->kind == CHANGE_COPY;

	if (change->mode_rule == CHANGE_MODE_EXACT)
		return false;
	if (!writes)
		return (change->kind == CHANGE_ATTRS || change->kind == CHANGE_MOVE) &&
			change_sets_mode(change);
	return change->resume > 0 || old->type == STAMP_UNKNOWN ||
		(old->type == STAMP_FILE &&
			(change_sets_mode(change) || only_group_reads(old->mode)));
}

static void set_times(struct sftp_attrs *attrs, int64_t atime, int64_t mtime)
{
	attrs->fields |= SFTP_HAS_TIMES;
	attrs->atime = (uint32_t)MIN_OF(MAX_OF(atime, 0), UINT32_MAX);
	attrs->mtime = (uint32_t)MIN_OF(MAX_OF(mtime, 0), UINT32_MAX);
}

static void set_mode(struct sftp_attrs *attrs, uint32_t mode, const struct sftp_attrs *now)
{
	if ((mode & 07777) == (now->mode & 07777))
		return;
	attrs->fields |= SFTP_HAS_MODE;
	attrs->mode = mode & 07777;
}

/*
 * A file is dated back so that its stamp is not racy, unless something may just have been built
 * from its predecessor. A move writes nothing, so its true time can only be bounded from above.
 */
static int64_t arrival_time(const struct sftp *sftp, const struct sftp_attributes_file *file)
{
	const int64_t now = sftp_clock_now(sftp);
	int64_t time = now - SFTP_CLOCK_TICK_SECONDS;

	if (file->predecessor.type != STAMP_ABSENT &&
		file->now->size <= SFTP_CLOCK_REREAD_BYTES_MAX)
		time = file->change->kind == CHANGE_MOVE ? now + 2 : now;
	return policy_arrival_second(
		&file->predecessor, file->now->size, time, now + SFTP_CLOCK_AHEAD_SECONDS);
}

static void set_source_times(
	struct sftp_attrs *attrs, const struct sftp *sftp, int64_t atime, int64_t mtime_ns)
{
	set_times(attrs, atime != 0 ? atime : sftp_clock_now(sftp), mtime_ns / NS_PER_SECOND);
}

static uint32_t existing_mode(
	const struct sftp *sftp, const struct change *change, const struct sftp_attrs *now)
{
	const struct stamp stamp = sftp_stamp(now);

	return policy_existing_mode(change, &stamp, (mode_t)sftp->facts.umask);
}

/*
 * SFTP shows no ACL, but one that lets a single user read a private file shows as the group's right
 * to read. That right is taken at face value only if the source or the umask accounts for it.
 */
static bool may_have_acl(const struct change *change, const struct stamp *old, mode_t mask)
{
	const mode_t source = change->mode_rule == CHANGE_MODE_KEEP
		? change->mode ^ change->mode_changed
		: change->mode;

	return change->mode_rule != CHANGE_MODE_EXACT && only_group_reads(old->mode) &&
		!only_group_reads(source & ~mask) && !only_group_reads(0777 & ~mask);
}

static uint32_t file_mode(const struct sftp *sftp, const struct sftp_attributes_file *file)
{
	struct change *change = file->change;
	const bool resumed = change->kind == CHANGE_FILE && change->resume > 0;
	const mode_t mask = (mode_t)sftp->facts.umask,
		     wanted = policy_file_mode(change, &file->found, mask);

	if (change->kind == CHANGE_MOVE)
		return existing_mode(sftp, change, file->now);
	/* The server applied its umask, which need not be known here, when it made a new file. */
	if (file->found.type != STAMP_FILE)
		return resumed || change->mode_rule == CHANGE_MODE_EXACT
			? wanted
			: file->now->mode & change->mode & 0777;

	const mode_t mode = file->has_other_group || may_have_acl(change, &file->found, mask)
		? policy_mode_for_other_group(wanted)
		: wanted;
	change->narrowed = mode != wanted;
	return mode;
}

struct sftp_attrs sftp_attributes_for_file(
	const struct sftp *sftp, const struct sftp_attributes_file *file)
{
	const struct change *change = file->change;
	struct sftp_attrs attrs = {0};

	set_mode(&attrs, file_mode(sftp, file), file->now);
	if (change->time_rule == CHANGE_TIME_ARRIVAL) {
		const int64_t time = arrival_time(sftp, file);

		/* Left alone, it keeps its fraction of a second. */
		if (time != file->now->mtime)
			set_times(&attrs, time, time);
	} else if (change->kind != CHANGE_MOVE) {
		set_source_times(&attrs, sftp, change->atime, file->mtime_ns);
	}
	return attrs;
}

struct sftp_attrs sftp_attributes_for_new_folder(
	const struct change *change, const struct sftp_attrs *now, bool root_is_setgid)
{
	struct sftp_attrs attrs = {0};

	set_mode(&attrs, policy_new_folder_mode(change, (mode_t)now->mode, root_is_setgid), now);
	return attrs;
}

struct sftp_attrs sftp_attributes_for_existing(
	const struct sftp *sftp, const struct change *change, const struct sftp_attrs *now)
{
	struct sftp_attrs attrs = {0};

	set_mode(&attrs, existing_mode(sftp, change, now), now);
	if (change->time_rule == CHANGE_TIME_SOURCE)
		set_source_times(&attrs, sftp, change->atime, change->mtime_ns);
	return attrs;
}
