/* Bytes on their way from one descriptor to another. No more is read until they are written. */
#pragma once

#include <poll.h>

#include "ccsync/base/buf.h"

/* The descriptors stay the caller's, who also frees `held`. */
struct fd_copy {
	int from, to;
	bool pass_end;   /* `to` is a socket, which is shut down for writing at the end */
	struct buf held; /* the caller may put bytes here that go first */
	size_t written;  /* of `held` */
	bool ended;
	int write_error; /* the errno that ended it, or 0 if `from` did */
};

/* What it waits for. The descriptor is -1 once it has ended. */
struct pollfd fd_copy_wanted(const struct fd_copy *copy);
/* Reads at most once, and writes at most once. False if a descriptor was not ready. */
bool fd_copy_step(struct fd_copy *copy);
/* Returns once it has ended, whether or not the descriptors block. */
void fd_copy_run(struct fd_copy *copy);
