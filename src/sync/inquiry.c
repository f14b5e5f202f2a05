/* tree_stat in two halves, for typed paths. */
#include "ccsync/sync/inquiry.h"

#include "ccsync/base/path.h"

bool inquiry_send(struct inquiry *inquiry, const struct location *root, enum link_rule links,
	struct error *err)
{
	if (inquiry->tree == NULL && !location_tree(root, &inquiry->tree, err))
		return false;
	inquiry->tree->follow_all = links == LINKS_FOLLOWED;
	/* The local tree would look only at the wait, and see what was changed meanwhile. */
	if (root->remote == NULL)
		return tree_stat(inquiry->tree, &inquiry->found, err);
	inquiry->pending = tree_stat_send(inquiry->tree, &inquiry->found, err);
	return inquiry->pending;
}

bool inquiry_send_for(struct inquiry *inquiry, const struct location *location, enum link_rule last,
	struct error *err)
{
	struct rooted at = rooted_at_parent(location->path);

	listing_add_path(&inquiry->found, at.path);

	const bool ok = path_is_safe(at.path)
		? inquiry_send(inquiry, &(struct location){location->remote, at.root}, last, err)
		: location_error(location, FAULT_TOO_LONG, "find", err);
	rooted_free(&at);
	return ok;
}

bool inquiry_wait(struct inquiry *inquiry, bool ok, struct error *err)
{
	struct error later;
	const bool heard = !inquiry->pending ||
		tree_stat_wait(inquiry->tree, &inquiry->found, ok ? err : &later);

	inquiry->pending = false;
	return ok && heard;
}

void inquiry_free(struct inquiry *inquiry)
{
	tree_free(inquiry->tree);
	listing_free(&inquiry->found);
	*inquiry = (struct inquiry){0};
}
