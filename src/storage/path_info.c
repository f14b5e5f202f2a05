/* Where a path leads, and in which area that is. */
#include "ccsync/storage/path_info.h"

#include <stdlib.h>

#include "ccsync/config/names.h"

char *path_info_name(const struct storage *storage, const char *path)
{
	char *written = names_show_path(path);
	char *name = xasprintf("%s:%s", storage->destination->name, written);

	free(written);
	return name;
}

bool path_info_get(
	struct path_info *seen, const struct storage *storage, const char *path, struct error *err)
{
	if ((seen->survey.home == NULL && !layout_get(&seen->survey, storage, err)) ||
		!probe_paths(storage->remote, &path, 1, &seen->probe, err))
		return false;
	seen->landmark = layout_landmark(&seen->survey, seen->probe.resolved);
	seen->area = layout_area(&seen->survey, seen->probe.resolved);
	seen->shown = path_info_name(storage, path);
	return true;
}

bool path_info_check_folder(struct path_info *seen, struct remote *remote, struct error *err)
{
	enum { NEAREST, HOME };
	const char *const paths[] = {
		[NEAREST] = seen->probe.there.resolved, [HOME] = seen->survey.home};
	struct entry found[COUNT_OF(paths)];

	if (!probe_stat(remote, paths, COUNT_OF(paths), found, err))
		return false;
	if (found[NEAREST].stamp.type == ENTRY_FILE)
		return error_set(err, ERROR_USAGE,
			"choose another with the --name or --dest of `ccsync init`",
			"%s cannot be a destination: %s is a file", seen->shown, paths[NEAREST]);
	seen->locked = found[NEAREST].stamp.type == ENTRY_FOLDER &&
		found[NEAREST].uid != found[HOME].uid &&
		(found[NEAREST].stamp.mode & (S_IWGRP | S_IWOTH)) == 0 && found[HOME].uid != 0;
	return true;
}

void path_info_free(struct path_info *seen)
{
	layout_free(&seen->survey);
	probe_free(&seen->probe);
	free(seen->shown);
	*seen = (struct path_info){0};
}
