/* A progress bar on standard error, if that is a terminal, once work has taken half a second. */
#pragma once

#include "ccsync/transfer/meter.h"

struct progress;

struct progress *progress_new(void);
/* For a transfer: bytes, rate and time left. */
struct meter progress_meter(struct progress *progress);
/* For work with no known end: "12,000 files". */
void progress_count(struct progress *progress, uint64_t count, const char *what);
/* Erases the bar. */
void progress_free(struct progress *progress);

struct progress_state {
	uint64_t done, total;
	double rate;      /* bytes a second; 0 if not known yet */
	const char *path; /* or NULL */
};

/* The bar as text, narrower than `columns`. The caller frees it. */
char *progress_line(const struct progress_state *state, size_t columns);
