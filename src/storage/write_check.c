/* The checks of the area in which a push or a copy writes. */
#include "ccsync/storage/write_check.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/destination_cache.h"
#include "ccsync/storage/path_info.h"
#include "ccsync/storage/scratch_warning.h"

static bool check_not_nearline(enum layout_area area, const char *shown, struct error *err)
{
	return area != LAYOUT_NEARLINE ||
		error_set(err, ERROR_USAGE,
			"choose project space, or pack the files with tar and `ccsync cp` that",
			"%s is on nearline, which is tape: it is for a few large archives, and "
			"jobs cannot read it",
			shown);
}

bool write_check_destination(
	const struct layout *layout, const char *shown, const char *resolved, struct error *err)
{
	if (!check_not_nearline(layout_area(layout, resolved), shown, err))
		return false;
	for (size_t i = 0; i < layout->roots.count; i++) {
		const struct layout_root *root = &layout->roots.items[i];
		const char *rest = path_below(root->resolved, resolved);

		if (rest != NULL && (rest[0] == '\0' || root->area == LAYOUT_HOME))
			return error_set(err, ERROR_USAGE, "name a folder for this project alone",
				"%s cannot be a destination: it %s a whole %s folder", shown,
				rest[0] == '\0' ? "is" : "holds",
				root->area == LAYOUT_GROUP ? "group's"
							   : layout_area_name(root->area));
		if (path_below(root->path, resolved) != NULL)
			return error_set(err, ERROR_USAGE, "name a folder for this project alone",
				"%s cannot be a destination: it holds the symlink to %s space",
				shown, layout_area_name(root->area));
	}
	return true;
}

/* A refused destination is cached with an empty path, so that each push probes it again. */
static bool probe_destination(
	const struct storage_context *storage, struct destination_cache *cache, struct error *err)
{
	const struct destination *destination = storage->destination;
	struct path_info info = {0};
	bool ok = path_info_get(&info, storage, destination->path, err);

	if (ok) {
		ok = write_check_destination(&info.layout, info.shown, info.probe.resolved, err);
		destination_cache_save(&info.layout, ok ? info.probe.resolved : "",
			storage->project->root, destination);
		destination_cache_free(cache);
		cache->site = xstrdup(info.layout.site.name);
		cache->area = info.area;
	}
	path_info_free(&info);
	return ok;
}

bool write_check_before_push(
	const struct storage_context *storage, struct short_text *brief, struct error *err)
{
	const struct destination *destination = storage->destination;
	struct destination_cache cache = {0};
	struct site site = {0};
	bool ok = true;

	brief->text[0] = '\0';
	destination_cache_load(&cache, storage->project->root, destination);
	if (cache.resolved == NULL || cache.resolved[0] == '\0' ||
		(cache.area == LAYOUT_SCRATCH && !site_check_name(cache.site, err)))
		ok = probe_destination(storage, &cache, err);
	if (ok && cache.area == LAYOUT_SCRATCH) {
		ok = site_load(&site, cache.site, err);
		if (ok)
			scratch_warning_for_path(
				storage, &site, destination->path, destination->path, brief);
	}
	site_free(&site);
	destination_cache_free(&cache);
	return ok;
}

bool write_check_again(
	const struct storage_context *storage, struct short_text *brief, struct error *err)
{
	struct destination_cache cache = {0};

	destination_cache_load(&cache, storage->project->root, storage->destination);

	const enum layout_area before = cache.area;
	const bool ok = probe_destination(storage, &cache, err) &&
		(cache.area == before || write_check_before_push(storage, brief, err));
	destination_cache_free(&cache);
	return ok;
}

void write_check_after_push(const struct storage_context *storage, bool moved)
{
	struct destination_cache cache = {0};
	struct short_text brief;
	struct error err;

	destination_cache_load(&cache, storage->project->root, storage->destination);
	if ((moved || !clock_within_a_day(cache.taken)) &&
		!write_check_again(storage, &brief, &err))
		(err.kind == ERROR_USAGE ? log_warning : log_verbose)("%s", err.message);
	destination_cache_free(&cache);
}

bool write_check_path(const struct storage_context *storage, const char *path, bool whole_tree,
	struct path_info *info, struct short_text *brief, struct error *err)
{
	const bool ok = path_info_get(info, storage, path, err) &&
		(!whole_tree || check_not_nearline(info->area, info->shown, err));

	brief->text[0] = '\0';
	if (ok && info->area == LAYOUT_SCRATCH)
		scratch_warning_for_path(storage, &info->layout.site, "copy", path, brief);
	return ok;
}
