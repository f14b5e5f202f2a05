/* Site profiles: what is known of a cluster before looking at it. */
#pragma once

#include "ccsync/config/inifile.h"

#define SITE_GENERIC "generic"

/* Which of a file's times decide when it is purged. */
enum site_purge {
	SITE_PURGE_UNKNOWN,
	SITE_PURGE_NEVER,
	SITE_PURGE_ATIME,
	SITE_PURGE_ATIME_CTIME,
	SITE_PURGE_ATIME_MTIME,
	SITE_PURGE_MTIME,
};

enum site_list {
	SITE_HOSTS,          /* patterns */
	SITE_REPLACES,       /* retired names and hosts */
	SITE_GROUP_FOLDERS,  /* each holds a folder or link for each group */
	SITE_GROUP_NAMES,    /* patterns */
	SITE_SCRATCH,        /* the user's own folders */
	SITE_SCRATCH_DISKS,  /* all below these is scratch too */
	SITE_NEARLINE,       /* each holds links to tape */
	SITE_NEARLINE_DISKS, /* all below these is tape */
	SITE_PURGE_LISTS,
	SITE_QUOTA_COMMAND,
	SITE_LIST_COUNT,
};

/* A text that the profile does not give is NULL, but for `name` and `title`. */
struct site {
	char *name, *title, *login, *scratch_note, *setup_note, *source, *checked;
	struct strlist lists[SITE_LIST_COUNT];
	unsigned port, purge_days, purge_day_of_month;
	enum site_purge purge;
	bool jobs_write_scratch_only, no_jobs_from_home, soft_scratch_quota;
};

/* The files of configs/sites/, ending with an empty one. */
struct site_text {
	const char *name, *text;
};

extern const struct site_text site_texts[];

/* Lets the keys of a profile replace what `site` has. */
bool site_parse(struct site *site, const char *origin, const char *text, struct error *err);

/* Adds the names of all profiles, the user's first. */
void site_names(struct strlist *names);
bool site_check_name(const char *name, struct error *err);

/*
 * The built-in profile, with the keys of the user's file of that name over it. The generic
 * profile's folders follow its own, in case the cluster differs from its profile.
 */
bool site_load(struct site *site, const char *name, struct error *err);
/* The profile with this short name or host, or the generic one. */
bool site_for_host(struct site *site, const char *host, struct error *err);
/* The profile that replaces this retired name or host, or the generic one. */
bool site_successor(struct site *site, const char *host, struct error *err);

bool site_is_generic(const struct site *site);
bool site_has_host(const struct site *site, const char *host);
/* True if one of the list's patterns matches. */
bool site_matches(const struct site *site, enum site_list list, const char *word);
void site_free(struct site *site);
