/* Fills in a job's patterns for each task. */
#include "ccsync/jobs/logs/paths.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

bool log_paths_has_stream(const struct job *job, enum job_stream stream)
{
	return job->patterns[stream][0] != '\0' && strcmp(job->patterns[stream], "/dev/null") != 0;
}

bool log_paths_task_has_logs(const struct job *job, const struct job_task *task)
{
	return task->ran && !job->interactive &&
		(job->kind != JOB_HETEROGENEOUS || task->index == 0);
}

static const char *or_null(const char *text)
{
	return text[0] != '\0' ? text : NULL;
}

struct pattern_values log_paths_values(const struct job *job, const struct job_task *task)
{
	const bool array = job->kind == JOB_ARRAY;
	struct pattern_values values = {.number = job->number,
		.raw = array ? 0 : job->number,
		.index = TASK_ANY,
		.array = array,
		.name = or_null(job->name),
		.user = or_null(job->user)};

	if (task != NULL) {
		values.raw = array ? task->raw : job->number;
		values.index = task->index;
		values.restarts = task->restarts;
		values.host = or_null(task->host);
	}
	return values;
}

char *log_paths_absolute(const char *folder, const char *path)
{
	char *joined = path_from(folder, path);
	char *tidy = path_tidy(joined);

	free(joined);
	if (tidy[0] == '/' && tidy[1] != '\0' && path_is_safe(tidy + 1))
		return tidy;
	free(tidy);
	return NULL;
}

char *log_paths_expand(const struct job *job, const struct job_task *task, enum job_stream stream)
{
	const struct pattern_values values = log_paths_values(job, task);
	char *name = pattern_expand(job->patterns[stream], &values);
	char *path = name != NULL ? log_paths_absolute(job->folder, name) : NULL;

	free(name);
	return path;
}
