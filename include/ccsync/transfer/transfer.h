/* The executor: carries out changes on a target tree, with content from a source tree. */
#pragma once

#include "ccsync/tree/tree.h"

/* Called from the calling thread, often. Returning false cancels the transfer. */
struct meter {
	bool (*update)(void *context, uint64_t done, uint64_t total, const char *path);
	void *context;
};

struct journal;

/*
 * In a CHANGE_FILE, `from` names the file in the source tree (NULL: the same path), `size` is its
 * size, and `hash` is that of the target's present content, or zero. Afterwards `hash` and `size`
 * are those of what was written, and `from_expect` is the stamp that the source had. A CHANGE_COPY
 * or CHANGE_MOVE that fails is retried as a CHANGE_FILE of the same path if `resend` is set.
 */
struct transfer {
	struct tree *source, *target;
	struct changes *changes;   /* in any order; sorted by the call */
	struct journal *journal;   /* makes it resumable and tidy after an interruption; or NULL */
	const char *chunk_folder;  /* where chunk lists are kept between runs; or NULL */
	const char *trash, *lease; /* as in struct apply; or NULL */
	struct meter meter;        /* may be empty */
	bool durable;
	bool resend;
	/* Results. */
	uint64_t content_bytes; /* the size of the files that were written */
	uint64_t wire_bytes;    /* what crossed the link, both ways */
};

/*
 * Chooses resume, delta or plain bytes for each file, and retries what did not verify. What befell
 * each change is in its `fault`; a cancelled transfer fails with ERROR_FAILED.
 */
bool transfer_run(struct transfer *transfer, struct error *err);

/* Says why a change failed, naming the tree on which it did. Returns false. */
bool transfer_error(
	const struct transfer *transfer, const struct change *change, struct error *err);
