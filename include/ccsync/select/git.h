/* The two questions that are put to git. Where it is not installed, its defaults answer. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

struct git_settings {
	char *excludes_file; /* absolute, or relative to the top of the work tree; the caller frees
				it */
	bool ignore_case;
};

/* Fails if git does, and if it will not read the repository that `in_repository` promises. */
bool git_read_settings(
	const char *folder, bool in_repository, struct git_settings *settings, struct error *err);

/* Fills `paths` with those tracked below `folder`: relative to it, sorted, each with a terminator.
 */
bool git_list_tracked(const char *folder, struct buf *paths, struct error *err);
