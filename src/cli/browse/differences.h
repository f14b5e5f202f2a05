/* How each path of a project differs between the two sides. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/sync/sync.h"

/* In rising order of urgency. */
enum difference {
	DIFFERENCE_NONE,
	DIFFERENCE_REMOTE_ONLY,
	DIFFERENCE_EDITED,  /* on the cluster */
	DIFFERENCE_CHANGED, /* here, so that a push would act on it */
	DIFFERENCE_CONFLICT,
	DIFFERENCE_COUNT,
};

struct differences {
	struct map by_path;
	struct arena strings;
};

/* Takes them from a dry run of a push. A folder gets the most urgent one below it. */
void differences_from_report(struct differences *differences, const struct sync_report *report);
/* `path` is relative to the project. */
enum difference differences_get(const struct differences *differences, const char *path);
void differences_free(struct differences *differences);
