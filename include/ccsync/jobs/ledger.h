/*
 * What ccsync remembers of one remote's jobs: a file for each, in .ccsync/jobs/REMOTE/, or in the
 * user's state outside a project. Reading needs no lock; changing a record that exists does.
 */
#pragma once

#include "ccsync/config/project.h"
#include "ccsync/jobs/job.h"

struct ledger {
	char *folder;
	char *remote; /* the remote's name, made fit to be a folder's */
	int lock;
};

/* Touches no file. */
void ledger_open(struct ledger *ledger, const struct project *project, const char *remote);
void ledger_close(struct ledger *ledger);

bool ledger_lock(struct ledger *ledger, struct error *err);
/* False, at once, if another command has it. */
bool ledger_try_lock(struct ledger *ledger);
void ledger_unlock(struct ledger *ledger);

enum ledger_scope {
	LEDGER_ALL,
	LEDGER_OPEN,       /* see job_is_open */
	LEDGER_UNSEARCHED, /* see job_is_unsearched */
	LEDGER_UNREPORTED, /* the follower has fetched it, and no pull-logs has reported it */
	LEDGER_UNTOLD,     /* likewise, and no command has told of it */
};

/* For the last two scopes. They need no lock, and only one caller's ledger_unmark is true. */
bool ledger_mark(
	const struct ledger *ledger, enum ledger_scope scope, uint32_t number, struct error *err);
bool ledger_unmark(const struct ledger *ledger, enum ledger_scope scope, uint32_t number);
bool ledger_is_marked(const struct ledger *ledger, enum ledger_scope scope, uint32_t number);

/* Appends the recorded jobs in rising order, at the cost of listing one folder. */
void ledger_list(const struct ledger *ledger, enum ledger_scope scope, struct job_ids *ids);

/*
 * Adds the job to `jobs` unless it is there: as recorded, or else blank. A damaged record counts as
 * none. Pointers into `jobs` become invalid.
 */
bool ledger_load(
	const struct ledger *ledger, uint32_t number, struct job_list *jobs, struct error *err);
/* The same for many ids, in any order and with repeats. */
bool ledger_load_all(const struct ledger *ledger, const struct job_ids *ids, struct job_list *jobs,
	struct error *err);
/* Loads the newest `most` recorded jobs into the empty `jobs`, and keeps those that pass. */
bool ledger_load_if(const struct ledger *ledger, enum ledger_scope scope, size_t most,
	bool (*passes)(const struct job *), struct job_list *jobs, struct error *err);
/* Writes nothing if the job is as it was loaded. */
bool ledger_save(const struct ledger *ledger, struct job *job, struct error *err);
/* The same for each job of which anything is known. */
bool ledger_save_all(const struct ledger *ledger, struct job_list *jobs, struct error *err);

/*
 * Of several remotes, the one that the job was submitted to: the latest to have given the project a
 * job of that number, or else the first that has seen one. NULL stands for the default.
 */
const char *ledger_remote_of(const struct project *project, uint32_t number);
/* For completion: adds the ids of the project's newest jobs on each remote, and never connects. */
void ledger_known_ids(const struct project *project, struct strlist *ids);
