/* Where a path leads, and in which area that is. */
#include "ccsync/storage/path_info.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/config/names.h"
#include "ccsync/storage/layout_detect.h"

char *path_info_name(const struct storage_context *storage, const char *path)
{
	char *written = names_show_path(path);
	char *name = xasprintf("%s:%s", storage->destination->name, written);

	free(written);
	return name;
}

bool path_info_get(struct path_info *info, const struct storage_context *storage, const char *path,
	struct error *err)
{
	if ((info->layout.home == NULL && !layout_detect_cached(&info->layout, storage, err)) ||
		!probe_paths(storage->remote, &path, 1, &info->probe, err))
		return false;
	info->root = layout_root_of(&info->layout, info->probe.resolved);
	info->area = layout_area(&info->layout, info->probe.resolved);
	info->shown = path_info_name(storage, path);
	return true;
}

bool path_info_check_folder(struct path_info *info, struct remote *remote, struct error *err)
{
	enum { NEAREST, HOME };
	const char *const paths[] = {
		[NEAREST] = info->probe.there.resolved, [HOME] = info->layout.home};
	struct listing_entry found[COUNT_OF(paths)];

	if (!probe_stat(remote, paths, COUNT_OF(paths), found, err))
		return false;
	if (found[NEAREST].stamp.type == STAMP_FILE)
		return error_set(err, ERROR_USAGE,
			"choose another with the --name or --dest of `ccsync init`",
			"%s cannot be a destination: %s is a file", info->shown, paths[NEAREST]);
	info->unwritable = found[NEAREST].stamp.type == STAMP_FOLDER &&
		found[NEAREST].uid != found[HOME].uid &&
		(found[NEAREST].stamp.mode & (S_IWGRP | S_IWOTH)) == 0 && found[HOME].uid != 0;
	return true;
}

const char *path_info_group(const struct path_info *info)
{
	return info->area == LAYOUT_GROUP ? path_name(info->root->path) : NULL;
}

void path_info_free(struct path_info *info)
{
	layout_free(&info->layout);
	probe_free(&info->probe);
	free(info->shown);
	*info = (struct path_info){0};
}
