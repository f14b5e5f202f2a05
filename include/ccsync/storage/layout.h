/* The layout of one account: its home, group, scratch and nearline folders, as found there. */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/config/site.h"
#include "ccsync/storage/context.h"
#include "ccsync/storage/probe.h"

#define LAYOUT_VARIABLE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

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

void layout_free(struct layout *layout);

/* The file that caches the layout of the destination's account. The caller frees it. */
char *layout_file(const struct destination *destination);
void layout_save(const struct layout *layout, const struct destination *destination);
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
