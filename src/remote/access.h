/* What an account may do: found out once for each login, and kept by the keeper. */
#pragma once

#include "remote/exec.h"

/*
 * Finds out with commands of its own, unless it is known. `refusal` is what the account printed
 * in place of running a script, or NULL if none was tried.
 */
bool access_find(
	struct host *host, const char *refusal, enum remote_access *access, struct error *err);

/* Appends what start-up files print before every command. */
void access_stray_output(struct host *host, enum remote_access access, struct buf *text);

/* remote_run, for an account without REMOTE_ACCESS_SHELL. */
bool access_run_plain(struct host *host, enum remote_access access, const struct process_spec *spec,
	const struct buf *input, struct process_result *result, struct error *err);
