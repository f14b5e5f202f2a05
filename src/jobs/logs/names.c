/* From patterns to paths on the cluster, and from those to names on the laptop. */
#include "ccsync/jobs/logs/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

/* Leaves room for a prefix and for ".1" within any file system's 255 bytes. */
enum { NAME_BYTES_MAX = 230 };

char *logs_safe_name(const char *name)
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

bool logs_has_stream(const struct job *job, enum log_stream stream)
{
	return job->patterns[stream][0] != '\0' && strcmp(job->patterns[stream], "/dev/null") != 0;
}

bool logs_are_due(const struct job *job, const struct job_task *task)
{
	return task->ran && !job->interactive &&
		(job->kind != JOB_HETEROGENEOUS || task->index == 0);
}

static const char *known(const char *text)
{
	return text[0] != '\0' ? text : NULL;
}

struct pattern_values logs_values(const struct job *job, const struct job_task *task)
{
	const bool array = job->kind == JOB_ARRAY;
	struct pattern_values values = {.number = job->number,
		.raw = array ? 0 : job->number,
		.index = TASK_ANY,
		.array = array,
		.name = known(job->name),
		.user = known(job->user)};

	if (task != NULL) {
		values.raw = array ? task->raw : job->number;
		values.index = task->index;
		values.restarts = task->restarts;
		values.host = known(task->host);
	}
	return values;
}

char *logs_anchor(const char *folder, const char *path)
{
	char *joined = path_from(folder, path);
	char *tidy = path_tidy(joined);

	free(joined);
	if (tidy[0] == '/' && tidy[1] != '\0' && path_is_safe(tidy + 1))
		return tidy;
	free(tidy);
	return NULL;
}

char *logs_path(const struct job *job, const struct job_task *task, enum log_stream stream)
{
	const struct pattern_values values = logs_values(job, task);
	char *name = pattern_expand(job->patterns[stream], &values);
	char *path = name != NULL ? logs_anchor(job->folder, name) : NULL;

	free(name);
	return path;
}

/* The last `depth` names of a path. */
static const char *path_tail(const char *path, size_t depth)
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
static size_t telling_depth(const struct job *job, enum log_stream stream)
{
	const char *own = job->patterns[stream], *other = job->patterns[STREAM_ERR - stream];
	const bool by_task = job->kind == JOB_ARRAY && pattern_uses(own, "ajJ");

	for (size_t depth = 1;; depth++) {
		const char *tail = path_tail(own, depth);

		if (tail == own ||
			(strcmp(tail, path_tail(other, depth)) != 0 &&
				(!by_task || pattern_uses(tail, "ajJ"))))
			return depth;
	}
}

/* Disks that fold case would merge names that differ only in it. */
static bool claim_name(struct log_adder *adder, const char *name)
{
	char *folded = xstrdup(name);

	for (char *c = folded; *c != '\0'; c++)
		*c = (char)tolower((unsigned char)*c);

	const bool is_free = !map_get(&adder->names, folded, strlen(folded), NULL);
	if (is_free)
		map_put(&adder->names, job_keep(adder->job, folded), strlen(folded), 0);
	free(folded);
	return is_free;
}

static const char *new_name(struct log_adder *adder, const char *path, enum log_stream stream)
{
	const size_t depth = telling_depth(adder->job, stream);
	char *name = logs_safe_name(path_tail(path, depth));

	if (!claim_name(adder, name)) {
		free(name);
		name = logs_safe_name(path_tail(path, depth + 1));
		for (size_t n = adder->job->logs.count; !claim_name(adder, name); n++) {
			char *plain = logs_safe_name(path_name(path));

			free(name);
			name = xasprintf("%zu_%s", n, plain);
			free(plain);
		}
	}

	const char *kept = job_keep(adder->job, name);
	free(name);
	return kept;
}

struct job_log *logs_add(
	struct log_adder *adder, const char *path, uint32_t index, enum log_stream stream)
{
	struct job *job = adder->job;
	size_t at = 0;

	for (size_t i = adder->paths.count == 0 ? 0 : job->logs.count; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];

		map_put(&adder->paths, log->path, strlen(log->path), i);
		(void)claim_name(adder, log->name);
	}
	if (map_get(&adder->paths, path, strlen(path), &at))
		return &job->logs.items[at];

	const struct job_log log = {.path = job_keep(job, path),
		.name = new_name(adder, path, stream),
		.index = index,
		.stream = stream,
		.expected = true};
	map_put(&adder->paths, log.path, strlen(path), job->logs.count);
	*ARRAY_PUSH(&job->logs) = log;
	return &job->logs.items[job->logs.count - 1];
}

void logs_adder_free(struct log_adder *adder)
{
	map_free(&adder->paths);
	map_free(&adder->names);
}

static void expect_stream(struct log_adder *adder, enum log_stream stream)
{
	const struct job *job = adder->job;
	const bool shared = job->kind == JOB_ARRAY && !pattern_uses(job->patterns[stream], "ajJ");
	/* A task may have started unseen, and then a name with its id can only be its own. */
	const bool hopeful = job_is_unheard(job) && pattern_is_unique(job->patterns[stream]);

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];
		const bool due = logs_are_due(job, task) || (hopeful && !task_is_final(task));
		char *path =
			due && job_wants(job, task->index) ? logs_path(job, task, stream) : NULL;

		if (path != NULL)
			(void)logs_add(adder, path, shared ? TASK_ANY : task->index, stream);
		free(path);
	}
}

void logs_expect(struct job *job)
{
	struct log_adder adder = {.job = job};

	/* A guess with no id in it may be any job's file, so that one's age is looked at first. */
	for (enum log_stream stream = STREAM_OUT; stream < STREAM_COUNT; stream++)
		if (logs_has_stream(job, stream) &&
			(job->naming == NAMING_KNOWN || pattern_is_unique(job->patterns[stream])))
			expect_stream(&adder, stream);
	logs_adder_free(&adder);
}

bool logs_is_found(const struct job_log *log)
{
	return !log->expected || log->overwritten || (log->tried && log->fault != FAULT_MISSING);
}

void logs_find_gaps(const struct job *job, struct log_gaps *gaps)
{
	/* A bit for each stream; the last element is for logs that all tasks share. */
	uint8_t *found = xcalloc(job->tasks.count + 1, 1);

	for (size_t i = 0; i < job->logs.count; i++) {
		const struct job_log *log = &job->logs.items[i];
		const struct job_task *task = tasks_find(&job->tasks, log->index);

		if (logs_is_found(log) && (task != NULL || log->index == TASK_ANY))
			found[task != NULL ? (size_t)(task - job->tasks.items)
					   : job->tasks.count] |= (uint8_t)(1 << log->stream);
	}
	gaps->count = 0;
	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];

		for (enum log_stream stream = STREAM_OUT; stream < STREAM_COUNT; stream++)
			if (logs_has_stream(job, stream) && logs_are_due(job, task) &&
				job_wants(job, task->index) &&
				((found[i] | found[job->tasks.count]) >> stream & 1) == 0)
				*ARRAY_PUSH(gaps) = (struct log_gap){task, stream};
	}
	free(found);
}
