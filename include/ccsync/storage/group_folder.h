/* The folders of the user's groups in project space. */
#pragma once

#include "ccsync/storage/layout.h"

/* Adds the groups' names, sorted. */
void group_folder_names(const struct layout *layout, struct strlist *names);
/* NULL if the group has no folder. */
const struct layout_root *group_folder_find(const struct layout *layout, const char *name);
/* Makes GROUP/USER, with the group and setgid, unless it is there. */
bool group_folder_add_user(const struct layout *layout, struct remote *remote,
	const struct layout_root *group, struct error *err);
