/* The modes and times that changes call for. */
#include "tree/sftp/apply/attributes.h"

#include "ccsync/os/clock.h"
#include "tree/policy.h"
#include "tree/sftp/clock.h"

uint32_t sftp_attributes_initial_mode(const struct change *change, const struct stamp *old)
{
	if (change->mode_rule == CHANGE_MODE_KEEP && old->type == STAMP_FILE)
		return old->mode & 0600;
	return change->mode & 0777;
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

static uint32_t file_mode(const struct sftp *sftp, const struct sftp_attributes_file *file)
{
	const struct change *change = file->change;
	const bool resumed = change->kind == CHANGE_FILE && change->resume > 0;

	if (change->kind == CHANGE_MOVE)
		return existing_mode(sftp, change, file->now);
	/* The server applied its umask, which need not be known here, when it made the file. */
	if (!resumed && policy_file_mode_is_masked(change, &file->found))
		return file->now->mode;
	return policy_file_mode(change, &file->found, (mode_t)sftp->facts.umask);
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
