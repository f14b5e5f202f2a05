/* Paths on a cluster, and what is remembered of it between commands. */
#include "ccsync/jobs/cluster.h"

#include <stdlib.h>

#include "ccsync/base/clock.h"
#include "ccsync/project/destination.h"
#include "ccsync/project/memo.h"
#include "ccsync/project/verdict.h"

void cluster_open(struct cluster *cluster, const struct project *project,
	const struct destination *destination, struct remote *remote)
{
	*cluster =
		(struct cluster){.project = project, .destination = destination, .remote = remote};
	ledger_open(&cluster->ledger, project, destination->name);
}

void cluster_close(struct cluster *cluster)
{
	ledger_close(&cluster->ledger);
}

bool cluster_tree(const struct cluster *cluster, struct tree **tree, struct error *err)
{
	return probe_tree(cluster->remote, tree, err);
}

bool cluster_resolve(
	const struct cluster *cluster, const char *path, char **resolved, struct error *err)
{
	struct place place = {.path = path};
	struct tree *home = NULL;
	const bool ok =
		remote_tree(cluster->remote, "", &home, err) && tree_locate(home, &place, 1, err);

	*resolved = place.resolved;
	tree_free(home);
	return ok;
}

bool cluster_destination(const struct cluster *cluster, char **resolved, struct error *err)
{
	struct verdict kept = {0};
	bool ok = true;

	verdict_load(&kept, cluster->project->root, cluster->destination);
	if (kept.resolved != NULL && kept.resolved[0] == '/' && memo_is_fresh(kept.taken))
		*resolved = xstrdup(kept.resolved);
	else
		ok = cluster_resolve(cluster, cluster->destination->path, resolved, err);
	verdict_free(&kept);
	return ok;
}

static const struct stored_format old_sacct_format = {"old sacct", 1};

static char *old_sacct_path(const struct cluster *cluster)
{
	const struct hash account = destination_account(cluster->destination);

	return memo_user_path("old-sacct", &account, sizeof(account));
}

bool cluster_has_old_sacct(const struct cluster *cluster)
{
	char *path = old_sacct_path(cluster);
	struct buf body = {0};
	int64_t seen = 0;

	memo_recall(&old_sacct_format, path, &body);

	struct reader in = reader_of(&body);
	const bool old = reader_i64(&in, &seen) && memo_is_fresh(seen);
	buf_free(&body);
	free(path);
	return old;
}

void cluster_note_old_sacct(const struct cluster *cluster)
{
	char *path = old_sacct_path(cluster);
	struct buf body = {0};
	struct error ignored;

	buf_u64(&body, (uint64_t)clock_wall_seconds());
	(void)memo_write(&old_sacct_format, path, &body, &ignored);
	buf_free(&body);
	free(path);
}
