/* The layout of one account: its home, group, scratch and nearline folders, as found there. */
#pragma once

#include "ccsync/config/site.h"
#include "ccsync/storage/storage.h"

#define SURVEY_VARIABLE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum layout_area { AREA_OTHER, AREA_HOME, AREA_GROUP, AREA_SCRATCH, AREA_NEARLINE, AREA_COUNT };

/* A folder in which an area starts. */
struct area_root {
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
		struct area_root *items;
		size_t count, capacity;
	} landmarks;
	bool has_quota_command;
	int64_t taken; /* in seconds */
};

/* Looks at the cluster, and keeps what it finds. `group` is one more name to try, or NULL. */
bool layout_take(
	struct layout *survey, const struct storage *storage, const char *group, struct error *err);
/* The kept survey if it is less than a day old, or else a new one. */
bool layout_get(struct layout *survey, const struct storage *storage, struct error *err);
void layout_free(struct layout *survey);

/* `survey->home` stays NULL if the file is missing, damaged or of a newer version. */
void layout_load(struct layout *survey, const char *file);
void layout_keep(const struct layout *survey, const struct destination *destination);

void layout_add(struct layout *survey, enum layout_area area, const char *path,
	const char *resolved, bool shared);
/* The innermost landmark that holds the resolved path, or NULL. */
const struct area_root *layout_landmark(const struct layout *survey, const char *resolved);
enum layout_area layout_area(const struct layout *survey, const char *resolved);
/* The first of the user's own folders in an area, or NULL. */
const struct area_root *layout_first(const struct layout *survey, enum layout_area area);
const char *layout_area_name(enum layout_area area);

/*
 * Fills in ~, {user}, {initial} and the variables that are known. It stops at any other variable,
 * leaving out the name that this is in, and clears `*whole`. The caller frees the result.
 */
char *layout_expand(const struct layout *survey, const char *pattern, bool *whole);
/* An absolute path, from "~/" if it lies in the home folder. The caller frees it. */
char *layout_show(const struct layout *survey, const char *path);
