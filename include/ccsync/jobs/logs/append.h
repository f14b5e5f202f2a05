/*
 * Copies of files that only grow. A copy is checked against the file, and gets what has been added.
 * If the file was rewritten, the copy becomes NAME.1 and a new one is begun.
 */
#pragma once

#include "ccsync/transfer/transfer.h"

/* How much of a copy is compared with the file. */
enum mirror_check {
	MIRROR_SAMPLES, /* its first and last bytes */
	MIRROR_HASH,    /* all of it if the tree can hash in place, and otherwise samples */
	MIRROR_ALL,     /* all of it, whatever that costs */
};

struct mirror {
	const char *from; /* in the tree */
	char *to;         /* on this machine, in a folder that exists */
	enum mirror_check check;
	/* Results. */
	enum fault fault; /* of the file in the tree */
	bool changed;
};

/* Small files take one batch in all. Fails if the link does, or a copy cannot be written. */
bool mirror_run(struct tree *tree, struct mirror *mirrors, size_t count, const struct meter *meter,
	struct error *err);
