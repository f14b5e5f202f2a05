/* Encodes and decodes a job's record. */
#include "jobs/job_record.h"

#include <stdio.h>
#include <string.h>

#include "ccsync/base/path.h"

#define MAGIC "ccsync job"
enum { VERSION = 2 };
#define TIME_MAX (INT64_C(1) << 40)

/* The fields of one type, in their stored order, for writing and reading alike. */
#define TEXTS_OF(job)                                                                              \
	{                                                                                          \
		&(job)->cluster, &(job)->name, &(job)->first_name, &(job)->user, &(job)->folder,   \
			&(job)->submit_line, &(job)->patterns[0], &(job)->patterns[1]              \
	}
#define FLAGS_OF(job)                                                                              \
	{                                                                                          \
		&(job)->interactive, &(job)->appends, &(job)->followed, &(job)->has_all_tasks,     \
			&(job)->forgotten, &(job)->fetched                                         \
	}
#define TIMES_OF(task)                                                                             \
	{                                                                                          \
		&(task)->submitted, &(task)->started, &(task)->ended, &(task)->elapsed,            \
			&(task)->limit                                                             \
	}

enum part_type {
	PART_FLAG,   /* bool */
	PART_NUMBER, /* int64_t */
	PART_TEXT,   /* const char * */
	PART_TEXTS,  /* struct strlist */
};

/* A part that is false, 0, NULL or empty is not stored. A tag never changes its type. */
static const struct part {
	const char *tag;
	enum part_type type;
	size_t offset; /* in struct job_parts */
} parts[] = {
	{.tag = "destination",
		.type = PART_TEXT,
		.offset = offsetof(struct job_parts, destination)},
	{.tag = "cancelled", .type = PART_TEXT, .offset = offsetof(struct job_parts, cancelled)},
	{.tag = "bad-steps", .type = PART_TEXTS, .offset = offsetof(struct job_parts, bad_steps)},
	{.tag = "parent", .type = PART_NUMBER, .offset = offsetof(struct job_parts, parent)},
	{.tag = "searched", .type = PART_FLAG, .offset = offsetof(struct job_parts, searched)},
	{.tag = "sweep", .type = PART_TEXTS, .offset = offsetof(struct job_parts, sweep)},
	{.tag = "script", .type = PART_TEXT, .offset = offsetof(struct job_parts, script)},
	{.tag = "snapshot", .type = PART_TEXT, .offset = offsetof(struct job_parts, snapshot)},
	{.tag = "shared", .type = PART_TEXTS, .offset = offsetof(struct job_parts, shared)},
	{.tag = "takes-updates",
		.type = PART_FLAG,
		.offset = offsetof(struct job_parts, takes_updates)},
	{.tag = "changed", .type = PART_TEXTS, .offset = offsetof(struct job_parts, changed)},
	{.tag = "changed-more",
		.type = PART_FLAG,
		.offset = offsetof(struct job_parts, changed_more)},
	{.tag = "typed-in", .type = PART_TEXT, .offset = offsetof(struct job_parts, words.folder)},
	{.tag = "typed-script",
		.type = PART_TEXT,
		.offset = offsetof(struct job_parts, words.script)},
	{.tag = "own-options", .type = PART_TEXTS, .offset = offsetof(struct job_parts, words.own)},
	{.tag = "options", .type = PART_TEXTS, .offset = offsetof(struct job_parts, words.options)},
	{.tag = "arguments",
		.type = PART_TEXTS,
		.offset = offsetof(struct job_parts, words.arguments)},
	{.tag = "variables",
		.type = PART_TEXTS,
		.offset = offsetof(struct job_parts, words.variables)},
	{.tag = "at-once", .type = PART_TEXT, .offset = offsetof(struct job_parts, words.at_once)},
	{.tag = "note", .type = PART_TEXT, .offset = offsetof(struct job_parts, note)},
	{.tag = "code", .type = PART_TEXT, .offset = offsetof(struct job_parts, code)},
	{.tag = "commit", .type = PART_TEXT, .offset = offsetof(struct job_parts, commit)},
	{.tag = "dirty", .type = PART_FLAG, .offset = offsetof(struct job_parts, dirty)},
	{.tag = "rerun-of", .type = PART_NUMBER, .offset = offsetof(struct job_parts, rerun_of)},
	{.tag = "dependency", .type = PART_TEXT, .offset = offsetof(struct job_parts, dependency)},
	{.tag = "results", .type = PART_TEXTS, .offset = offsetof(struct job_parts, results)},
	{.tag = "results-due",
		.type = PART_FLAG,
		.offset = offsetof(struct job_parts, results_due)},
	{.tag = "results-count",
		.type = PART_NUMBER,
		.offset = offsetof(struct job_parts, results_count)},
	{.tag = "results-problem",
		.type = PART_TEXT,
		.offset = offsetof(struct job_parts, results_problem)},
	{.tag = "results-hint",
		.type = PART_TEXT,
		.offset = offsetof(struct job_parts, results_hint)},
	{.tag = "results-conflict",
		.type = PART_FLAG,
		.offset = offsetof(struct job_parts, results_conflict)},
	{.tag = "logs-problem",
		.type = PART_TEXT,
		.offset = offsetof(struct job_parts, logs_problem)},
	{.tag = "hook-problem",
		.type = PART_TEXT,
		.offset = offsetof(struct job_parts, hook_problem)},
};

