/* One path on a cluster, seen against the account's layout. */
#pragma once

#include "ccsync/storage/layout.h"
#include "ccsync/storage/probe.h"

struct path_info {
	struct layout survey;
	struct probe probe;
	const struct area_root *landmark; /* in `survey`; or NULL */
	enum layout_area area;
	char *shown;
	bool locked; /* by owner and mode, the user cannot write there; an ACL may say otherwise */
};

/* The path is absolute or relative to the home. Uses `seen->survey` if that is filled in. */
bool path_info_get(
	struct path_info *seen, const struct storage *storage, const char *path, struct error *err);
/* Refuses it as a destination if it is a file, or lies below one. Sets `locked`. */
bool path_info_check_folder(struct path_info *seen, struct remote *remote, struct error *err);
void path_info_free(struct path_info *seen);

/* "narval:~/path". The caller frees it. */
char *path_info_name(const struct storage *storage, const char *path);
