/* The rules on where files may go, as functions of a survey. Nothing here asks the cluster. */
#pragma once

#include "ccsync/storage/layout.h"

/* Refuses nearline, and a whole home, group or scratch folder. `shown` is for the message. */
bool advice_check_destination(
	const struct layout *survey, const char *shown, const char *resolved, struct error *err);
bool advice_check_tape(enum layout_area area, const char *shown, struct error *err);

/* "SUBJECT scratch: what the site does there", for a subject such as "narval:~/x is on". */
char *advice_scratch(const struct site *site, const char *subject);
/* Logs that, as a warning if it is risky. */
void advice_tell_scratch(const struct site *site, const char *subject);
/* Logs it only if it is due today for this topic, and returns whether it was. */
bool advice_tell_scratch_daily(const struct storage *storage, const struct site *site,
	const char *topic, const char *subject);
/* The same in a few words. */
struct short_text advice_scratch_brief(const struct site *site);
/* True if being on scratch deserves a warning, rather than a note. */
bool advice_scratch_is_risky(const struct site *site);

/* True if the site's jobs cannot write in this area. */
bool advice_read_only_in_jobs(const struct site *site, enum layout_area area);
/* Why jobs will fail when they are submitted from this area, or NULL. The caller frees it. */
char *advice_job_obstacle(const struct site *site, enum layout_area area);
/* The next step that moves the destination to where jobs work. The caller frees it. */
char *advice_job_remedy(const struct layout *survey, const struct destination *destination);
