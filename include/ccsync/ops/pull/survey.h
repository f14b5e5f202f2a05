/* What only the cluster has, for a `pull` that names nothing. */
#pragma once

#include "ccsync/ops/pull.h"

/* The outermost folder that is new here, or else the folder that holds the files. */
struct pull_group {
	char *path; /* of the file itself, if it is the only one in a folder that is not new */
	bool folder;
	uint64_t files, bytes;
};

struct pull_survey {
	struct pull_group *items; /* sorted */
	size_t count, capacity;
	struct strlist paths; /* every file and link, for `sync_options.only` */
	uint64_t bytes;
};

/*
 * Finds the results that are missing or older here, without the jobs' own folders. Changes nothing.
 * The caller frees the survey, and the result, which has the error and the paths that failed.
 */
bool pull_survey_run(const struct session *session, const struct sync_options *options,
	struct pull_survey *survey, struct sync_result *result);
void pull_survey_free(struct pull_survey *survey);
