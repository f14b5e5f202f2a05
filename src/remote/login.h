/* Fresh login shells, which can be started ahead of their use. remote.h has the contracts. */
#pragma once

#include "remote/host.h"

void login_start(struct host *host);
void login_note_changes(struct host *host, const char *folder);
bool login_run(struct host *host, const struct process_spec *spec, const char *script,
	struct process_result *result, struct error *err);

/* The login's umask, or 0 without a shell. Each of these shells renews what the keeper knows. */
bool login_umask(struct host *host, mode_t *mask, struct error *err);
