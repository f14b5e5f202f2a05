/* The places in which a site's jobs cannot run or write. */
#include "ccsync/storage/job_rules.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/storage/path_info.h"
#include "ccsync/storage/scratch_warning.h"

enum { JOB_PATHS_MAX = 200 };

/* The folder comes first, then the logs, what the script writes or mentions, and the caller's. */
struct job_paths {
	struct layout layout;
	struct strlist paths;
	size_t logs_end, writes_end, mentions_end;
	struct probe *probes;
};

static bool is_read_only_in_jobs(const struct site *site, enum layout_area area)
{
	return site->jobs_write_scratch_only && (area == LAYOUT_HOME || area == LAYOUT_GROUP);
}

char *job_rules_problem(const struct site *site, enum layout_area area)
{
	if (is_read_only_in_jobs(site, area))
		return xasprintf("jobs on %s cannot write to %s space, not even their logs",
			site->title, layout_area_name(area));
	if (site->no_jobs_from_home && area == LAYOUT_HOME)
		return xasprintf(
			"%s takes no jobs that are submitted from a home folder", site->title);
	return NULL;
}

static void add_destination_option(struct buf *out, const struct layout *layout,
	const struct layout_root *scratch, const char *name)
{
	char *folder = layout_show(layout, scratch->path), *path = path_join(folder, name);

	buf_add_text(out, " --dest ");
	text_quote_into(out, path);
	free(path);
	free(folder);
}

char *job_rules_hint(const struct layout *layout, const struct destination *destination)
{
	const struct layout_root *scratch = layout_first(layout, LAYOUT_SCRATCH);
	const struct layout_root *group =
		layout->site.jobs_write_scratch_only ? NULL : layout_first(layout, LAYOUT_GROUP);
	const char *name = destination->path[0] != '\0' ? path_name(destination->path) : "PROJECT";
	struct buf out = {0};

	buf_printf(&out, "move the project with `ccsync init %s", destination->name);
	if (group != NULL) {
		buf_add_text(&out, " --group ");
		text_quote_into(&out, path_name(group->path));
	} else if (scratch != NULL) {
		add_destination_option(&out, layout, scratch, name);
	} else {
		buf_add_text(&out, " --dest FOLDER-ON-SCRATCH");
	}
	buf_u8(&out, '`');
	return buf_detach(&out);
}

static void add_expanded(struct job_paths *all, const char *folder, const struct strlist *words)
{
	for (size_t i = 0; i < MIN_OF(words->count, (size_t)JOB_PATHS_MAX); i++) {
		bool whole = false;
		char *path = layout_expand(&all->layout, words->items[i], &whole);

		if (path[0] != '\0' && strlen(path) < PATH_BYTES_MAX)
			strlist_take(&all->paths, path_from(folder, path));
		free(path);
	}
}

static void collect_paths(struct job_paths *all, const struct job_rules_paths *job)
{
	strlist_add(&all->paths, job->folder);
	for (size_t i = 0; i < MIN_OF(job->logs.count, (size_t)JOB_PATHS_MAX); i++)
		strlist_take(&all->paths, path_from(job->folder, job->logs.items[i]));
	all->logs_end = all->paths.count;
	add_expanded(all, job->folder, &job->writes);
	all->writes_end = all->paths.count;
	add_expanded(all, job->folder, &job->mentions);
	all->mentions_end = all->paths.count;
	strlist_add_all(&all->paths, &job->also);
	all->probes = xcalloc(all->paths.count, sizeof(*all->probes));
}

static enum layout_area area_of(const struct job_paths *all, size_t index)
{
	return layout_area(&all->layout, all->probes[index].resolved);
}

static bool refuse_job(const struct storage_context *storage, const struct job_paths *all,
	size_t index, struct error *err)
{
	char *why = job_rules_problem(&all->layout.site, area_of(all, index));
	char *hint = job_rules_hint(&all->layout, storage->destination);
	char *shown = path_info_name(storage, all->paths.items[index]);

	(void)error_set(err, ERROR_FAILED, NULL, "the job was not submitted: its %s is %s, and %s",
		index == 0 ? "folder" : "log", shown, why);
	(void)error_hint(err, "%s%s; for a snapshot, set `snapshot_dir` to a folder on scratch",
		index == 0 ? "" : "give --output a path on scratch, or ", hint);
	free(shown);
	free(hint);
	free(why);
	return false;
}

static bool check_job_rules(
	const struct storage_context *storage, const struct job_paths *all, struct error *err)
{
	const struct site *site = &all->layout.site;

	if (site->no_jobs_from_home && area_of(all, 0) == LAYOUT_HOME)
		return refuse_job(storage, all, 0, err);
	for (size_t i = 1; i < all->writes_end; i++) {
		if (!is_read_only_in_jobs(site, area_of(all, i)))
			continue;
		if (i < all->logs_end)
			return refuse_job(storage, all, i, err);
		log_warning("the script may write to %s, which is read-only in jobs on %s",
			all->probes[i].resolved, site->title);
		break;
	}
	return true;
}

static void warn_of_scratch(const struct storage_context *storage, const struct job_paths *all)
{
	for (size_t i = 1; i < all->mentions_end; i++) {
		if (area_of(all, i) != LAYOUT_SCRATCH)
			continue;

		const struct scratch_warning_job job = {.path = all->probes[i].resolved,
			.writes = i < all->writes_end,
			.folder_on_scratch = area_of(all, 0) == LAYOUT_SCRATCH};
		scratch_warning_for_job(storage, &all->layout.site, &job);
		return;
	}
}

bool job_rules_check(
	const struct storage_context *storage, const struct job_rules_paths *job, struct error *err)
{
	struct job_paths all = {0};

	if (!layout_detect_cached(&all.layout, storage, err))
		return false;
	collect_paths(&all, job);

	const bool ok = probe_paths(storage->remote, (const char *const *)all.paths.items,
				all.paths.count, all.probes, err) &&
		check_job_rules(storage, &all, err);
	if (ok)
		warn_of_scratch(storage, &all);
	for (size_t i = 0; i < all.mentions_end; i++)
		probe_free(&all.probes[i]);
	for (size_t i = 0; i < job->also.count; i++)
		job->found[i] = all.probes[all.mentions_end + i];
	free(all.probes);
	strlist_free(&all.paths);
	layout_free(&all.layout);
	return ok;
}
