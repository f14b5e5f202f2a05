/* Job ids as the user types them, where `last` stands for the job that the project last submitted.
 */
#pragma once

#include "ccsync/jobs/ledger.h"

/* Notes the job that was just submitted. */
bool typed_ids_note_last(const struct ledger *ledger, uint32_t number, struct error *err);

/*
 * Adds the ids of 123, 123_4, 123_[1-4] or the same with `last`. If `*remote` is NULL, it becomes
 * the remote that the job was submitted to; it stays NULL for the default.
 */
bool typed_ids_add(const struct project *project, const char *typed, const char **remote,
	struct job_ids *ids, struct error *err);
/* True if the word has the form of one job's or task's id. */
bool typed_ids_is_one(const char *word);
/* Like typed_ids_add, for one job or task. */
bool typed_ids_read_one(const struct project *project, const char *typed, const char **remote,
	struct job_id *id, struct error *err);

/* Puts the number in place of `last` in the --dependency among sbatch's options. */
bool typed_ids_fill_dependency(const struct project *project, const char *remote,
	struct strlist *options, struct error *err);
