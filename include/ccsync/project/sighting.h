/* One path on a cluster, seen against the account's layout. */
#pragma once

#include "ccsync/project/probe.h"
#include "ccsync/project/survey.h"

struct sighting {
	struct survey survey;
	struct probe probe;
	const struct landmark *landmark; /* in `survey`; or NULL */
	enum area area;
	char *shown;
	bool locked; /* by owner and mode, the user cannot write there; an ACL may say otherwise */
};

/* The path is absolute or relative to the home. Uses `seen->survey` if that is filled in. */
bool sighting_get(
	struct sighting *seen, const struct storage *storage, const char *path, struct error *err);
/* Refuses it as a destination if it is a file, or lies below one. Sets `locked`. */
bool sighting_check_folder(struct sighting *seen, struct remote *remote, struct error *err);
void sighting_free(struct sighting *seen);

/* "narval:~/path". The caller frees it. */
char *sighting_name(const struct storage *storage, const char *path);
