/* Checks a job's folder and the paths that it uses against the rules of the site. */
#pragma once

#include "ccsync/storage/layout.h"
#include "ccsync/storage/probe.h"

/*
 * Paths are absolute or relative to `folder`. Those in `writes` may be as the script has them, with
 * ~, $HOME, $USER, $SCRATCH and the like; each is checked up to its first unknown variable.
 */
struct job_rules_paths {
	const char *folder;  /* it is submitted from here; absolute, or relative to the home */
	struct strlist logs; /* Slurm's own output and error files; patterns such as %j may stay */
	struct strlist writes;   /* what the script writes or changes to */
	struct strlist mentions; /* its other paths, which matter only if they lead to scratch */
	/* More paths for probe_paths, to share the round trip. Each gets a probe in `found`. */
	struct strlist also;
	struct probe *found;
};

/* Warns of a job that writes to scratch, and refuses one that is sure to fail. One round trip. */
bool job_rules_check(const struct storage_context *storage, const struct job_rules_paths *job,
	struct error *err);

/* Why jobs will fail when they are submitted from this area, or NULL. The caller frees it. */
char *job_rules_problem(const struct site *site, enum layout_area area);
/* The next step that moves the destination to where jobs work. The caller frees it. */
char *job_rules_hint(const struct layout *layout, const struct destination *destination);
