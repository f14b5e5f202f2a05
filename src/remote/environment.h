/* The login environment, captured once, so that the helper can run programs in it at once. */
#pragma once

#include "remote/host.h"

/* Like helper_run, in that environment. The output still has script.h's headers. */
bool environment_run(struct host *host, struct helper *helper, const struct process_spec *spec,
	const struct buf *input, struct process_result *result, struct error *err);
