/*
 * Advice on where things are written: scratch, nearline and quotas. A host's layout is surveyed
 * once a day and kept in the user's state. Warnings go through base/log.h, in full once a day.
 * Each call gets and frees its own trees, so no other call on the remote may be under way.
 */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/config/project.h"
#include "ccsync/storage/probe.h"

/* All is borrowed. The project may have no root, and the destination may be any host. */
struct storage {
	const struct project *project;
	const struct destination *destination;
	struct remote *remote;
};

/*
 * Refuses a destination on nearline or in place of a home folder, and warns of one on scratch.
 * When today's warning has been given already, `brief` gets a few words for the summary line, and
 * is empty otherwise. Costs no round trip, unless the destination was never looked at.
 */
bool storage_before_push(
	const struct storage *storage, struct short_text *brief, struct error *err);

/* Looks at the destination now. If it is in another area than before, as storage_before_push. */
bool storage_judge_again(
	const struct storage *storage, struct short_text *brief, struct error *err);

/*
 * Looks at the destination again if that was last done a day ago, or if `moved` says that it may be
 * another folder now (files were missing there). Call it once the summary has been printed.
 */
void storage_after_push(const struct storage *storage, bool moved);

/*
 * The same check for any path that is about to be written: absolute or relative to the home
 * folder, existing or not. Only a `whole_tree` is refused on nearline. One round trip.
 */
bool storage_check_write(const struct storage *storage, const char *path, bool whole_tree,
	struct short_text *brief, struct error *err);

/*
 * Paths are absolute or relative to `folder`. Those in `writes` may be as the script has them, with
 * ~, $HOME, $USER, $SCRATCH and the like; each is judged up to its first unknown variable.
 */
struct job_places {
	const char *folder;  /* it is submitted from here; absolute, or relative to the home */
	struct strlist logs; /* Slurm's own output and error files; patterns such as %j may stay */
	struct strlist writes;   /* what the script writes or changes to */
	struct strlist mentions; /* its other paths, which matter only if they lead to scratch */
	/* More paths for probe_paths, to share the round trip. Each gets a probe in `found`. */
	struct strlist also;
	struct probe *found;
};

/* Warns of a job that writes to scratch, and refuses one that is sure to fail. One round trip. */
bool storage_check_job(
	const struct storage *storage, const struct job_places *job, struct error *err);

/* Refuses to add more below `path` than there is room for. A little costs no round trip. */
bool storage_admit(const struct storage *storage, const char *path, uint64_t bytes, uint64_t files,
	struct error *err);

/*
 * After a write to `path` (absolute, or relative to the home folder) failed with a fault_is_full
 * fault: sets `err` to which limit was hit, with figures and the next step. Returns false.
 */
bool storage_explain_full(
	const struct storage *storage, const char *path, enum fault fault, struct error *err);

/*
 * Adds the absolute paths that may not be removed or moved: the home, group and scratch folders,
 * the links that lead to them, and the folders that hold those links.
 */
bool storage_landmarks(const struct storage *storage, struct strlist *folders, struct error *err);
