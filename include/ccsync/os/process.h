/* Other programs on this machine. Arguments never pass through a shell. */
#pragma once

#include <sys/types.h>

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

/* For process_start: /dev/null in place of a descriptor. */
enum { PROCESS_NULL = -1 };

struct process_spec {
	const char *const *argv; /* ends with NULL; argv[0] is looked up on the PATH */
	const char *folder;      /* NULL: the current one */
	/* NULL, or "NAME=value" to set and "NAME" to unset; ends with NULL. */
	const char *const *env;
};

/* Starts it with `fds` as its standard input, output and error, and SIGPIPE at its default. */
bool process_start(
	const struct process_spec *spec, const int fds[3], pid_t *pid, struct error *err);

/* Returns the exit status, or 128 plus the number of the signal that ended it. */
int process_wait(pid_t pid);

/*
 * Ends this process, and goes on in a child that leads a session of its own. That keeps nothing of
 * the caller's but the standard streams: no terminal, pipe, lock or way of handling signals.
 */
bool process_detach(void);

enum { PROCESS_OUTPUT_MAX = 256 << 20 };

struct process_result {
	int status;
	struct buf out, errors;
};

/* Runs it to its end with `input` (or NULL). Fails only if it cannot start or prints too much. */
bool process_capture(const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err);
void process_result_free(struct process_result *result);
