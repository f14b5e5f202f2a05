/* What git knows about a folder, beyond the .gitignore files: its settings and what it tracks. */
#pragma once

#include <pthread.h>

#include "ccsync/base/buf.h"
#include "ccsync/base/strlist.h"
#include "select/rules.h"

/* Paths in the order of git's index, or without regard to case if git has none. */
struct repository_paths {
	const char **items;
	size_t count, capacity;
};

struct repository {
	char *folder;           /* absolute. Tracked paths are relative to it */
	char *git_folder;       /* where the index is; NULL if there is no repository */
	bool ignore_case;       /* core.ignoreCase */
	bool precompose;        /* core.precomposeUnicode */
	struct rules local;     /* info/exclude */
	struct rules global;    /* core.excludesFile */
	struct strlist sources; /* the absolute paths of those two, the index and the like */
	pthread_mutex_t lock;   /* guards the rest, which is filled in on first use */
	bool asked;
	struct buf listing;
	struct repository_paths tracked;
	struct error *failure; /* why git could not list them; or NULL */
};

/* True if the absolute `folder` is the top of a work tree. */
bool repository_is_at(const char *folder);
/* The top of the work tree that holds the resolved `folder`, which the caller frees; or NULL. */
char *repository_top(const char *folder);

/*
 * Reads the settings for `folder`, which lies in the work tree at `top`, or in none for NULL. Where
 * git is not installed they are its defaults, and nothing is tracked. Free it even after a failure.
 */
bool repository_open(
	struct repository **repository, const char *folder, const char *top, struct error *err);
void repository_free(struct repository *repository);

/*
 * Asks git for the tracked paths, which the next two otherwise do on first use. All three are
 * thread-safe. If git fails, nothing is tracked and `failure` is set.
 */
void repository_prepare(struct repository *repository);
bool repository_tracks(struct repository *repository, const char *path);
/* A borrowed part of the tracked paths. */
struct repository_paths repository_tracked_below(struct repository *repository, const char *folder);
