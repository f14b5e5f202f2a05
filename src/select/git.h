/* The questions that are put to git. Where it is not installed, its defaults answer. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

struct git_settings {
	/* Absolute, or relative to the top of the work tree. The caller frees it. */
	char *excludes_file;
	bool ignore_case;
	bool precompose; /* core.precomposeUnicode */
};

/* Runs git in `folder` with `input` (or NULL), and fills `out`. Fails unless it exits with 0. */
bool git_run(const char *folder, const char *const *argv, const struct buf *input, struct buf *out,
	struct error *err);

/* Fails if git does, and if it will not read the repository that `in_repository` promises. */
bool git_read_settings(
	const char *folder, bool in_repository, struct git_settings *settings, struct error *err);

/* Fills `paths` with those tracked below `folder`: relative to it, sorted, each ended by NUL. */
bool git_list_tracked(const char *folder, struct buf *paths, struct error *err);
