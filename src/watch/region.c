/* Lists of paths that stay short. */
#include "ccsync/watch/region.h"

#include "ccsync/base/path.h"

void region_add(struct strlist *region, const char *path)
{
	struct strlist merged = {0};

	if (path_below_any(path, region))
		return;
	if (region->count == REGION_PATHS_MAX)
		path = "";
	for (size_t i = 0; i < region->count; i++)
		if (path_below(region->items[i], path) == NULL)
			strlist_add(&merged, region->items[i]);
	strlist_add(&merged, path);
	strlist_free(region);
	*region = merged;
}

void region_add_all(struct strlist *region, const struct strlist *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		region_add(region, paths->items[i]);
}

bool region_is_everything(const struct strlist *region)
{
	return strlist_has(region, "");
}
