/* The executor: carries out changes on a target tree, with content from a source tree. */
#pragma once

#include "ccsync/transfer/meter.h"

/* From this size a file has a chunk list, and can be resumed. */
enum { TRANSFER_LARGE_FILE_BYTES = 1 << 20 };

struct journal;

/*
 * A CHANGE_FILE reads `from` in the source tree, or its own path if that is NULL. As the file is
 * read, `from_expect`, `size` and `hash` are brought up to date.
 */
struct transfer {
	struct tree *source, *target;
	struct changes *changes;  /* in any order; sorted by the call */
	struct journal *journal;  /* makes it resumable and tidy after an interruption; or NULL */
	const char *chunk_folder; /* where chunk lists are kept between runs; or NULL */
	const char *trash, *previous, *lease; /* as in struct tree_apply; or NULL */
	struct meter meter;                   /* may be empty */
	bool durable, read_back;              /* as in struct tree_apply */
	bool resend; /* retry a CHANGE_COPY or CHANGE_MOVE that fails as a CHANGE_FILE of its path
		      */
	/* Or NULL: the source's root, below which lies the absolute `from` of each CHANGE_COPY. */
	const char *source_folder;
	/* Results. */
	uint64_t content_bytes; /* the size of the files that were written */
	uint64_t wire_bytes;    /* what crossed the link, both ways */
};

/*
 * Chooses resume, delta or plain bytes for each file, and retries what did not verify. Each change
 * gets its own `fault`; a cancelled transfer fails with ERROR_FAILED.
 */
bool transfer_run(struct transfer *transfer, struct error *err);

/* Says why a change failed, naming the tree on which it did. Returns false. */
bool transfer_error(
	const struct transfer *transfer, const struct change *change, struct error *err);
