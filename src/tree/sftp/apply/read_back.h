/* Downloading a file that was just uploaded or is about to be replaced, since the server cannot
 * hash it. */
#pragma once

#include "tree/sftp/apply/run.h"

/* Starts as {0}, which matches. */
struct sftp_read_back {
	struct hasher *hasher;
	struct hash expected;
	struct sftp_answer *pieces; /* those that are not hashed yet */
	size_t count;
};

/*
 * Reads an open file. It waits for all but the last few megabytes, which
 * `job` waits for, so small files share their round trips.
 */
void sftp_read_back_start(struct sftp_read_back *file, struct sftp_run *run, struct sftp_job *job,
	const struct buf *handle, uint64_t length, struct hash expected);
/* Once the job has its answers: true if the file holds what was expected. */
bool sftp_read_back_matches(struct sftp_read_back *file);
void sftp_read_back_free(struct sftp_read_back *file);
