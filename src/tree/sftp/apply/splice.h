/*
 * Having the server copy the unchanged ranges of a file's old version, the basis, into its new one.
 * The server cannot hash the result, so the basis is examined before and after, and samples of
 * what was copied are read back.
 */
#pragma once

#include "tree/sftp/apply/run.h"

struct sftp_splice;

/* Opens the basis at the server's `path`, which must be as `expect`, and waits for that. */
struct sftp_splice *sftp_splice_new(
	struct sftp_run *run, const char *path, const struct stamp *expect);
/* Carries out an OP_COPY, to `offset` in the open file `to`. False once anything has failed. */
bool sftp_splice_copy(
	struct sftp_splice *splice, const struct op *copy, const struct buf *to, uint64_t offset);
/* Asks for the last checks, given the chunk list of the new content. `to` must be readable. */
void sftp_splice_finish(struct sftp_splice *splice, const struct buf *to, struct reader chunks);
/* Once a later request has its answer: true if all checks passed, and for NULL. */
bool sftp_splice_is_sound(const struct sftp_splice *splice);
/* Closes the basis if it is still open, and waits for all answers. Takes NULL. */
void sftp_splice_abandon(struct sftp_splice *splice);
/* No answer may be outstanding. */
void sftp_splice_free(struct sftp_splice *splice);
