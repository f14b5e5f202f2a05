/* git's current commit, and how the project differs from it. The repository is only read. */
#pragma once

#include "ccsync/base/map.h"
#include "ccsync/tree/listing.h"

struct commit {
	const char *id;               /* NULL if git has no commit of any of the project's files */
	bool edited;                  /* a tracked file of the project differs from it */
	struct map tracked, reported; /* paths in the project; `reported` by `git status` */
	struct buf status, index;     /* what the rest borrows from */
};

/* Where git is missing or fails, there is no commit. */
void commit_read(struct commit *commit, const char *root);
void commit_free(struct commit *commit);

/* True if the commit has the file as it is now. */
bool commit_holds(const struct commit *commit, const char *path);
/* True if a tracked file was edited, or one of `files` is neither tracked nor ignored. */
bool commit_is_dirty(const struct commit *commit, const struct listing *files);

/* Replaces `content` with the file in the commit `id`. False unless it has the entry's hash. */
bool commit_read_file(
	const char *root, const char *id, const struct listing_entry *file, struct buf *content);
