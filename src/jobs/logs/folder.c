/* The local folders of logs. */
#include "ccsync/jobs/logs/folder.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/config/private_paths.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/os/file.h"
#include "ccsync/sync/state/results.h"

#define LOGS_FOLDER "slurm-logs"

static char *shown_usual_folder(const struct cluster *cluster)
{
	const char *here = cluster->project->root != NULL ? cluster->project->here : "";
	struct buf path = {0};

	for (const char *c = here; *c != '\0'; c++)
		if (c == here || *c == '/')
			buf_add_text(&path, "../");
	buf_printf(&path, LOGS_FOLDER "/%s", cluster->ledger.remote);
	return buf_detach(&path);
}

bool log_folder_open(struct log_folder *folder, const struct cluster *cluster, const char *named,
	bool several_jobs, struct error *err)
{
	*folder =
		(struct log_folder){.flat = named != NULL, .shared = named != NULL && several_jobs};
	if (named != NULL && named[0] == '\0')
		return error_set(
			err, ERROR_USAGE, "`-o .` means the current one", "-o needs a folder");

	char *current = realpath(".", NULL);
	if (current == NULL)
		return fault_errno_error(err, "find", "the current folder");
	folder->usual = xasprintf("%s/" LOGS_FOLDER "/%s",
		cluster->project->root != NULL ? cluster->project->root : current,
		cluster->ledger.remote);
	folder->shown = named != NULL ? xstrdup(named) : shown_usual_folder(cluster);

	char *joined = path_from(current, folder->shown);
	folder->top =
		named != NULL && strstr(named, "..") != NULL ? xstrdup(joined) : path_tidy(joined);
	free(joined);
	free(current);
	return true;
}

void log_folder_close(struct log_folder *folder)
{
	free(folder->top);
	free(folder->shown);
	free(folder->usual);
	*folder = (struct log_folder){0};
}

char *log_folder_of_job(const struct log_folder *folder, const struct job *job)
{
	return path_join(
		folder->top, folder->flat ? "" : job_id_text(job_id_whole(job->number)).text);
}

char *log_folder_path(
	const struct log_folder *folder, const struct job *job, const struct job_log *log)
{
	const struct short_text id = job_id_text(job_id_whole(job->number));
	const bool prefixed = folder->shared && strstr(log->name, id.text) == NULL &&
		!pattern_is_unique(path_name(job->patterns[log->stream]));
	char *where = log_folder_of_job(folder, job);
	char *name = xasprintf("%s%s%s", prefixed ? id.text : "", prefixed ? "_" : "", log->name);
	char *path = path_join(where, name);

	free(name);
	free(where);
	return path;
}

char *log_folder_usual_path(
	const struct log_folder *folder, const struct job *job, const struct job_log *log)
{
	return log_folder_path(&(struct log_folder){.top = folder->usual}, job, log);
}

char *log_folder_shown(const struct log_folder *folder, const char *path)
{
	return path_join(folder->shown, path_below(path, folder->top));
}

static void add_results(struct listing *results, const struct log_folder *folder,
	const struct job *job, const char *where)
{
	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		if (!log->tried || log->expected)
			continue;

		char *copy = log_folder_path(folder, job, log),
		     *path = path_join(where, path_name(copy));
		listing_add_path(results, path)->stamp.type = STAMP_FILE; /* a copy, with no hash */
		free(path);
		free(copy);
	}
}

bool log_folder_mark_results(const struct log_folder *folder, const struct project *project,
	const struct job_list *jobs, struct error *err)
{
	char *real = folder->flat && project->root != NULL ? realpath(folder->top, NULL) : NULL;
	const char *where = real != NULL ? path_below(real, project->root) : NULL;
	struct listing results = {0};

	for (size_t i = 0; where != NULL && i < jobs->count; i++)
		add_results(&results, folder, &jobs->items[i], where);

	const bool ok = results.count == 0 || results_update(project->root, &results, err);
	listing_free(&results);
	free(real);
	return ok;
}

static bool write_gitignore(const struct log_folder *folder, struct error *err)
{
	char *logs = path_parent(folder->top);
	char *path = path_join(logs, ".gitignore");
	struct buf rule = {0};

	buf_add_text(&rule, "*\n");

	const bool ok = access(path, F_OK) == 0 ||
		(file_make_folders(logs, 0777, err) &&
			file_replace(path, &rule, FILE_WRITE_QUICK, err));
	buf_free(&rule);
	free(path);
	free(logs);
	return ok;
}

bool log_folder_prepare(const struct log_folder *folder, const struct job *job, struct error *err)
{
	char *where = log_folder_of_job(folder, job);
	const bool ok = private_paths_contain(where)
		? error_set(err, ERROR_USAGE, "choose another folder with -o",
			  "cannot put logs in %s: nothing from the cluster goes into .git or "
			  ".ccsync",
			  where)
		: (folder->flat || write_gitignore(folder, err)) &&
			file_make_folders(where, 0777, err);

	free(where);
	return ok;
}
