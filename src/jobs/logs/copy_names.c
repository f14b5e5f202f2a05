/* A copy keeps as much of its log's path as tells it from the job's other logs. */
#include "jobs/logs/copy_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/log_pattern.h"

/* Leaves room for a prefix and for ".1" within any file system's 255 bytes. */
enum { NAME_BYTES_MAX = 230 };

char *copy_names_safe(const char *name)
{
	struct buf out = {0};

	name += strlen(name) - MIN_OF(strlen(name), NAME_BYTES_MAX);
	if (name[0] == '.' || name[0] == '\0')
		buf_u8(&out, '_');
	for (size_t len = 0; *name != '\0'; name += MAX_OF(len, 1)) {
		struct buf shown = {0};

		len = text_utf8_len(name, strlen(name));
		text_escape_into(&shown, name, len);
		if (len == 0 || shown.len != len || *name == '/')
			buf_u8(&out, '_');
		else
			buf_add(&out, name, len);
		buf_free(&shown);
	}
	return buf_detach(&out);
}

/* The last `depth` names of a path. */
static const char *last_names(const char *path, size_t depth)
{
	const char *tail = path + strlen(path);

	while (tail > path && (tail[-1] != '/' || --depth > 0))
		tail--;
	return tail;
}

/*
 * How many names of a log's path it takes to tell it from the job's other logs, as with
 * runs/%a/out.txt. The patterns decide, so that a name does not depend on which log came first.
 */
static size_t distinguishing_depth(const struct job *job, enum job_stream stream)
{
	const char *own = job->patterns[stream], *other = job->patterns[JOB_STREAM_ERR - stream];
	const bool by_task = job->kind == JOB_ARRAY && pattern_has(own, PATTERN_PER_TASK);

	for (size_t depth = 1;; depth++) {
		const char *tail = last_names(own, depth);

		if (tail == own ||
			(strcmp(tail, last_names(other, depth)) != 0 &&
				(!by_task || pattern_has(tail, PATTERN_PER_TASK))))
			return depth;
	}
}

/* Disks that fold case would merge names that differ only in it. */
static bool reserve_name(struct copy_names *taken, const char *name)
{
	char *folded = xstrdup(name);

	for (char *c = folded; *c != '\0'; c++)
		*c = (char)tolower((unsigned char)*c);

	const bool is_free = !map_get(&taken->names, folded, strlen(folded), NULL);
	if (is_free)
		map_put(&taken->names, job_copy_text(taken->job, folded), strlen(folded), 0);
	free(folded);
	return is_free;
}

static const char *new_name(struct copy_names *taken, const char *path, enum job_stream stream)
{
	const size_t depth = distinguishing_depth(taken->job, stream);
	char *name = copy_names_safe(last_names(path, depth));

	if (!reserve_name(taken, name)) {
		free(name);
		name = copy_names_safe(last_names(path, depth + 1));
		for (size_t n = taken->job->logs.count; !reserve_name(taken, name); n++) {
			char *plain = copy_names_safe(path_name(path));

			free(name);
			name = xasprintf("%zu_%s", n, plain);
			free(plain);
		}
	}

	const char *kept = job_copy_text(taken->job, name);
	free(name);
	return kept;
}

struct job_log *copy_names_add_log(
	struct copy_names *taken, const char *path, uint32_t index, enum job_stream stream)
{
	struct job *job = taken->job;
	size_t at = 0;

	for (size_t i = taken->paths.count == 0 ? 0 : job->logs.count; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		map_put(&taken->paths, log->path, strlen(log->path), i);
		(void)reserve_name(taken, log->name);
	}
	if (map_get(&taken->paths, path, strlen(path), &at))
		return &job->logs.items[at];

	const struct job_log log = {.path = job_copy_text(job, path),
		.name = new_name(taken, path, stream),
		.index = index,
		.stream = stream,
		.expected = true};
	map_put(&taken->paths, log.path, strlen(path), job->logs.count);
	*ARRAY_PUSH(&job->logs) = log;
	return &job->logs.items[job->logs.count - 1];
}

void copy_names_free(struct copy_names *taken)
{
	map_free(&taken->paths);
	map_free(&taken->names);
}
