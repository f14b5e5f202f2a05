/* Jobs as they are now: the ledger's records, brought up to date with what Slurm says. */
#pragma once

#include "ccsync/jobs/ledger.h"
#include "ccsync/jobs/slurm.h"

/* One remote of a project. All but the ledger is borrowed. */
struct cluster {
	const struct project *project;
	const struct destination *destination;
	struct remote *remote;
	struct ledger ledger;
	enum reply accounting; /* how it answered the last census */
	struct error silence;  /* why the controller did not answer the last census */
};

void cluster_open(struct cluster *cluster, const struct project *project,
	const struct destination *destination, struct remote *remote);
void cluster_close(struct cluster *cluster);

/* The whole file system, following every link. Its paths are absolute ones less the first slash. */
bool cluster_tree(const struct cluster *cluster, struct tree **tree, struct error *err);
/* Resolves a path that is absolute or relative to the home folder. NULL if it does not exist. */
bool cluster_resolve(
	const struct cluster *cluster, const char *path, char **resolved, struct error *err);

struct census {
	bool whole_queue; /* also add every job that the controller has */
	bool adopt;       /* and follow those of them that run inside the destination */
	bool queue_only;  /* never ask accounting */
	unsigned days;    /* also add every job that accounting has from so many days back */
	const struct job_id *usage_of; /* if set, what this one has used goes into `usage` */
	struct usage *usage;
};

/*
 * Updates `jobs`, with one query unless accounting turns out to be needed. It saves nothing, and
 * fails only if the connection or the ledger does: each job's `queue` says if Slurm answered.
 */
bool census_run(
	struct cluster *cluster, const struct census *census, struct jobs *jobs, struct error *err);

/*
 * Loads and updates the jobs that `ids` name. An id that is a task's own number is changed to that
 * task's id in its array. `usage`, unless it is NULL, gets that of the first.
 */
bool census_ids(struct cluster *cluster, struct job_id *ids, size_t count, struct jobs *jobs,
	struct usage *usage, struct error *err);

/* Says that Slurm does not know the job or the task, or why it could not be asked. False. */
bool census_unknown(
	const struct cluster *cluster, const struct job *job, struct job_id id, struct error *err);
bool census_no_such_job(const struct cluster *cluster, struct job_id id, struct error *err);
