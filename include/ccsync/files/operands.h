/* What removing and moving share. Only src/sync/manage uses it. */
#pragma once

#include "ccsync/files/manage.h"

/* Typed paths, pinned down so that no link is left in them but the last name. */
struct subjects {
	struct tree *tree;      /* the whole machine, from "/" */
	struct listing entries; /* sorted */
	struct strlist present; /* the paths that exist, as typed */
};

struct subject_rules {
	const char *verb;
	const struct strlist *landmarks; /* or NULL */
	bool missing_ok;
	struct place *also; /* more to locate on the way, from the home folder */
	size_t also_count;
};

/* One round trip. Refuses a path with no last name, and a landmark or a folder above one. */
bool subjects_find(struct subjects *subjects, struct remote *remote, const struct strlist *paths,
	const struct subject_rules *rules, struct error *err);
void subjects_free(struct subjects *subjects);

/* Adds `top` and all below it to `contents`, sorted. Fails unless all of it could be read. */
bool subjects_contents(
	struct tree *tree, const struct entry *top, struct listing *contents, struct error *err);

/* Moves `from` to another disk: copies it, and then removes each original that has not changed. */
bool subjects_carry(
	struct tree *tree, const struct entry *from, const struct entry *to, struct error *err);
