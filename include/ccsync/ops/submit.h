/*
 * Submitting a job: submit_open; unless the code is there already, submit_check_before_push,
 * push_run with submit_push_options and then submit_accept_push; submit_run. The caller can show
 * the push's result before the job is sent.
 */
#pragma once

#include "ccsync/jobs/submit/submission.h"
#include "ccsync/ops/push.h"

struct submit {
	struct session session;
	struct cluster cluster; /* once it is open */
	struct submission submission;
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

/* Refuses what is known to be wrong before anything is pushed. */
bool submit_check_before_push(struct submit *submit, struct error *err);
struct sync_options submit_push_options(const struct submit *submit);
/* Fails unless the push succeeded in full. */
bool submit_accept_push(struct submit *submit, const struct sync_result *push, struct error *err);

/* Checks the job and runs sbatch once. The report has the id even if a later step fails. */
bool submit_run(struct submit *submit, struct submit_report *report, struct error *err);
