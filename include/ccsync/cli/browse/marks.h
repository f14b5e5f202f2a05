/* How each path of a project stands between the two sides. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/sync/sync.h"

/* In rising order of urgency. */
enum mark {
	MARK_NONE,
	MARK_REMOTE_ONLY,
	MARK_EDITED,  /* on the cluster */
	MARK_CHANGED, /* here, so that a push would act on it */
	MARK_CONFLICT,
	MARK_COUNT,
};

struct marks {
	struct map by_path;
	struct arena strings;
};

/* Takes them from a dry run of a push. A folder gets the most urgent mark below it. */
void marks_from_report(struct marks *marks, const struct sync_report *report);
/* `path` is relative to the project. */
enum mark marks_get(const struct marks *marks, const char *path);
void marks_free(struct marks *marks);
