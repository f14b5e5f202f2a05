/* The wording of the scratch rule, and of what sites forbid their jobs. */
#include "ccsync/storage/advice.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"

bool advice_check_tape(enum layout_area area, const char *shown, struct error *err)
{
	return area != AREA_NEARLINE ||
		error_set(err, ERROR_USAGE,
			"choose project space, or pack the files with tar and `ccsync cp` that",
			"%s is on nearline, which is tape: it is for a few large archives, and "
			"jobs cannot read it",
			shown);
}

bool advice_check_destination(
	const struct layout *survey, const char *shown, const char *resolved, struct error *err)
{
	if (!advice_check_tape(layout_area(survey, resolved), shown, err))
		return false;
	for (size_t i = 0; i < survey->landmarks.count; i++) {
		const struct area_root *mark = &survey->landmarks.items[i];
		const char *rest = path_below(mark->resolved, resolved);

		if (rest != NULL && (rest[0] == '\0' || mark->area == AREA_HOME))
			return error_set(err, ERROR_USAGE, "name a folder for this project alone",
				"%s cannot be a destination: it %s a whole %s folder", shown,
				rest[0] == '\0' ? "is" : "holds",
				mark->area == AREA_GROUP ? "group's"
							 : layout_area_name(mark->area));
		if (path_below(mark->path, resolved) != NULL)
			return error_set(err, ERROR_USAGE, "name a folder for this project alone",
				"%s cannot be a destination: it holds the link to %s space", shown,
				layout_area_name(mark->area));
	}
	return true;
}

char *advice_scratch(const struct site *site, const char *subject)
{
	char *rule = site_purge_rule(site);
	struct buf text = {0};

	buf_printf(&text, "%s scratch%s: %s", subject,
		site->jobs_write_scratch_only ? ", the only place where jobs can write" : "", rule);
	if (site->purge != PURGE_NEVER)
		buf_add_text(&text, "; `ccsync scratch` shows what is at risk");
	free(rule);
	return buf_detach(&text);
}

void advice_tell_scratch(const struct site *site, const char *subject)
{
	char *text = advice_scratch(site, subject);

	if (advice_scratch_is_risky(site))
		log_warning("%s", text);
	else
		log_note("%s", text);
	free(text);
}

bool advice_tell_scratch_daily(const struct storage *storage, const struct site *site,
	const char *topic, const char *subject)
{
	char *key = xasprintf("scratch %s %s", storage->destination->name, topic);
	const bool due = (advice_scratch_is_risky(site) || log_shows(LOG_LEVEL_NOTE)) &&
		project_warning_due(storage->project, key);

	if (due)
		advice_tell_scratch(site, subject);
	free(key);
	return due;
}

struct short_text advice_scratch_brief(const struct site *site)
{
	struct short_text brief = {"on scratch, may be purged"};

	if (site->jobs_write_scratch_only)
		brief = (struct short_text){"on scratch, as jobs need"};
	else if (site->purge == PURGE_NEVER)
		brief = (struct short_text){"on scratch, not purged"};
	else if (site->purge != PURGE_UNKNOWN)
		(void)snprintf(brief.text, sizeof(brief.text), "on scratch, %hu-day purge",
			(unsigned short)site->purge_days);
	return brief;
}

bool advice_scratch_is_risky(const struct site *site)
{
	return site->purge != PURGE_NEVER && !site->jobs_write_scratch_only;
}

bool advice_read_only_in_jobs(const struct site *site, enum layout_area area)
{
	return site->jobs_write_scratch_only && (area == AREA_HOME || area == AREA_GROUP);
}

char *advice_job_obstacle(const struct site *site, enum layout_area area)
{
	if (advice_read_only_in_jobs(site, area))
		return xasprintf("jobs on %s cannot write to %s space, not even their logs",
			site->title, layout_area_name(area));
	if (site->no_jobs_from_home && area == AREA_HOME)
		return xasprintf(
			"%s takes no jobs that are submitted from a home folder", site->title);
	return NULL;
}

static void add_destination_option(struct buf *out, const struct layout *survey,
	const struct area_root *scratch, const char *name)
{
	char *folder = layout_show(survey, scratch->path), *path = path_join(folder, name);

	buf_add_text(out, " --dest ");
	text_quote_into(out, path);
	free(path);
	free(folder);
}

char *advice_job_remedy(const struct layout *survey, const struct destination *destination)
{
	const struct area_root *scratch = layout_first(survey, AREA_SCRATCH);
	const struct area_root *group =
		survey->site.jobs_write_scratch_only ? NULL : layout_first(survey, AREA_GROUP);
	const char *name = destination->path[0] != '\0' ? path_name(destination->path) : "PROJECT";
	struct buf out = {0};

	buf_printf(&out, "move the project with `ccsync init %s", destination->name);
	if (group != NULL) {
		buf_add_text(&out, " --group ");
		text_quote_into(&out, path_name(group->path));
	} else if (scratch != NULL) {
		add_destination_option(&out, survey, scratch, name);
	} else {
		buf_add_text(&out, " --dest FOLDER-ON-SCRATCH");
	}
	buf_u8(&out, '`');
	return buf_detach(&out);
}
