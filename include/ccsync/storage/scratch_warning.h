/*
 * The warning that files are on scratch: whether it is a warning or a note, how often it is given,
 * and its words. The callers have found that a path's area (layout.h) is LAYOUT_SCRATCH.
 */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/config/site.h"
#include "ccsync/storage/context.h"

/* True if being on scratch deserves a warning, rather than a note. */
bool scratch_warning_is_serious(const struct site *site);
/* "SUBJECT is on scratch: what the site does there". The caller frees it. */
char *scratch_warning_text(const struct site *site, const char *subject);
/* Logs that. */
void scratch_warning_log(const struct site *site, const char *subject);

/* Logs it once a day for each `topic`. At other times, `brief` gets a few words for a summary. */
void scratch_warning_for_path(const struct storage_context *storage, const struct site *site,
	const char *topic, const char *path, struct short_text *brief);

struct scratch_warning_job {
	const char *path; /* the first on scratch that the job uses, resolved */
	bool writes;
	bool folder_on_scratch; /* the one from which it is submitted */
};

/* Logs it once a day, and at other times a short note. */
void scratch_warning_for_job(const struct storage_context *storage, const struct site *site,
	const struct scratch_warning_job *job);
