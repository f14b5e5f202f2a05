/*
 * The folders of a destination that `push --scratch` put on scratch. Each is a link there, to its
 * place. The list is kept in the project.
 */
#pragma once

#include "ccsync/storage/layout.h"

struct scratch_links {
	struct strlist folders; /* paths in the project; none is inside another */
	struct strlist places;  /* for each, the absolute path on scratch */
};

/* A list that is missing, or was made for another destination, is empty. */
bool scratch_links_load(struct scratch_links *links, const char *root,
	const struct destination *destination, struct error *err);
bool scratch_links_save(const struct scratch_links *links, const char *root,
	const struct destination *destination, struct error *err);
/* Takes the folder, and those inside it, off the list. */
void scratch_links_drop(struct scratch_links *links, const char *folder);
void scratch_links_free(struct scratch_links *links);

/*
 * The folder that holds the places of the destination at `resolved`, and of no other; NULL if the
 * account has no scratch. The caller frees it.
 */
char *scratch_links_top(const struct layout *layout, const char *resolved);

/* Makes the folders above a place. Only the user can enter them. */
bool scratch_links_make_parents(const struct storage_context *storage, const char *folder,
	const char *place, struct error *err);

/*
 * Makes each place and link that is missing. A folder is taken off the list, for good, if
 * something else stands where its link belongs, or if nothing is left of it anywhere.
 */
bool scratch_links_repair(
	struct scratch_links *links, const struct storage_context *storage, struct error *err);
/* Makes one place, and its link unless that is there. */
bool scratch_links_make(const struct storage_context *storage, const char *folder,
	const char *place, bool has_link, struct error *err);

/* Asks whether each link still leads to a folder, along with the next request. */
struct scratch_links_check {
	struct tree *tree; /* NULL unless an answer is awaited */
	struct listing found;
};

/* Sends nothing for an empty list. Follow it with the wait, even if it fails. */
bool scratch_links_check_send(struct scratch_links_check *check, const struct scratch_links *links,
	const struct storage_context *storage, struct error *err);
/* Sets `*broken` if a repair is needed. */
bool scratch_links_check_wait(struct scratch_links_check *check, bool *broken, struct error *err);
