/* tree_stat in two halves, for typed paths. */
#include "files/async_stat.h"

#include "ccsync/base/path.h"

bool async_stat_send(struct async_stat *query, const struct location *root,
	enum location_links links, struct error *err)
{
	if (query->tree == NULL && !location_tree(root, &query->tree, err))
		return false;
	query->tree->follow_all = links == LOCATION_LINKS_FOLLOWED;
	/* The local tree would look only at the wait, and see what was changed meanwhile. */
	if (root->remote == NULL)
		return tree_stat(query->tree, &query->found, err);
	query->pending = tree_stat_send(query->tree, &query->found, err);
	return query->pending;
}

bool async_stat_send_for(struct async_stat *query, const struct location *location,
	enum location_links last, struct error *err)
{
	struct location_parts at = location_split_at_parent(location->path);

	listing_add_path(&query->found, at.path);

	const bool ok = path_is_safe(at.path)
		? async_stat_send(query, &(struct location){location->remote, at.root}, last, err)
		: location_error(location, FAULT_TOO_LONG, "find", err);
	location_parts_free(&at);
	return ok;
}

bool async_stat_wait(struct async_stat *query, bool ok, struct error *err)
{
	struct error later;
	const bool heard =
		!query->pending || tree_stat_wait(query->tree, &query->found, ok ? err : &later);

	query->pending = false;
	return ok && heard;
}

void async_stat_free(struct async_stat *query)
{
	tree_free(query->tree);
	listing_free(&query->found);
	*query = (struct async_stat){0};
}
