/* The scratch rule for pushes and copies. Jobs are in storage_job.c, and quotas in storage_quota.c.
 */
#include "ccsync/storage/storage.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"
#include "ccsync/storage/advice.h"
#include "ccsync/storage/destination_cache.h"
#include "ccsync/storage/path_info.h"

static void tell_path(const struct storage *storage, const struct site *site, const char *topic,
	const char *path, struct short_text *brief)
{
	char *shown = path_info_name(storage, path), *subject = xasprintf("%s is on", shown);

	if (!advice_tell_scratch_daily(storage, site, topic, subject))
		*brief = advice_scratch_brief(site);
	free(subject);
	free(shown);
}

/* A refusal is kept as a verdict on nothing, so that each push looks again. */
static bool judge_destination(
	const struct storage *storage, struct destination_cache *verdict, struct error *err)
{
	const struct destination *destination = storage->destination;
	struct path_info seen = {0};
	bool ok = path_info_get(&seen, storage, destination->path, err);

	if (ok) {
		ok = advice_check_destination(&seen.survey, seen.shown, seen.probe.resolved, err);
		destination_cache_keep(&seen.survey, ok ? seen.probe.resolved : "",
			storage->project->root, destination);
		destination_cache_free(verdict);
		verdict->site = xstrdup(seen.survey.site.name);
		verdict->area = seen.area;
	}
	path_info_free(&seen);
	return ok;
}

bool storage_before_push(const struct storage *storage, struct short_text *brief, struct error *err)
{
	const struct destination *destination = storage->destination;
	struct destination_cache verdict = {0};
	struct site site = {0};
	bool ok = true;

	brief->text[0] = '\0';
	destination_cache_load(&verdict, storage->project->root, destination);
	if (verdict.resolved == NULL || verdict.resolved[0] == '\0' ||
		(verdict.area == AREA_SCRATCH && !site_check_name(verdict.site, err)))
		ok = judge_destination(storage, &verdict, err);
	if (ok && verdict.area == AREA_SCRATCH) {
		ok = site_load(&site, verdict.site, err);
		if (ok)
			tell_path(storage, &site, destination->path, destination->path, brief);
	}
	site_free(&site);
	destination_cache_free(&verdict);
	return ok;
}

bool storage_judge_again(const struct storage *storage, struct short_text *brief, struct error *err)
{
	struct destination_cache verdict = {0};

	destination_cache_load(&verdict, storage->project->root, storage->destination);

	const enum layout_area before = verdict.area;
	const bool ok = judge_destination(storage, &verdict, err) &&
		(verdict.area == before || storage_before_push(storage, brief, err));
	destination_cache_free(&verdict);
	return ok;
}

void storage_after_push(const struct storage *storage, bool moved)
{
	struct destination_cache verdict = {0};
	struct short_text brief;
	struct error err;

	destination_cache_load(&verdict, storage->project->root, storage->destination);
	if ((moved || !clock_within_a_day(verdict.taken)) &&
		!storage_judge_again(storage, &brief, &err))
		(err.kind == ERROR_USAGE ? log_warning : log_verbose)("%s", err.message);
	destination_cache_free(&verdict);
}

bool storage_check_write(const struct storage *storage, const char *path, bool whole_tree,
	struct short_text *brief, struct error *err)
{
	struct path_info seen = {0};
	const bool ok = path_info_get(&seen, storage, path, err) &&
		(!whole_tree || advice_check_tape(seen.area, seen.shown, err));

	brief->text[0] = '\0';
	if (ok && seen.area == AREA_SCRATCH)
		tell_path(storage, &seen.survey.site, "copy", path, brief);
	path_info_free(&seen);
	return ok;
}

bool storage_landmarks(const struct storage *storage, struct strlist *folders, struct error *err)
{
	struct layout survey = {0};
	const bool ok = layout_get(&survey, storage, err);

	for (size_t i = 0; i < survey.landmarks.count; i++) {
		const struct area_root *mark = &survey.landmarks.items[i];
		char *link = xstrdup(mark->path);

		strlist_add(folders, mark->resolved);
		for (; strlen(link) > 1 && !strlist_has(folders, link);
			link[path_parent_len(link)] = '\0')
			strlist_add(folders, link);
		free(link);
	}
	layout_free(&survey);
	return ok;
}
