/* The rule for previous versions, as docs/reference/sync.md states it. */
#include "ccsync/sync/retention.h"

#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/previous_version.h"

/* Slurm's clock and the disk's are read to the second, and on different machines. */
enum { CLOCK_SLACK_SECONDS = 5 };

/* The latest end of the jobs that ran at `time`, or 0. */
static int64_t last_end(const struct retention_jobs *jobs, int64_t time)
{
	int64_t end = 0;

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i].start <= time + CLOCK_SLACK_SECONDS &&
			jobs->items[i].end >= time - CLOCK_SLACK_SECONDS)
			end = MAX_OF(end, jobs->items[i].end);
	return end;
}

void retention_decide(struct retention_version *versions, size_t count,
	const struct retention_jobs *jobs, int64_t now)
{
	struct map largest = {0}; /* for each path, the largest of the versions so far */
	uint64_t room = RETENTION_BYTES_MAX;

	for (size_t i = 0; i < count; i++) {
		struct retention_version *v = &versions[i];
		const int64_t end = last_end(jobs, v->time);
		size_t newer = 0;
		const bool displaced = map_get(&largest, v->path, strlen(v->path), &newer) &&
			!previous_version_is_much_smaller(versions[newer].size, v->size);

		if (!displaced)
			map_put(&largest, v->path, strlen(v->path), i);
		v->until =
			MAX_OF(v->time, end == RETENTION_UNFINISHED ? now : end) + SECONDS_PER_DAY;
		/* The ledger may never learn of a job's end. */
		if (end == RETENTION_UNFINISHED &&
			now - v->time <= (int64_t)TRASH_DAYS * SECONDS_PER_DAY)
			v->verdict = RETENTION_IN_USE;
		else if (end == RETENTION_UNFINISHED || v->until < now || (end == 0 && displaced))
			v->verdict = RETENTION_ERASE;
		else if (end != 0 || previous_version_is_much_smaller(v->next_size, v->size))
			v->verdict = RETENTION_PROTECTED;
		else
			v->verdict = v->size <= room ? RETENTION_KEEP : RETENTION_ERASE;
		if (v->verdict == RETENTION_KEEP)
			room -= v->size;
	}
	map_free(&largest);
}
