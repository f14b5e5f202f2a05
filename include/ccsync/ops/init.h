/* `init`: tying a folder to a destination, or adopting settings that came with it. */
#pragma once

#include "ccsync/storage/path_info.h"

/* Each is NULL unless it was given. */
struct setup_request {
	const char *host, *remote, *group, *name, *path, *site;
	/* Lets the user choose among several groups, or returns false. NULL if nobody can. */
	bool (*ask_group)(const struct strlist *groups, size_t *chosen);
};

struct setup {
	char *root;
	struct destination destination;
	struct path_info seen; /* of the destination */
};

/* Warns of what is unusual about the destination. Writes nothing here unless it succeeds. */
bool setup_run(struct setup *setup, const struct setup_request *request, struct error *err);
void setup_free(struct setup *setup);

/* The part of setup_run that needs the cluster: sets `destination.path` and `seen`. */
bool setup_place(struct setup *setup, const struct setup_request *request,
	const struct storage *storage, struct error *err);

/* Reads and then trusts the nearest .ccsync. Adds the paths of its hooks, from the root. */
bool setup_adopt(
	struct project *project, struct strlist *hooks, bool *was_trusted, struct error *err);
