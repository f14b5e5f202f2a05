/* How a job's code differs from the laptop's, or from another job's. It does not connect. */
#pragma once

#include "ccsync/config/project.h"
#include "ccsync/sync/diff.h"

struct diff_job_side {
	const char *remote; /* NULL for the default */
	uint32_t number;    /* 0 stands for the laptop's files */
};

struct diff_job_request {
	struct diff_job_side old, new;
	const struct strlist *paths; /* relative to the project. Empty: all */
	diff_visitor *visit;
	void *context;
};

/* If content that the history should have is lost, it visits all and then fails. */
bool diff_job_run(
	struct project *project, const struct diff_job_request *request, struct error *err);
