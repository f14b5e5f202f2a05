/* Recognises a job's log by its name alone. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/logs/names.h"

/* An id below this could as well be the index of another array's task. */
enum { INDEX_LIKE_MAX = 100000 };

static const char digits[] = "0123456789";

/* Results carry the job's id too, and a checkpoint is not what was asked for. */
static bool is_named_like_a_log(const char *name)
{
	static const char *const endings[] = {"", "o", "e", "out", "err", "log", "txt", "output",
		"error", "stdout", "stderr", "slurm"};

	/* Numbers at the end, as in train.o123 or job.out.123_4, are no part of the ending. */
	size_t len = strlen(name);
	while (len > 0 && strchr("0123456789._-", name[len - 1]) != NULL)
		len--;

	size_t start = len;
	while (start > 0 && name[start - 1] != '.')
		start--;
	for (size_t i = 0; start > 0 && i < COUNT_OF(endings); i++)
		if (strlen(endings[i]) == len - start &&
			strncasecmp(name + start, endings[i], len - start) == 0)
			return true;
	return start == 0;
}

/* True for the 7 in slurm-65_7.out. */
static bool follows_an_id(const char *path, const char *number)
{
	if (number - path < 2 || number[-1] != '_' || !isdigit((unsigned char)number[-2]))
		return false;
	for (number -= 2; number > path && isdigit((unsigned char)number[-1]); number--)
		continue;
	return number == path || !isalpha((unsigned char)number[-1]);
}

static uint32_t index_after(const struct job *job, const char *rest)
{
	if (job->tasks.count > 0 && job->kind != JOB_ARRAY)
		return 0;
	if (rest[0] == '\0' || strchr("_-./", rest[0]) == NULL || !isdigit((unsigned char)rest[1]))
		return TASK_ANY;

	const unsigned long long index = strtoull(rest + 1, NULL, 10);
	if (index >= TASK_ANY || (job->counted && tasks_find(&job->tasks, (uint32_t)index) == NULL))
		return TASK_ANY;
	return (uint32_t)index;
}

static const struct job_task *task_numbered(const struct job *job, unsigned long long raw)
{
	for (size_t i = 0; raw > 0 && i < job->tasks.count; i++)
		if (job->tasks.items[i].raw == raw)
			return &job->tasks.items[i];
	return NULL;
}

bool logs_match_name(const struct job *job, const char *path, uint32_t *index)
{
	if (!is_named_like_a_log(path_name(path)))
		return false;
	for (const char *at = path; *(at += strcspn(at, digits)) != '\0';
		at += strspn(at, digits)) {
		const unsigned long long number = strtoull(at, NULL, 10);

		if (number < job->number || (number < INDEX_LIKE_MAX && follows_an_id(path, at)))
			continue;

		const struct job_task *task = task_numbered(job, number);
		*index = number == job->number ? index_after(job, at + strspn(at, digits))
					       : TASK_ANY;
		if (*index == TASK_ANY && task != NULL)
			*index = task->index;
		if (number == job->number || task != NULL)
			return true;
	}
	return false;
}
