/* The scratch rule for pushes, copies and jobs. Quotas are in storage_quota.c. */
#include "ccsync/project/storage.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/project/advice.h"
#include "ccsync/project/memo.h"
#include "ccsync/project/probe.h"
#include "ccsync/project/sighting.h"
#include "ccsync/project/verdict.h"

enum { JOB_PATHS_MAX = 200 };

/* Gives the full text if it is due today, and returns whether it was. */
static bool tell_scratch(const struct storage *storage, const struct site *site, const char *topic,
	const char *subject)
{
	char *key = xasprintf("scratch %s %s", storage->destination->name, topic);
	const bool due = (advice_scratch_is_risky(site) || log_shows(LOG_LEVEL_NOTE)) &&
		project_warning_due(storage->project, key);

	if (due)
		advice_tell_scratch(site, subject);
	free(key);
	return due;
}

static void tell_path(const struct storage *storage, const struct site *site, const char *topic,
	const char *path, struct short_text *brief)
{
	char *shown = sighting_name(storage, path), *subject = xasprintf("%s is on", shown);

	if (!tell_scratch(storage, site, topic, subject))
		*brief = advice_scratch_brief(site);
	free(subject);
	free(shown);
}

/* A refusal is kept as a verdict on nothing, so that each push looks again. */
static bool judge_destination(
	const struct storage *storage, struct verdict *verdict, struct error *err)
{
	const struct destination *destination = storage->destination;
	struct sighting seen = {0};
	bool ok = sighting_get(&seen, storage, destination->path, err);

	if (ok) {
		ok = advice_check_destination(&seen.survey, seen.shown, seen.probe.resolved, err);
		verdict_keep(&seen.survey, ok ? seen.probe.resolved : "", storage->project->root,
			destination);
		verdict_free(verdict);
		verdict->site = xstrdup(seen.survey.site.name);
		verdict->area = seen.area;
	}
	sighting_free(&seen);
	return ok;
}

bool storage_before_push(const struct storage *storage, struct short_text *brief, struct error *err)
{
	const struct destination *destination = storage->destination;
	struct verdict verdict = {0};
	struct site site = {0};
	bool ok = true;

	brief->text[0] = '\0';
	verdict_load(&verdict, storage->project->root, destination);
	if (verdict.resolved == NULL || verdict.resolved[0] == '\0' ||
		(verdict.area == AREA_SCRATCH && !site_check_name(verdict.site, err)))
		ok = judge_destination(storage, &verdict, err);
	if (ok && verdict.area == AREA_SCRATCH) {
		ok = site_load(&site, verdict.site, err);
		if (ok)
			tell_path(storage, &site, destination->path, destination->path, brief);
	}
	site_free(&site);
	verdict_free(&verdict);
	return ok;
}

bool storage_judge_again(const struct storage *storage, struct short_text *brief, struct error *err)
{
	struct verdict verdict = {0};

	verdict_load(&verdict, storage->project->root, storage->destination);

	const enum area before = verdict.area;
	const bool ok = judge_destination(storage, &verdict, err) &&
		(verdict.area == before || storage_before_push(storage, brief, err));
	verdict_free(&verdict);
	return ok;
}

void storage_after_push(const struct storage *storage, bool moved)
{
	struct verdict verdict = {0};
	struct short_text brief;
	struct error err;

	verdict_load(&verdict, storage->project->root, storage->destination);
	if ((moved || !memo_is_fresh(verdict.taken)) && !storage_judge_again(storage, &brief, &err))
		(err.kind == ERROR_USAGE ? log_warning : log_verbose)("%s", err.message);
	verdict_free(&verdict);
}

bool storage_check_write(const struct storage *storage, const char *path, bool whole_tree,
	struct short_text *brief, struct error *err)
{
	struct sighting seen = {0};
	const bool ok = sighting_get(&seen, storage, path, err) &&
		(!whole_tree || advice_check_tape(seen.area, seen.shown, err));

	brief->text[0] = '\0';
	if (ok && seen.area == AREA_SCRATCH)
		tell_path(storage, &seen.survey.site, "copy", path, brief);
	sighting_free(&seen);
	return ok;
}

/* The folder comes first, then the logs, what the script writes or mentions, and the caller's. */
struct job_view {
	struct survey survey;
	struct strlist paths;
	size_t logs_end, writes_end, mentions_end;
	struct probe *probes;
};

