/* The login environment, captured once, so that the helper can run programs in it at once. */
#pragma once

#include "remote/host.h"

/* Runs a script in a new login shell, also where `helper`, which may be NULL, has the one session.
 */
bool environment_ask(struct host *host, struct helper *helper, const char *script,
	struct process_result *login, struct error *err);

/* Like helper_run, in that environment. The output still has script.h's headers. */
bool environment_run(struct host *host, struct helper *helper, const struct process_spec *spec,
	const struct buf *input, struct process_result *result, struct error *err);
