/*
 * Copies of files that only grow. A copy is checked against the file, and gets what has been added.
 * If the file was rewritten, the copy becomes NAME.1 and a new one is begun.
 */
#pragma once

#include "ccsync/transfer/meter.h"
#include "ccsync/tree/tree.h"

/* How much of a copy is compared with the file. */
enum log_append_check {
	LOG_APPEND_CHECK_ENDS, /* its first and last bytes */
	LOG_APPEND_CHECK_HASH, /* all of it if the tree can hash in place, and otherwise samples */
	LOG_APPEND_CHECK_ALL,  /* all of it, whatever that costs */
};

struct log_append {
	const char *from; /* in the tree */
	char *to;         /* on this machine, in a folder that exists */
	enum log_append_check check;
	bool keep;          /* if the file was rewritten, the copy stays as it is */
	int64_t not_before; /* a file with an earlier mtime, and no copy yet, counts as missing */
	/* Results. */
	enum fault fault; /* of the file in the tree */
	bool changed;
};

/* Small files take one batch in all. Fails if the link does, or a copy cannot be written. */
bool log_append_run(struct tree *tree, struct log_append *appends, size_t count,
	const struct meter *meter, struct error *err);