static void write_task(struct buf *out, const struct job_task *task)
{
	const int64_t *const times[] = TIMES_OF(task);

	buf_u32(out, task->index);
	buf_u32(out, task->raw);
	buf_u32(out, task->restarts);
	buf_u8(out, task->exit_status);
	buf_u8(out, task->signal);
	buf_u8(out, task->ran);
	for (size_t i = 0; i < COUNT_OF(times); i++)
		buf_u64(out, (uint64_t)*times[i]);
	buf_text(out, task->state.text);
	buf_text(out, task->reason);
	buf_text(out, task->host);
}

static void write_log(struct buf *out, const struct job_log *log)
{
	buf_text(out, log->path);
	buf_text(out, log->name);
	buf_u32(out, log->index);
	buf_u8(out, (uint8_t)log->stream);
	buf_u8(out, log->complete);
	buf_u8(out, log->requeued);
	buf_u64(out, log->size);
	buf_u64(out, (uint64_t)log->mtime);
}

static void write_value(struct buf *out, enum part_type type, const void *field)
{
	const bool *flag = field;
	const int64_t *number = field;
	const char *const *text = field;
	const struct strlist *texts = field;

	if (type == PART_FLAG && *flag)
		buf_u8(out, true);
	if (type == PART_NUMBER && *number != 0)
		buf_u64(out, (uint64_t)*number);
	if (type == PART_TEXT && *text != NULL)
		buf_text(out, *text);
	for (size_t i = 0; type == PART_TEXTS && i < texts->count; i++)
		buf_text(out, texts->items[i]);
}

/* An empty tag ends them, so that a record which was cut short is noticed. */
static void write_parts(struct buf *out, const struct job_parts *values)
{
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		struct buf value = {0};

		write_value(&value, parts[i].type, (const char *)values + parts[i].offset);
		if (value.len > 0) {
			buf_text(out, parts[i].tag);
			buf_bytes(out, value.data, value.len);
		}
		buf_free(&value);
	}
	buf_add(out, values->unknown.data, values->unknown.len);
	buf_text(out, "");
}

void job_record_write(struct buf *out, const struct job *job)
{
	const char *const *const texts[] = TEXTS_OF(job);
	const bool *const flags[] = FLAGS_OF(job);

	buf_text(out, MAGIC);
	buf_u32(out, VERSION);
	buf_u8(out, (uint8_t)job->kind);
	buf_u8(out, (uint8_t)job->naming);
	buf_u8(out, (uint8_t)job->hook);
	for (size_t i = 0; i < COUNT_OF(flags); i++)
		buf_u8(out, *flags[i]);
	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buf_text(out, *texts[i]);
	buf_u64(out, (uint64_t)job->submitted);
	buf_u64(out, (uint64_t)job->first_seen);
	buf_u64(out, (uint64_t)job->gone_since);
	buf_u32(out, (uint32_t)job->tasks.count);
	for (size_t i = 0; i < job->tasks.count; i++)
		write_task(out, &job->tasks.items[i]);
	write_parts(out, &job->parts);
	for (size_t i = 0; i < job->logs.count; i++)
		if (!job->logs.items[i].expected)
			write_log(out, &job->logs.items[i]);
}

static bool read_flag(struct reader *in, bool *flag)
{
	uint8_t byte = 0;
	const bool ok = reader_below(in, 2, &byte);

	*flag = byte != 0;
	return ok;
}

static bool read_time(struct reader *in, int64_t *time)
{
	return reader_i64(in, time) && *time >= 0 && *time < TIME_MAX;
}

static bool read_kept(struct reader *in, struct job *job, const char **field)
{
	const char *text = NULL;

	if (!reader_text(in, &text))
		return false;
	*field = job_copy_text(job, text);
	return true;
}

static bool read_short(struct reader *in, char *field, size_t size)
{
	const char *text = NULL;

	return reader_text(in, &text) && (size_t)snprintf(field, size, "%s", text) < size;
}

