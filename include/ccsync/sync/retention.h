/* How long the previous versions of one side are kept. Pure; all times are by that side's clock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TRASH_DAYS = 30, RETENTION_BYTES_MAX = 1000 * 1000 * 1000 };

/* The `end` of a job that is not known to have ended. */
#define RETENTION_UNFINISHED INT64_MAX

/* When a job may have been running. */
struct retention_job {
	int64_t start, end;
};

struct retention_jobs {
	struct retention_job *items;
	size_t count, capacity;
};

/* In the order in which versions are given up when room is needed. */
enum retention_verdict {
	RETENTION_ERASE,
	RETENTION_KEEP,      /* it counts towards RETENTION_BYTES_MAX */
	RETENTION_PROTECTED, /* a job ran when it was replaced, or a far smaller file replaced it */
	RETENTION_IN_USE,    /* that job is unfinished, and may have it open */
};

struct retention_version {
	const char *path;
	uint64_t size, next_size; /* its own, and that of what replaced it */
	int64_t time;             /* when it was replaced */
	/* Results. */
	enum retention_verdict verdict;
	int64_t until; /* unless it is erased: when to decide again */
};

/* The versions come newest first. */
void retention_decide(struct retention_version *versions, size_t count,
	const struct retention_jobs *jobs, int64_t now);
