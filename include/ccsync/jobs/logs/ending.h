/* The last lines of a job's logs. */
#pragma once

#include "ccsync/jobs/cluster.h"

enum { LOG_ENDING_BYTES = 32 * 1024 };

struct log_ending {
	uint32_t index;            /* of the task */
	enum job_stream preferred; /* the other one serves if this is empty */
	/* Results. */
	char *path;  /* on the cluster; NULL if the task has no log with any text */
	bool shared; /* other tasks write to it too */
	struct strlist lines;
};

struct log_endings {
	struct log_ending *items; /* sorted by index */
	size_t count, capacity;
};

/*
 * Reads them on the cluster, in at most two round trips if the logs' names are known. `job` is one
 * of `asked`. Fails only if the connection does.
 */
bool log_endings_read(struct cluster *cluster, const struct job_list *asked, struct job *job,
	struct log_endings *endings, struct error *err);
/* NULL if there is none for that task. */
struct log_ending *log_endings_find(const struct log_endings *endings, uint32_t index);
void log_endings_free(struct log_endings *endings);

/* Adds the last lines of a file on this machine; none if it cannot be read. */
void log_ending_of_file(const char *path, struct strlist *lines);
/* Adds the last lines of `text`, which it spoils. With `cut`, its first line lacks its start. */
void log_ending_lines(struct buf *text, bool cut, struct strlist *lines);