static bool read_task(struct reader *in, struct job_task *task)
{
	int64_t *const times[] = TIMES_OF(task);
	bool ok = reader_u32(in, &task->index) && reader_u32(in, &task->raw) &&
		reader_u32(in, &task->restarts) && reader_u8(in, &task->exit_status) &&
		reader_u8(in, &task->signal) && read_flag(in, &task->ran);

	for (size_t i = 0; ok && i < COUNT_OF(times); i++)
		ok = read_time(in, times[i]);
	return ok && read_short(in, task->state.text, sizeof(task->state.text)) &&
		read_short(in, task->reason, sizeof(task->reason)) &&
		read_short(in, task->host, sizeof(task->host));
}

static bool read_log(struct reader *in, struct job *job, struct job_log *log)
{
	uint8_t stream = 0;
	const bool ok = read_kept(in, job, &log->path) && read_kept(in, job, &log->name) &&
		reader_u32(in, &log->index) && reader_below(in, JOB_STREAM_COUNT, &stream) &&
		read_flag(in, &log->complete) && read_flag(in, &log->requeued) &&
		reader_u64(in, &log->size) && reader_i64(in, &log->mtime);

	log->stream = (enum job_stream)stream;
	return ok && log->path[0] == '/' && path_is_safe(log->path + 1) && log->name[0] != '\0' &&
		log->name[0] != '.' && strchr(log->name, '/') == NULL;
}

static bool read_value(struct reader *in, struct job *job, const struct part *part)
{
	void *field = (char *)&job->parts + part->offset;
	const char *text = NULL;

	switch (part->type) {
	case PART_FLAG:
		return read_flag(in, field);
	case PART_NUMBER:
		return reader_i64(in, field);
	case PART_TEXT:
		return read_kept(in, job, field);
	case PART_TEXTS:
		break;
	}
	while (in->left > 0) {
		if (!reader_text(in, &text))
			return false;
		strlist_add(field, text);
	}
	return true;
}

static bool read_part(struct reader *in, struct job *job, const char *tag)
{
	struct reader value;

	if (!reader_bytes(in, &value))
		return false;
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (strcmp(parts[i].tag, tag) == 0)
			return read_value(&value, job, &parts[i]) && value.left == 0;
	buf_text(&job->parts.unknown, tag);
	buf_bytes(&job->parts.unknown, value.next, value.left);
	return true;
}

static bool read_parts(struct reader *in, struct job *job)
{
	for (const char *tag = NULL; reader_text(in, &tag);) {
		if (tag[0] == '\0')
			return true;
		if (!read_part(in, job, tag))
			break;
	}
	return false;
}

static bool read_head(struct reader *in, struct job *job)
{
	const char **const texts[] = TEXTS_OF(job);
	bool *const flags[] = FLAGS_OF(job);
	uint8_t kind = 0, naming = 0, hook = 0;
	bool ok = reader_below(in, JOB_KIND_COUNT, &kind) &&
		reader_below(in, JOB_NAMING_COUNT, &naming) &&
		reader_below(in, JOB_HOOK_STATE_COUNT, &hook);

	job->kind = (enum job_kind)kind;
	job->naming = (enum job_naming)naming;
	job->hook = (enum job_hook_state)hook;
	for (size_t i = 0; ok && i < COUNT_OF(flags); i++)
		ok = read_flag(in, flags[i]);
	for (size_t i = 0; ok && i < COUNT_OF(texts); i++)
		ok = read_kept(in, job, texts[i]);
	return ok && read_time(in, &job->submitted) && read_time(in, &job->first_seen) &&
		read_time(in, &job->gone_since);
}

enum job_record_result job_record_read(struct job *job, struct reader in)
{
	const char *magic = NULL;
	uint32_t version = 0, count = 0;

	if (!reader_text(&in, &magic) || strcmp(magic, MAGIC) != 0 || !reader_u32(&in, &version))
		return JOB_RECORD_DAMAGED;
	if (version > VERSION)
		return JOB_RECORD_NEWER;

	bool ok = read_head(&in, job) && reader_u32(&in, &count) && count <= TASKS_MAX;
	for (size_t i = 0; ok && i < count; i++)
		ok = read_task(&in, ARRAY_PUSH(&job->tasks)) &&
			(i == 0 || job->tasks.items[i - 1].index < job->tasks.items[i].index);
	ok = ok && (version == 1 || read_parts(&in, job));
	while (ok && in.left > 0)
		ok = read_log(&in, job, ARRAY_PUSH(&job->logs));
	return ok ? JOB_RECORD_READ : JOB_RECORD_DAMAGED;
}
