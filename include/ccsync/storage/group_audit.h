/* Finds and repairs files that have lost their group, and folders that have lost setgid. */
#pragma once

#include "ccsync/storage/path_info.h"

enum { GROUP_AUDIT_ENTRIES_MAX = 1000000 };

enum group_audit_result {
	GROUP_AUDIT_NO_GROUP,     /* the destination is in no folder with setgid */
	GROUP_AUDIT_PARENT_OK,    /* it is yet to be made, and will get the group */
	GROUP_AUDIT_PARENT_WRONG, /* it is yet to be made, and would not */
	GROUP_AUDIT_SCANNED,      /* the counts are filled in */
};

struct group_audit {
	enum group_audit_result result;
	uint32_t uid, gid; /* the user's, and the group that all should have */
	size_t entries, unreadable, repaired;
	size_t of_others;              /* wrong, but owned by other users */
	size_t wrong_group, no_setgid; /* among `damaged` */
	struct listing damaged;        /* the user's own, sorted; the caller frees it */
};

/* With `fix`, the counts are those after the repair. Fails only if the cluster cannot be asked. */
bool group_audit_run(struct group_audit *audit, struct remote *remote, const struct path_info *info,
	bool fix, struct error *err);
