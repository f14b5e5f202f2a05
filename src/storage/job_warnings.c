/* The scratch rule for jobs, and the places in which a site's jobs cannot run or write. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/storage/advice.h"
#include "ccsync/storage/path_info.h"
#include "ccsync/storage/storage.h"

enum { JOB_PATHS_MAX = 200 };

/* The folder comes first, then the logs, what the script writes or mentions, and the caller's. */
struct job_view {
	struct layout survey;
	struct strlist paths;
	size_t logs_end, writes_end, mentions_end;
	struct probe *probes;
};

static void add_expanded(struct job_view *view, const char *folder, const struct strlist *words)
{
	for (size_t i = 0; i < MIN_OF(words->count, (size_t)JOB_PATHS_MAX); i++) {
		bool whole = false;
		char *path = layout_expand(&view->survey, words->items[i], &whole);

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

static enum layout_area area_of(const struct job_view *view, size_t index)
{
	return layout_area(&view->survey, view->probes[index].resolved);
}

static bool refuse_job(
	const struct storage *storage, const struct job_view *view, size_t index, struct error *err)
{
	char *why = advice_job_obstacle(&view->survey.site, area_of(view, index));
	char *remedy = advice_job_remedy(&view->survey, storage->destination);
	char *shown = path_info_name(storage, view->paths.items[index]);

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
		if (!advice_tell_scratch_daily(storage, site, "job", subject) &&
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

	if (!layout_get(&view.survey, storage, err))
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
	layout_free(&view.survey);
	return ok;
}
