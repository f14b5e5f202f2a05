/* tree_stat in two halves, for typed paths. */
#include "ccsync/files/async_stat.h"

#include "ccsync/base/path.h"

bool async_stat_send(struct async_stat *glance, const struct location *root, enum link_rule links,
	struct error *err)
{
	if (glance->tree == NULL && !location_tree(root, &glance->tree, err))
		return false;
	glance->tree->follow_all = links == LINKS_FOLLOWED;
	/* The local tree would look only at the wait, and see what was changed meanwhile. */
	if (root->remote == NULL)
		return tree_stat(glance->tree, &glance->found, err);
	glance->pending = tree_stat_send(glance->tree, &glance->found, err);
	return glance->pending;
}

bool async_stat_send_for(struct async_stat *glance, const struct location *location,
	enum link_rule last, struct error *err)
{
	struct rooted at = rooted_at_parent(location->path);

	listing_add_path(&glance->found, at.path);

	const bool ok = path_is_safe(at.path)
		? async_stat_send(glance, &(struct location){location->remote, at.root}, last, err)
		: location_error(location, FAULT_TOO_LONG, "find", err);
	rooted_free(&at);
	return ok;
}

bool async_stat_wait(struct async_stat *glance, bool ok, struct error *err)
{
	struct error later;
	const bool heard =
		!glance->pending || tree_stat_wait(glance->tree, &glance->found, ok ? err : &later);

	glance->pending = false;
	return ok && heard;
}

void async_stat_free(struct async_stat *glance)
{
	tree_free(glance->tree);
	listing_free(&glance->found);
	*glance = (struct async_stat){0};
}
