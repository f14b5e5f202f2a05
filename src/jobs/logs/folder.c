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

static char *usual_folder(const struct cluster *cluster)
{
	const char *here = cluster->project->root != NULL ? cluster->project->here : "";
	struct buf path = {0};

	for (const char *c = here; *c != '\0'; c++)
		if (c == here || *c == '/')
			buf_add_text(&path, "../");
	buf_printf(&path, LOGS_FOLDER "/%s", cluster->ledger.remote);
	return buf_detach(&path);
}

bool log_folder_open(struct log_folder *shelf, const struct cluster *cluster, const char *folder,
	bool several_jobs, struct error *err)
{
	*shelf = (struct log_folder){
		.flat = folder != NULL, .shared = folder != NULL && several_jobs};
	if (folder != NULL && folder[0] == '\0')
		return error_set(
			err, ERROR_USAGE, "`-o .` means the current one", "-o needs a folder");

	char *current = realpath(".", NULL);
	if (current == NULL)
		return errno_error(err, "find", "the current folder");
	shelf->usual = xasprintf("%s/" LOGS_FOLDER "/%s",
		cluster->project->root != NULL ? cluster->project->root : current,
		cluster->ledger.remote);
	shelf->shown = folder != NULL ? xstrdup(folder) : usual_folder(cluster);

	char *joined = path_from(current, shelf->shown);
	shelf->top = folder != NULL && strstr(folder, "..") != NULL ? xstrdup(joined)
								    : path_tidy(joined);
	free(joined);
	free(current);
	return true;
}

void log_folder_close(struct log_folder *shelf)
{
	free(shelf->top);
	free(shelf->shown);
	free(shelf->usual);
	*shelf = (struct log_folder){0};
}

char *log_folder_folder(const struct log_folder *shelf, const struct job *job)
{
	return path_join(
		shelf->top, shelf->flat ? "" : job_id_text(job_id_whole(job->number)).text);
}

char *log_folder_path(
	const struct log_folder *shelf, const struct job *job, const struct job_log *log)
{
	const struct short_text id = job_id_text(job_id_whole(job->number));
	const bool prefixed = shelf->shared && strstr(log->name, id.text) == NULL &&
		!pattern_is_unique(path_name(job->patterns[log->stream]));
	char *folder = log_folder_folder(shelf, job);
	char *name = xasprintf("%s%s%s", prefixed ? id.text : "", prefixed ? "_" : "", log->name);
	char *path = path_join(folder, name);

	free(name);
	free(folder);
	return path;
}

char *log_folder_usual_path(
	const struct log_folder *shelf, const struct job *job, const struct job_log *log)
{
	return log_folder_path(&(struct log_folder){.top = shelf->usual}, job, log);
}

char *log_folder_shown(const struct log_folder *shelf, const char *path)
{
	return path_join(shelf->shown, path_below(path, shelf->top));
}

static void add_results(struct listing *results, const struct log_folder *shelf,
	const struct job *job, const char *folder)
{
	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		if (!log->tried || log->expected)
			continue;

		char *copy = log_folder_path(shelf, job, log),
		     *path = path_join(folder, path_name(copy));
		listing_add_path(results, path)->stamp.type = ENTRY_FILE;
		free(path);
		free(copy);
	}
}

bool log_folder_mark_results(const struct log_folder *shelf, const struct project *project,
	const struct jobs *jobs, struct error *err)
{
	char *real = shelf->flat && project->root != NULL ? realpath(shelf->top, NULL) : NULL;
	const char *folder = real != NULL ? path_below(real, project->root) : NULL;
	struct listing results = {0};

	for (size_t i = 0; folder != NULL && i < jobs->count; i++)
		add_results(&results, shelf, &jobs->items[i], folder);

	const bool ok = results.count == 0 || results_update(project->root, &results, err);
	listing_free(&results);
	free(real);
	return ok;
}

static bool hide(const struct log_folder *shelf, struct error *err)
{
	char *logs = path_parent(shelf->top);
	char *path = path_join(logs, ".gitignore");
	struct buf rule = {0};

	buf_add_text(&rule, "*\n");

	const bool ok = access(path, F_OK) == 0 ||
		(file_make_folders(logs, 0777, err) && file_replace(path, &rule, WRITE_QUICK, err));
	buf_free(&rule);
	free(path);
	free(logs);
	return ok;
}

bool log_folder_prepare(const struct log_folder *shelf, const struct job *job, struct error *err)
{
	char *folder = log_folder_folder(shelf, job);
	const bool ok = guard_covers(folder)
		? error_set(err, ERROR_USAGE, "choose another folder with -o",
			  "cannot put logs in %s: nothing from the cluster goes into .git or "
			  ".ccsync",
			  folder)
		: (shelf->flat || hide(shelf, err)) && file_make_folders(folder, 0777, err);

	free(folder);
	return ok;
}