static void add_expanded(struct job_view *view, const char *folder, const struct strlist *words)
{
	for (size_t i = 0; i < MIN_OF(words->count, (size_t)JOB_PATHS_MAX); i++) {
		bool whole = false;
		char *path = survey_expand(&view->survey, words->items[i], &whole);

		if (path[0] != '\0' && strlen(path) < PATH_BYTES_MAX)
			strlist_take(&view->paths, path_from(folder, path));
		free(path);
	}
}

static void gather_paths(struct job_view *view, const struct job_places *job)
{
	strlist_add(&view->paths, job->folder);
	for (size_t i = 0; i < MIN_OF(job->logs.count, (size_t)JOB_PATHS_MAX); i++)
		strlist_take(&view->paths, path_from(job->folder, job->logs.items[i]));
	view->logs_end = view->paths.count;
	add_expanded(view, job->folder, &job->writes);
	view->writes_end = view->paths.count;
	add_expanded(view, job->folder, &job->mentions);
	view->mentions_end = view->paths.count;
	for (size_t i = 0; i < job->also.count; i++)
		strlist_add(&view->paths, job->also.items[i]);
	view->probes = xcalloc(view->paths.count, sizeof(*view->probes));
}

static enum area area_of(const struct job_view *view, size_t index)
{
	return survey_area(&view->survey, view->probes[index].resolved);
}

static bool refuse_job(
	const struct storage *storage, const struct job_view *view, size_t index, struct error *err)
{
	char *why = advice_job_obstacle(&view->survey.site, area_of(view, index));
	char *remedy = advice_job_remedy(&view->survey, storage->destination);
	char *shown = sighting_name(storage, view->paths.items[index]);

	(void)error_set(err, ERROR_FAILED, NULL, "the job was not submitted: its %s is %s, and %s",
		index == 0 ? "folder" : "log", shown, why);
	(void)error_hint(
		err, "%s%s", index == 0 ? "" : "give --output a path on scratch, or ", remedy);
	free(shown);
	free(remedy);
	free(why);
	return false;
}

static bool check_job_rules(
	const struct storage *storage, const struct job_view *view, struct error *err)
{
	const struct site *site = &view->survey.site;

	if (site->no_jobs_from_home && area_of(view, 0) == AREA_HOME)
		return refuse_job(storage, view, 0, err);
	for (size_t i = 1; i < view->writes_end; i++) {
		if (!advice_read_only_in_jobs(site, area_of(view, i)))
			continue;
		if (i < view->logs_end)
			return refuse_job(storage, view, i, err);
		log_warning("the script may write to %s, which is read-only in jobs on %s",
			view->probes[i].resolved, site->title);
		break;
	}
	return true;
}

static void tell_job(const struct storage *storage, const struct job_view *view)
{
	const struct site *site = &view->survey.site;

	for (size_t i = 1; i < view->mentions_end; i++) {
		if (area_of(view, i) != AREA_SCRATCH)
			continue;

		char *subject = xasprintf("the job %s %s, on",
			i < view->writes_end ? "writes to" : "uses", view->probes[i].resolved);
		/* For a whole project on scratch, the push has just said so. */
		if (!tell_scratch(storage, site, "job", subject) &&
			area_of(view, 0) != AREA_SCRATCH)
			log_note("the job %s %s", i < view->writes_end ? "writes" : "uses files",
				advice_scratch_brief(site).text);
		free(subject);
		return;
	}
}

bool storage_check_job(
	const struct storage *storage, const struct job_places *job, struct error *err)
{
	struct job_view view = {0};

	if (!survey_get(&view.survey, storage, err))
		return false;
	gather_paths(&view, job);

	const bool ok = probe_paths(storage->remote, (const char *const *)view.paths.items,
				view.paths.count, view.probes, err) &&
		check_job_rules(storage, &view, err);
	if (ok)
		tell_job(storage, &view);
	for (size_t i = 0; i < view.mentions_end; i++)
		probe_free(&view.probes[i]);
	for (size_t i = 0; i < job->also.count; i++)
		job->found[i] = view.probes[view.mentions_end + i];
	free(view.probes);
	strlist_free(&view.paths);
	survey_free(&view.survey);
	return ok;
}

bool storage_landmarks(const struct storage *storage, struct strlist *folders, struct error *err)
{
	struct survey survey = {0};
	const bool ok = survey_get(&survey, storage, err);

	for (size_t i = 0; i < survey.landmarks.count; i++) {
		const struct landmark *mark = &survey.landmarks.items[i];
		char *link = xstrdup(mark->path);

		strlist_add(folders, mark->resolved);
		for (; strlen(link) > 1 && !strlist_has(folders, link);
			link[path_parent_len(link)] = '\0')
			strlist_add(folders, link);
		free(link);
	}
	survey_free(&survey);
	return ok;
}
