/* A project: a folder tied to destinations on clusters, and its settings. */
#pragma once

#include "ccsync/remote/remote.h"

/* One [remote NAME] of the settings, with the general settings folded in. */
struct destination {
	char *name;
	char *path; /* absolute, or relative to the home folder; "" outside a project */
	char *site; /* the profile that the settings pick, or NULL to go by the host */
	struct remote_options ssh;
};

struct project {
	char *root;     /* absolute and resolved; NULL outside a project */
	char *here;     /* the current folder relative to the root; "" at the root */
	char *checkout; /* an id that no copy of this folder shares */
	struct {
		struct destination *items; /* the default first */
		size_t count, capacity;
	} destinations;
};

/*
 * Reads the user's settings and, if the current folder is in a project, that project's. Outside
 * one it succeeds with `root` NULL. A .ccsync folder at a path where this user never ran init is
 * an ERROR_USAGE that says so.
 */
bool project_open(struct project *project, struct error *err);
void project_free(struct project *project);

/*
 * The destination called `name`, or the default one for NULL. With `any_host`, a name that is none
 * of the project's is taken as [USER@]HOST or a site's short name, with the home folder as its
 * path. The project owns the result, which stays valid until the next call.
 */
bool project_destination(struct project *project, const char *name, bool any_host,
	const struct destination **destination, struct error *err);

/* Turns a path as the user typed it into one relative to the root, which the caller frees. */
bool project_relative(
	const struct project *project, const char *typed, char **path, struct error *err);

/*
 * True once a day for each `topic`: a warning that stays true is then given in full, and otherwise
 * in a few words. Kept in the project, or in the user's state outside one.
 */
bool project_warning_due(const struct project *project, const char *topic);
