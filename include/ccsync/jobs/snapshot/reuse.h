/* Making an earlier snapshot ready for another job. */
#pragma once

#include "ccsync/jobs/snapshot/fill.h"
#include "ccsync/jobs/submit/submission.h"

/* Puts back the code that was cleared or purged from a snapshot, or fails. */
bool reuse_restore(const struct cluster *cluster, const char *folder, struct fill_stored stored,
	struct error *err);
/* After that: checks another job as snapshot_make does, and makes writable what it writes to. */
bool reuse_admit(const struct cluster *cluster, const struct submission *submission,
	const char *folder, struct error *err);
