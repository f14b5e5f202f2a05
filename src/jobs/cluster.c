/* Paths on a cluster, and what is remembered of it between commands. */
#include "ccsync/jobs/cluster.h"

#include <stdlib.h>

#include "ccsync/config/destination.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"
#include "ccsync/storage/destination_cache.h"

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

struct storage_context cluster_storage(const struct cluster *cluster)
{
	return (struct storage_context){.project = cluster->project,
		.destination = cluster->destination,
		.remote = cluster->remote};
}

bool cluster_tree(const struct cluster *cluster, struct tree **tree, struct error *err)
{
	return probe_tree(cluster->remote, tree, err);
}

bool cluster_resolve(
	const struct cluster *cluster, const char *path, char **resolved, struct error *err)
{
	struct tree_place place = {.path = path};
	struct tree *home = NULL;
	const bool ok =
		remote_tree(cluster->remote, "", &home, err) && tree_locate(home, &place, 1, err);

	*resolved = place.resolved;
	tree_free(home);
	return ok;
}

bool cluster_destination(const struct cluster *cluster, char **resolved, struct error *err)
{
	struct destination_cache kept = {0};
	bool ok = true;

	destination_cache_load(&kept, cluster->project->root, cluster->destination);
	if (kept.resolved != NULL && kept.resolved[0] == '/' && clock_within_a_day(kept.taken))
		*resolved = xstrdup(kept.resolved);
	else
		ok = cluster_resolve(cluster, cluster->destination->path, resolved, err);
	destination_cache_free(&kept);
	return ok;
}

bool cluster_need_destination(const struct cluster *cluster, char **resolved, struct error *err)
{
	return cluster_destination(cluster, resolved, err) &&
		(*resolved != NULL ||
			error_set(err, ERROR_FAILED, "`ccsync push` creates it",
				"%s does not exist on %s", cluster->destination->path,
				remote_label(cluster->remote)));
}

static const struct state_file_format old_sacct_format = {"old sacct", 1};

static char *old_sacct_path(const struct cluster *cluster)
{
	const struct hash account = destination_account(cluster->destination);

	return state_file_user_path("old-sacct", &account, sizeof(account));
}

bool cluster_has_old_sacct(const struct cluster *cluster)
{
	char *path = old_sacct_path(cluster);
	struct buf body = {0};
	int64_t seen = 0;

	state_file_load_cache(&old_sacct_format, path, &body);

	struct reader in = reader_of(&body);
	const bool old = reader_i64(&in, &seen) && clock_within_a_day(seen);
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
	(void)state_file_save(&old_sacct_format, path, &body, &ignored);
	buf_free(&body);
	free(path);
}
