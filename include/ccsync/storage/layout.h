/* The layout of one account: its home, group, scratch and nearline folders, as found there. */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/config/site.h"
#include "ccsync/storage/context.h"
#include "ccsync/storage/probe.h"

enum layout_area {
	LAYOUT_OTHER,
	LAYOUT_HOME,
	LAYOUT_GROUP,
	LAYOUT_SCRATCH,
	LAYOUT_NEARLINE,
	LAYOUT_AREA_COUNT
};

/* A folder in which an area starts. */
struct layout_root {
	enum layout_area area;
	char *path; /* absolute, as the user knows it; for a group, it ends in the group's name */
	char *resolved; /* without links */
	bool shared;    /* a whole disk, not a folder of the user's */
};

struct layout {
	struct site site;
	char *user, *home;        /* `home` is resolved */
	struct strlist variables; /* "SCRATCH=/scratch/alice" */
	struct {
		struct layout_root *items;
		size_t count, capacity;
	} roots;
	bool has_quota_command;
	int64_t checked_at; /* in seconds */
};

/* Asks the cluster, and caches the result. `group` is one more name to try, or NULL. */
bool layout_detect(struct layout *layout, const struct storage_context *storage, const char *group,
	struct error *err);
/* The cached layout if it is less than a day old, or else layout_detect. */
bool layout_get(struct layout *layout, const struct storage_context *storage, struct error *err);
void layout_free(struct layout *layout);

/* `layout->home` stays NULL if the file is missing, damaged or of a newer version. */
void layout_load(struct layout *layout, const char *file);

void layout_add(struct layout *layout, enum layout_area area, const char *path,
	const char *resolved, bool shared);
/* The innermost root that holds the resolved path, or NULL. */
const struct layout_root *layout_root_of(const struct layout *layout, const char *resolved);
enum layout_area layout_area(const struct layout *layout, const char *resolved);
/* The first of the user's own folders in an area, or NULL. */
const struct layout_root *layout_first(const struct layout *layout, enum layout_area area);
const char *layout_area_name(enum layout_area area);

/*
 * Fills in ~, {user}, {initial} and the variables that are known. It stops at any other variable,
 * leaving out the name that this is in, and clears `*whole`. The caller frees the result.
 */
char *layout_expand(const struct layout *layout, const char *pattern, bool *whole);
/* An absolute path, from "~/" if it lies in the home folder. The caller frees it. */
char *layout_show(const struct layout *layout, const char *path);

/*
 * Adds the absolute paths that may not be removed or moved: the home, group and scratch folders,
 * the links that lead to them, the folders that hold those links, the user's own folder in each
 * group's, and the folder that holds the destination.
 */
bool layout_protected_folders(
	const struct storage_context *storage, struct strlist *folders, struct error *err);
