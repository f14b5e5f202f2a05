/* A program on the cluster that reads, prints and takes signals as if it ran here. */
#pragma once

#include "ccsync/remote/remote.h"

struct interactive_spec {
	const char *const *argv; /* NULL: the login shell */
	const char *folder;
	int input, output, errors; /* the descriptors that stand for its standard three */
	bool terminal;             /* give it one that follows `input`, which must be a terminal */
	/* Gets what it prints as it comes, for `output` or `errors`. False stops the program. */
	bool (*show)(void *context, int fd, const void *bytes, size_t n);
	void *context;
};

/*
 * Runs a program in a login shell. A signal that ends this process is passed on first. `*status` is
 * the program's, or 128 plus the signal that ended it.
 */
bool interactive_run(
	struct remote *remote, const struct interactive_spec *spec, int *status, struct error *err);
