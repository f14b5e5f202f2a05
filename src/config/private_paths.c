/* Checks the local paths that the user names for downloads. */
#include "ccsync/config/private_paths.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/alloc.h"
#include "ccsync/base/path.h"

/* Resolves the nearest folder that exists, since a link on the way may lead anywhere. */
bool private_paths_contain(const char *path)
{
	char *whole = path_from(".", path), *part = xstrdup(whole), *resolved = NULL;

	while ((resolved = realpath(part, NULL)) == NULL && path_to_parent(part))
		continue;

	const bool covered = (resolved != NULL && path_is_private(resolved)) ||
		path_is_private(whole + strlen(part));
	free(resolved);
	free(part);
	free(whole);
	return covered;
}

bool private_paths_check_download(const char *source, const char *target, struct error *err)
{
	struct stat st;
	const bool into = stat(target, &st) == 0 && S_ISDIR(st.st_mode);
	char *tidy = path_tidy(source);
	const bool ok =
		!private_paths_contain(target) && !(into && path_is_private(path_name(tidy)));

	free(tidy);
	return ok ||
		error_set(err, ERROR_CONFLICT,
			"copy it to another name, read it, and move it there yourself",
			"nothing was copied: %s would go into a .git or .ccsync here, from which "
			"programs get run",
			source);
}
