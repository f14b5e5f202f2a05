/* Slurm's commands on the cluster. Each call is one round trip, or one for each thousand ids. */
#pragma once

#include "ccsync/jobs/slurm/rows.h"
#include "ccsync/remote/remote.h"

enum slurm_accounting_need {
	SLURM_ACCOUNTING_NO,
	SLURM_ACCOUNTING_IF_FORGOTTEN, /* only if the controller turns out to lack one of a few jobs
					*/
	SLURM_ACCOUNTING_YES,
};

/* Only the user's own jobs are ever asked for. */
struct slurm_query {
	const char *cluster;       /* for -M; "" for the login node's own */
	const struct job_ids *ids; /* whole jobs */
	bool queue;
	bool whole_queue; /* every job that the controller has, whatever `ids` holds */
	enum slurm_accounting_need accounting;
	unsigned hours; /* if not 0, every job that accounting has from so many hours back */
	bool old_sacct; /* it is known to lack the names of logs */
	const struct job_ids *usage; /* if set, also what these jobs or tasks have used */
};

struct slurm_answer {
	struct slurm_part queue, accounting;
	struct slurm_usages usages;
	struct slurm_steps bad_steps;
	bool old_sacct;
	int64_t now;          /* the cluster's clock; 0 if unknown, and then so is its time zone */
	struct error why;     /* the controller gave no answer */
	struct strlist texts; /* what the rows borrow from */
};

/* Fills in the parts that the query asks for. Fails only if the connection does. */
bool slurm_ask(struct remote *remote, const struct slurm_query *query, struct slurm_answer *answer,
	struct error *err);
void slurm_answer_free(struct slurm_answer *answer);

struct slurm_submission {
	struct process_spec sbatch;
	const char *before; /* shell commands that run first, and may exit */
	const char *input;  /* the script, if sbatch is to read it from its input; or NULL */
	bool tagged;        /* the first option is a --comment that gives way to a wrapper's */
	bool describe;      /* ask this cluster's controller about the job */
};

/*
 * Runs sbatch in a fresh login. With `describe`, if that prints an id, `answer` gets what the
 * controller then says of the job.
 */
bool slurm_submit(struct remote *remote, const struct slurm_submission *submission,
	struct process_result *result, struct slurm_answer *answer, struct error *err);
/* Sets `*old` if Slurm says that it is older than 23.02, and so makes no folders for logs. */
bool slurm_makes_no_folders(struct remote *remote, bool *old, struct error *err);

/* The next four fail only if the connection does, and otherwise leave what they cannot learn. */
/* The script as it was submitted, if the site keeps scripts. */
bool slurm_stored_script(struct remote *remote, const char *cluster, struct job_id id,
	struct buf *script, struct error *err);
/* Lowers `*tasks` to the most that an array may have whose indexes start at 0. */
bool slurm_array_limit(
	struct remote *remote, const char *cluster, uint32_t *tasks, struct error *err);
/* The name or address by which Slurm reaches the node, or else `node`. The caller frees it. */
bool slurm_node_address(struct remote *remote, const char *cluster, const char *node,
	char **address, struct error *err);
/* For how many seconds a job's result can be had, where only the controller keeps it. */
bool slurm_min_job_age(struct remote *remote, uint32_t *seconds, struct error *err);

/* Lists the user's queue, only to see whether the controller answers. As remote_run. */
bool slurm_ping(struct remote *remote, struct process_result *result, struct error *err);

/* The ids of one job's tasks stand together. scancel says nothing of an id that it does not know.
 */
bool slurm_cancel(
	struct remote *remote, const char *cluster, const struct job_ids *ids, struct error *err);
/* Lets a held job start. */
bool slurm_release(struct remote *remote, const char *cluster, uint32_t number, struct error *err);

/* Sets `err` from a command that ended badly, in its own words. Returns false. */
bool slurm_error(const struct remote *remote, const char *program, struct process_result *result,
	struct error *err);
/* True for a failure of the connection rather than of the command. */
bool slurm_lost_link(const struct error *err);
