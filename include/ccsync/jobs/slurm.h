/* Slurm's commands on the cluster. Each call is one round trip. */
#pragma once

#include "ccsync/jobs/job.h"
#include "ccsync/remote/remote.h"

/* Only the user's own jobs are ever asked for. */
struct slurm_query {
	const char *cluster;       /* for -M; "" for the login node's own */
	const struct job_ids *ids; /* whole jobs */
	bool queue, accounting;
	bool whole_queue; /* every job that the controller has, whatever `ids` holds */
	unsigned days;    /* if not 0, every job that accounting has from so many days back */
};

struct slurm_answer {
	struct slurm_part queue, accounting;
	int64_t now;          /* the cluster's clock; 0 if unknown, and then so is its time zone */
	struct error why;     /* the controller gave no answer */
	struct strlist texts; /* what the rows borrow from */
};

/* Fills in the parts that the query asks for. Fails only if the connection does. */
bool slurm_ask(struct remote *remote, const struct slurm_query *query, struct slurm_answer *answer,
	struct error *err);
void slurm_answer_free(struct slurm_answer *answer);

/* The next three fail only if the connection does, and otherwise leave what they cannot learn. */
bool slurm_usage(struct remote *remote, const char *cluster, struct job_id id, struct usage *usage,
	struct error *err);
/* The script as it was submitted, if the site keeps scripts. */
bool slurm_stored_script(struct remote *remote, const char *cluster, struct job_id id,
	struct buf *script, struct error *err);
/* For how many seconds a job's result can be had, where only the controller keeps it. */
bool slurm_result_span(struct remote *remote, uint32_t *seconds, struct error *err);

/* Runs a command such as "scancel" or "scontrol release" on some jobs, and shows its errors. */
bool slurm_act(struct remote *remote, const char *const *command, const char *cluster,
	const struct strlist *ids, struct error *err);

/* Sets `err` from a command that ended badly, in its own words. Returns false. */
bool slurm_error(const struct remote *remote, const char *program, struct process_result *result,
	struct error *err);
/* True for a failure of the connection rather than of the command. */
bool slurm_lost_link(const struct error *err);
