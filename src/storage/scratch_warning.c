/* Decides when the user is told that files are on scratch, and in which words. */
#include "ccsync/storage/scratch_warning.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"
#include "ccsync/storage/path_info.h"
#include "ccsync/storage/purge.h"

bool scratch_warning_is_serious(const struct site *site)
{
	return site->purge != SITE_PURGE_NEVER && !site->jobs_write_scratch_only;
}

/* `start` leads up to the word "scratch". */
static char *full_text(const struct site *site, const char *start)
{
	char *rule = purge_rule_text(site);
	struct buf text = {0};

	buf_printf(&text, "%s scratch%s: %s", start,
		site->jobs_write_scratch_only ? ", the only place where jobs can write" : "", rule);
	if (site->purge != SITE_PURGE_NEVER)
		buf_add_text(&text, "; `ccsync scratch` shows what is at risk");
	free(rule);
	return buf_detach(&text);
}

static struct short_text brief_text(const struct site *site)
{
	struct short_text brief = {"on scratch, may be purged"};

	if (site->jobs_write_scratch_only)
		brief = (struct short_text){"on scratch, as jobs need"};
	else if (site->purge == SITE_PURGE_NEVER)
		brief = (struct short_text){"on scratch, not purged"};
	else if (site->purge != SITE_PURGE_UNKNOWN)
		(void)snprintf(brief.text, sizeof(brief.text), "on scratch, %hu-day purge",
			(unsigned short)site->purge_days);
	return brief;
}

static void log_full(const struct site *site, const char *start)
{
	char *text = full_text(site, start);

	(scratch_warning_is_serious(site) ? log_warning : log_note)("%s", text);
	free(text);
}

/* True once a day for each topic. The time is kept in the project, or else in the user's state. */
static bool is_due(const struct project *project, const char *topic)
{
	static const struct state_file_format format = {.name = "warning", .version = 1};
	char *path = project->root != NULL ? xasprintf("%s/" TREE_STATE "/warned/%s", project->root,
						     hash_hex(hash_of(topic, strlen(topic))).text)
					   : state_file_user_path("warned", topic, strlen(topic));
	struct buf body = {0};
	struct error ignored; /* at worst, the warning is given again */
	int64_t given = 0;
	const bool readable = state_file_load(&format, path, &body, &ignored);
	struct reader r = reader_of(&body);
	const bool due = !reader_i64(&r, &given) || !clock_within_a_day(given);

	if (due && readable) {
		body.len = 0;
		buf_u64(&body, (uint64_t)clock_wall_seconds());
		(void)state_file_save(&format, path, &body, &ignored);
	}
	buf_free(&body);
	free(path);
	return due;
}

/* Returns whether it logged. A note that -q would hide does not count as given. */
static bool log_daily(const struct storage_context *storage, const struct site *site,
	const char *topic, const char *start)
{
	char *key = xasprintf("scratch %s %s", storage->destination->name, topic);
	const bool due = (scratch_warning_is_serious(site) || log_shows(LOG_LEVEL_NOTE)) &&
		is_due(storage->project, key);

	if (due)
		log_full(site, start);
	free(key);
	return due;
}

char *scratch_warning_text(const struct site *site, const char *subject)
{
	char *start = xasprintf("%s is on", subject), *text = full_text(site, start);

	free(start);
	return text;
}

void scratch_warning_log(const struct site *site, const char *subject)
{
	char *start = xasprintf("%s is on", subject);

	log_full(site, start);
	free(start);
}

void scratch_warning_for_path(const struct storage_context *storage, const struct site *site,
	const char *topic, const char *path, struct short_text *brief)
{
	char *shown = path_info_name(storage, path), *start = xasprintf("%s is on", shown);

	if (!log_daily(storage, site, topic, start))
		*brief = brief_text(site);
	free(start);
	free(shown);
}

void scratch_warning_for_job(const struct storage_context *storage, const struct site *site,
	const struct scratch_warning_job *job)
{
	char *start = xasprintf("the job %s %s, on", job->writes ? "writes to" : "uses", job->path);

	/* For a whole project on scratch, the push has just said so. */
	if (!log_daily(storage, site, "job", start) && !job->folder_on_scratch)
		log_note("the job %s %s", job->writes ? "writes" : "uses files",
			brief_text(site).text);
	free(start);
}
