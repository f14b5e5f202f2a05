/* What `push --watch` and `pull --watch` show. */
#pragma once

#include "ccsync/ops/watch.h"
#include "cli/commands/sync/report.h"

struct watch_view {
	const struct invocation *call; /* only for a push */
	const struct session *session;
	enum report_direction direction;
	struct progress *progress; /* its own, during a push or pull */
};

/* The listener borrows the view. */
struct watch_listener watch_view_listener(struct watch_view *view);
