/* What the copies of a job's logs are called on this machine. Nothing here does I/O. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/jobs/job.h"

/* A name for one local file that is not hidden and stays on one line. The caller frees it. */
char *copy_names_safe(const char *name);

/* The paths and names that one job's logs have taken. Start it with `job` alone set. */
struct copy_names {
	struct job *job;
	struct map paths, names;
};

/*
 * Returns the job's log at `path`, valid until the next call. A new one is `expected`, and gets a
 * name that no other has.
 */
struct job_log *copy_names_add_log(
	struct copy_names *taken, const char *path, uint32_t index, enum job_stream stream);
void copy_names_free(struct copy_names *taken);
