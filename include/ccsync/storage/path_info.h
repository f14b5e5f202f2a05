/* One path on a cluster: where it leads, and in which area of the account's layout that is. */
#pragma once

#include "ccsync/storage/layout.h"
#include "ccsync/storage/probe.h"

struct path_info {
	struct layout layout;
	struct probe probe;
	const struct layout_root *root; /* in `layout`; or NULL */
	enum layout_area area;
	char *shown;
	bool unwritable; /* going by owner and mode; an ACL may say otherwise */
};

/* The path is absolute or relative to the home. Uses `info->layout` if that is filled in. */
bool path_info_get(struct path_info *info, const struct storage_context *storage, const char *path,
	struct error *err);
/* Refuses it as a destination if it is a file, or lies below one. Sets `unwritable`. */
bool path_info_check_folder(struct path_info *info, struct remote *remote, struct error *err);
/* The group in whose space it lies, or NULL. */
const char *path_info_group(const struct path_info *info);
void path_info_free(struct path_info *info);

/* "narval:~/path". The caller frees it. */
char *path_info_name(const struct storage_context *storage, const char *path);
