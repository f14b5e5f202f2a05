/*
 * Submitting a job: submit_open; unless the code is there already, submit_check_before_push,
 * push_run with submit_push_options and then submit_accept_push; submit_run. The caller can show
 * the push's result before the job is sent.
 */
#pragma once

#include "ccsync/jobs/submit/submission.h"
#include "ccsync/ops/push.h"

enum submit_place { SUBMIT_IN_DESTINATION, SUBMIT_IN_NEW_SNAPSHOT, SUBMIT_IN_OLD_SNAPSHOT };

struct submit {
	struct session session;
	struct cluster cluster; /* once it is open */
	struct submission submission;
	int turn;           /* the lock, if the session has its turn */
	struct meter meter; /* for filling a snapshot; may be empty */
	enum submit_place place;
	bool no_build;              /* the setting `build` is passed over */
	struct project_files files; /* for a new snapshot, from the push */
	struct strlist shared;      /* those of its links below which a held push has work left */
	struct job_list earlier;    /* the one job whose snapshot is used again */
	/* After submit_open_on. */
	bool borrows_session;
	struct project elsewhere; /* the session's, as seen from the job's folder */
};

struct submit_report {
	struct job_id id;   /* its number is 0 if no job was queued */
	const char *folder; /* where the job starts; valid until submit_close */
	bool wait;          /* sbatch's own options ask to wait for the job */
};

/*
 * `words` are sbatch's, and `each` has the values of --each. `remote` is NULL for the default.
 * Close it even after a failure.
 */
bool submit_open(struct submit *submit, const char *remote, const struct strlist *words,
	const struct strlist *each, struct error *err);
/*
 * The same on a connection that it borrows, with a submission that the caller fills in. The job is
 * submitted from the project's `folder`, wherever this command runs.
 */
void submit_open_on(struct submit *submit, const struct cluster *cluster, const char *folder);
void submit_close(struct submit *submit);

/* After submit_open: the job gets a snapshot of its own. The push then may be held. */
void submit_use_new_snapshot(struct submit *submit);
/* Or it runs in that job's, whose missing code submit_run puts back. Nothing is to be pushed. */
bool submit_use_snapshot_of(struct submit *submit, uint32_t number, struct error *err);

/* Refuses what is known to be wrong, and keeps other pushes waiting until submit_run ends. */
bool submit_check_before_push(struct submit *submit, struct error *err);
struct sync_options submit_push_options(struct submit *submit);
/* True if jobs held a snapshot's push, and `options` are now those of a push of the data it shares.
 */
bool submit_push_shared(
	struct submit *submit, const struct sync_result *push, struct sync_options *options);
/* Fails unless the push succeeded in full, or for a snapshot in all that this shares. */
bool submit_accept_push(struct submit *submit, const struct sync_result *push, struct error *err);

/* Builds, checks the job and runs sbatch once. The report has the id even if a later step fails. */
bool submit_run(struct submit *submit, struct submit_report *report, struct error *err);
