/* A progress bar on standard error, if that is a terminal, once work has taken half a second. */
#pragma once

#include "ccsync/sync/transfer.h"

struct progress;

struct progress *progress_new(void);
/* For a transfer: bytes, rate and time left. */
struct meter progress_meter(struct progress *progress);
/* For work with no known end: "12,000 files". */
void progress_count(struct progress *progress, uint64_t count, const char *what);
/* Erases the bar. */
void progress_free(struct progress *progress);
