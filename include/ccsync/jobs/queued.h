/*
 * A job reads its code when it starts, not when it is submitted. This decides what a push may do
 * while the project has unfinished jobs, and notes in their records what it did.
 */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "ccsync/sync/sync.h"

/* A job loads its modules before its code, so a watch waits this long after it has started. */
enum { QUEUED_LOADING_SECONDS = 300 };

enum queued_stage {
	QUEUED_OVER, /* it has ended, or can never start */
	QUEUED_RUNNING,
	QUEUED_WAITING, /* some task has yet to start */
};

/* A task that started within both `held_seconds` and QUEUED_LOADING_SECONDS is still waiting. */
enum queued_stage queued_stage(const struct job *job, int64_t held_seconds);
/* The rule: whether a waiting job holds a push that would replace, move or remove `path`. */
bool queued_holds(const struct job *job, const char *path);

/* The ids are those of whole jobs, in rising order. */
struct queued_report {
	struct strlist holding; /* the push changes nothing, for their sake */
	struct strlist updated; /* they have yet to start, and take the new code */
	struct strlist running; /* files change under them */
	struct strlist paths;   /* the files for which it is held */
	size_t kept_folders;    /* that were removed here, and stay while jobs are unfinished */
	bool asked, answered;   /* Slurm */
};

void queued_report_free(struct queued_report *report);

/* The jobs of one push. Fill in the first three fields, which are borrowed. */
struct queued {
	struct cluster *cluster;
	const struct sync_job_options *options;
	struct queued_report *report;
	struct job_list jobs; /* the project's unfinished ones */
	bool loaded;
};

/* False if no remote for this folder has an open job, so that only another checkout's could hold.
 */
bool queued_any_open(struct cluster *cluster);
/*
 * For each round of a push. The first call asks Slurm, unless the ledger has no unfinished job.
 * Fails only if the ledger or the connection does.
 */
bool queued_check(struct queued *queued, const struct sync_impact *impact,
	struct sync_ruling *ruling, struct error *err);
/* Names the running jobs under which `done` changed files, and unless `dry_run` records it all. */
void queued_finish(struct queued *queued, const struct sync_report *done, bool dry_run);

/*
 * Records the project's jobs that were submitted by hand. `number`, unless it is 0, is known to be
 * one of them.
 */
bool queued_adopt(struct cluster *cluster, uint32_t number, struct error *err);
