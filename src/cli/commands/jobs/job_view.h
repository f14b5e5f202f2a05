/* Jobs as text and as JSON. */
#pragma once

#include "ccsync/ops/jobs.h"

void job_view_list(const struct cluster *cluster, const struct job_list *jobs);
void job_view_detail(const struct cluster *cluster, const struct jobs_detail *detail);
