/* What came of a push or a pull: of each path, and of the run as a whole. */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/jobs/queued.h"
#include "ccsync/sync/sync.h"

struct sync_result {
	struct sync_report report; /* also after a failure, for what was done before it */
	bool ok;                   /* the run as a whole; single paths may still have failed */
	struct error err;          /* unless `ok` */
	double seconds;
	struct queued_report jobs;
	struct short_text storage_note; /* a few words for the summary line, or empty */
	bool full;                      /* some path did not fit on the target */
	struct error full_error;        /* then, which limit it met */
};

/* True if anything was written, or in a dry run would be. */
bool sync_result_changed(const struct sync_result *result);
/* True if a path failed or was not tried. */
bool sync_result_has_failures(const struct sync_result *result);
/* True if a path is in conflict, its removal is held, or jobs hold the push. */
bool sync_result_has_conflicts(const struct sync_result *result);
/* True unless the run ended in an error that its paths do not account for. */
bool sync_result_ran(const struct sync_result *result);
void sync_result_free(struct sync_result *result);
