/* A project: a folder tied to destinations on clusters, and its settings. */
#pragma once

#include "ccsync/config/destination.h"

struct project {
	char *root;     /* absolute and resolved; NULL outside a project */
	char *here;     /* the current folder relative to the root; "" at the root */
	char *checkout; /* an id that no copy of this folder shares */
	struct {
		struct destination *items; /* the default first */
		size_t count, capacity;
	} destinations;
	struct settings *settings;
	struct destination other; /* the last host that was none of the destinations */
};

/*
 * Reads the user's settings and, if the current folder is in a project, that project's. Outside
 * one it succeeds with `root` NULL. A .ccsync folder at a path where this user never ran init is
 * an ERROR_USAGE that says so.
 */
bool project_open(struct project *project, struct error *err);
/* The user's settings alone, as if the current folder were in no project. */
bool project_open_user(struct project *project, struct error *err);
void project_free(struct project *project);

/*
 * The two halves of project_open, without its check of trust, for init. The first gives the current
 * folder and the nearest one above with settings, or NULL; the caller frees both. The second reads
 * the settings for `project->root`.
 */
bool project_find(char **root, char **current, struct error *err);
bool project_read(struct project *project, struct error *err);
/* project_read with the check of trust, which gives the checkout's id. */
bool project_read_trusted(struct project *project, struct error *err);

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
