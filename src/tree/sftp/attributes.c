/* The modes, times and group that changes call for. */
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/sftp/probe.h"
#include "ccsync/tree/sftp/task.h"

uint32_t sftp_initial_mode(const struct change *change, const struct stamp *old)
{
	if (change->mode_rule == MODE_KEEP && old->type == ENTRY_FILE)
		return old->mode & 0600;
	return change->mode & 0777;
}

void sftp_note_vacated(struct sftp_run *run, const char *path, const struct stamp *stamp)
{
	if (stamp->type != ENTRY_FILE)
		return;
	map_put(&run->vacated_index, path, strlen(path), run->vacated.count);
	ARRAY_PUSH(&run->vacated)->stamp = *stamp;
}

static struct stamp predecessor(const struct sftp_task *task)
{
	const char *path = task->change->path;
	const struct stamp found = sftp_task_found(task);
	size_t index = 0;

	if (found.type == ENTRY_ABSENT &&
		map_get(&task->run->vacated_index, path, strlen(path), &index))
		return task->run->vacated.items[index].stamp;
	return found;
}

/*
 * A file is dated back so that its stamp is not racy, unless something may just have been built
 * from its predecessor. A move writes nothing, so its true time can only be bounded from above.
 */
static int64_t arrival_time(const struct sftp_task *task, uint64_t size)
{
	const struct stamp old = predecessor(task);
	const int64_t now = sftp_clock_now(task->run->sftp), before = old.mtime_ns / NS_PER_SECOND;
	int64_t time = now - SFTP_TICK_SECONDS;

	if (old.type != ENTRY_ABSENT && size <= SFTP_REREAD_BYTES_MAX)
		time = task->change->kind == CHANGE_MOVE ? now + 2 : now;
	/* Python's bytecode cache knows a source by its size and its mtime's second. */
	if (old.type == ENTRY_FILE && old.size == size && time <= before &&
		before < now + SFTP_AHEAD_SECONDS)
		time = before + 1;
	return time;
}

static void set_times(struct sftp_attrs *attrs, int64_t atime, int64_t mtime)
{
	attrs->fields |= SFTP_HAS_TIMES;
	attrs->atime = (uint32_t)MIN_OF(MAX_OF(atime, 0), UINT32_MAX);
	attrs->mtime = (uint32_t)MIN_OF(MAX_OF(mtime, 0), UINT32_MAX);
}

static void set_source_times(const struct sftp_task *task, struct sftp_attrs *attrs)
{
	const int64_t atime = task->change->atime;

	set_times(attrs, atime != 0 ? atime : sftp_clock_now(task->run->sftp),
		task->mtime_ns / NS_PER_SECOND);
}

static void set_mode(struct sftp_attrs *attrs, uint32_t mode, const struct sftp_attrs *now)
{
	if ((mode & 07777) == (now->mode & 07777))
		return;
	attrs->fields |= SFTP_HAS_MODE;
	attrs->mode = mode & 07777;
}

static uint32_t masked_mode(const struct sftp_task *task)
{
	return task->change->mode & 0777 & ~task->run->sftp->facts.umask;
}

static uint32_t final_mode(const struct sftp_task *task, const struct sftp_attrs *now)
{
	const struct change *change = task->change;
	const struct stamp found = sftp_task_found(task);

	if (change->mode_rule == MODE_EXACT)
		return change->mode;
	if (change->kind == CHANGE_MOVE)
		return change->mode_rule == MODE_KEEP ? now->mode : masked_mode(task);
	if (change->mode_rule == MODE_KEEP && found.type == ENTRY_FILE)
		return found.mode & 0777;
	return change->kind == CHANGE_FILE && change->resume > 0 ? masked_mode(task) : now->mode;
}

struct sftp_attrs sftp_final_attrs(const struct sftp_task *task, const struct sftp_attrs *now)
{
	const struct change *change = task->change;
	struct sftp_attrs attrs = {0};

	set_mode(&attrs, final_mode(task, now), now);
	if (change->time_rule == TIME_ARRIVAL) {
		const int64_t time = arrival_time(task, now->size);

		/* Left alone, it keeps its fraction of a second. */
		if (time != now->mtime)
			set_times(&attrs, time, time);
	} else if (change->kind != CHANGE_MOVE) {
		set_source_times(task, &attrs);
	}
	return attrs;
}

struct sftp_attrs sftp_wanted_attrs(const struct sftp_task *task, const struct sftp_attrs *now)
{
	const struct change *change = task->change;
	const bool made = change->kind == CHANGE_MKDIR;
	struct sftp_attrs attrs = {0};
	uint32_t mode = now->mode, gid = 0;

	if (change->mode_rule == MODE_EXACT)
		mode = change->mode | (made ? S_IRWXU : 0);
	else if (change->mode_rule == MODE_MASKED && !made)
		mode = masked_mode(task);
	if (sftp_stamp(now).type == ENTRY_FOLDER)
		mode |= now->mode & S_ISGID;
	if (made && sftp_run_group(task->run, &gid))
		mode |= S_ISGID;
	set_mode(&attrs, mode, now);
	if (change->time_rule == TIME_SOURCE && !made)
		set_source_times(task, &attrs);
	return attrs;
}

bool sftp_needs_group(const struct sftp_task *task, struct sftp_attrs *attrs)
{
	const char *path = task->change->path;
	uint32_t gid = 0;

	if (!sftp_run_group(task->run, &gid) || path_parent_len(path) == 0 ||
		sftp_folders_give_group(task->run->tree, path, gid))
		return false;
	*attrs = sftp_attrs_group(gid);
	return true;
}
