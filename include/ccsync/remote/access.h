/* What an account may do: found out once for each login, and kept by the keeper. */
#pragma once

#include "ccsync/remote/relay.h"

/* False if it is not yet known. */
bool access_recall(struct remote *remote, enum remote_access *access);
/* Notes that a script ran, after start-up files had printed `stray`. */
void access_note_shell(struct remote *remote, const char *stray);
/*
 * Finds it out with commands of its own, unless it is known. `refusal` is what the account printed
 * in place of running a script, or NULL if none was tried.
 */
bool access_find(
	struct remote *remote, const char *refusal, enum remote_access *access, struct error *err);

/* remote_run, for an account without REMOTE_ACCESS_SHELL. */
bool access_run_plain(struct remote *remote, enum remote_access access,
	const struct process_spec *spec, const struct buf *input, struct process_result *result,
	struct error *err);
