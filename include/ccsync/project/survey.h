/* The layout of one account: its home, group, scratch and nearline folders, as found there. */
#pragma once

#include "ccsync/project/site.h"
#include "ccsync/project/storage.h"

#define SURVEY_VARIABLE_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum area { AREA_OTHER, AREA_HOME, AREA_GROUP, AREA_SCRATCH, AREA_NEARLINE, AREA_COUNT };

/* A folder in which an area starts. */
struct landmark {
	enum area area;
	char *path; /* absolute, as the user knows it; for a group, it ends in the group's name */
	char *resolved; /* without links */
	bool shared;    /* a whole disk, not a folder of the user's */
};

struct survey {
	struct site site;
	char *user, *home;        /* `home` is resolved */
	struct strlist variables; /* "SCRATCH=/scratch/alice" */
	struct {
		struct landmark *items;
		size_t count, capacity;
	} landmarks;
	bool has_quota_command;
	int64_t taken; /* in seconds */
};

/* Looks at the cluster, and keeps what it finds. `group` is one more name to try, or NULL. */
bool survey_take(
	struct survey *survey, const struct storage *storage, const char *group, struct error *err);
/* The kept survey if it is less than a day old, or else a new one. */
bool survey_get(struct survey *survey, const struct storage *storage, struct error *err);
void survey_free(struct survey *survey);

/* `survey->home` stays NULL if the file is missing, damaged or of a newer version. */
void survey_load(struct survey *survey, const char *file);
void survey_keep(const struct survey *survey, const struct destination *destination);

void survey_add(
	struct survey *survey, enum area area, const char *path, const char *resolved, bool shared);
/* The innermost landmark that holds the resolved path, or NULL. */
const struct landmark *survey_landmark(const struct survey *survey, const char *resolved);
enum area survey_area(const struct survey *survey, const char *resolved);
/* The first of the user's own folders in an area, or NULL. */
const struct landmark *survey_first(const struct survey *survey, enum area area);
const char *survey_area_name(enum area area);

/*
 * Fills in ~, {user}, {initial} and the variables that are known. It stops at any other variable,
 * leaving out the name that this is in, and clears `*whole`. The caller frees the result.
 */
char *survey_expand(const struct survey *survey, const char *pattern, bool *whole);
/* An absolute path, from "~/" if it lies in the home folder. The caller frees it. */
char *survey_show(const struct survey *survey, const char *path);
