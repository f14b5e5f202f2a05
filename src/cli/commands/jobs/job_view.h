/* Jobs as text and as JSON. */
#pragma once

#include "ccsync/ops/jobs.h"
#include "cli/json.h"

struct job_view_filter {
	bool all;    /* also the jobs that are not the project's */
	bool failed; /* only the jobs, and the tasks of a sweep, in which something went wrong */
};

/* Each prints its text, and appends the jobs to the array `json`. */
void job_view_list(const struct cluster *cluster, const struct job_list *jobs,
	struct job_view_filter filter, json_t *json);
void job_view_detail(const struct cluster *cluster, const struct jobs_detail *detail,
	struct job_view_filter filter, json_t *json);
