/* A remote as the commands on jobs see it: its connection, its files and its ledger. */
#pragma once

#include "ccsync/jobs/ledger.h"
#include "ccsync/storage/context.h"

/* One remote of a project. All but the ledger is borrowed. */
struct cluster {
	const struct project *project;
	const struct destination *destination;
	struct remote *remote;
	struct ledger ledger;
	enum slurm_reply accounting; /* how it answered the last refresh */
	struct error queue_error;    /* why the controller did not answer the last refresh */
};

void cluster_open(struct cluster *cluster, const struct project *project,
	const struct destination *destination, struct remote *remote);
void cluster_close(struct cluster *cluster);
struct storage_context cluster_storage(const struct cluster *cluster);

/* The whole file system, following every link. Its paths are absolute ones less the first slash. */
bool cluster_tree(const struct cluster *cluster, struct tree **tree, struct error *err);
/* Resolves a path that is absolute or relative to the home folder. NULL if it does not exist. */
bool cluster_resolve(
	const struct cluster *cluster, const char *path, char **resolved, struct error *err);
/* The same for the destination. It costs no round trip if a push has lately found out. */
bool cluster_destination(const struct cluster *cluster, char **resolved, struct error *err);
/* The same, but it is an error if the destination does not exist. */
bool cluster_need_destination(const struct cluster *cluster, char **resolved, struct error *err);

/* An sacct that lacks the names of logs is remembered for a day, to spare it a call that fails. */
bool cluster_has_old_sacct(const struct cluster *cluster);
void cluster_note_old_sacct(const struct cluster *cluster);
