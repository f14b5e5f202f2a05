/* Turns what squeue and sacct print into rows that look the same for every version. */
#include "ccsync/jobs/slurm/rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/figures.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/jobs/slurm/srun.h"

enum queue_column {
	Q_ID,
	Q_RAW,
	Q_STATE,
	Q_REASON,
	Q_EXIT,
	Q_RESTARTS,
	Q_BATCH,
	Q_HOST,
	Q_USER,
	Q_SUBMIT,
	Q_START,
	Q_END,
	Q_ELAPSED,
	Q_LIMIT,
	Q_NAME,
	Q_FOLDER,
	Q_OUT,
	Q_ERR,
	Q_COMMENT,
	Q_COMMAND,
	Q_DEPENDENCY,
	Q_COUNT,
};

enum accounting_column {
	A_ID,
	A_RAW,
	A_STATE,
	A_EXIT,
	A_SUBMIT,
	A_START,
	A_END,
	A_ELAPSED,
	A_LIMIT,
	A_USER,
	A_NODES,
	A_NAME,
	A_FOLDER,
	A_SUBMIT_LINE,
	A_OUT,
	A_ERR,
	A_COUNT,
};

enum usage_column {
	U_ID,
	U_USED,
	U_ASKED,
	U_CPU_TIME,
	U_ELAPSED,
	U_CPUS,
	U_NODES,
	U_STATE,
	U_EXIT,
	U_START,
	U_NAME,
	U_COUNT
};

static bool has_row(const char *text)
{
	/* With -M, squeue names the cluster even when it has no rows. */
	text += strspn(text, "\n");
	if (text_starts_with(text, "CLUSTER: "))
		text += strcspn(text, "\n");
	return text[strspn(text, "\n")] != '\0';
}

/* Some versions of strstr first measure all of the text, which holds thousands of rows. */
static char *find_separator(char *text, const char *separator)
{
	while ((text = strchr(text, separator[0])) != NULL && !text_starts_with(text, separator))
		text++;
	return text;
}

/* The first field is an id, so what precedes it on earlier lines is no part of it. */
static bool cut_row(char **rest, const char *separator, char **fields, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		char *end = find_separator(*rest, separator);

		if (end == NULL)
			return false;
		*end = '\0';
		fields[i] = *rest;
		*rest = end + strlen(separator);
	}

	char *line = strrchr(fields[0], '\n');
	if (line != NULL)
		fields[0] = line + 1;
	return true;
}

/* Skips sacct's header line, and returns the number of its columns. */
static size_t cut_header(char **rest, const char *separator)
{
	const char *header = text_next_line(rest);
	size_t count = 0;

	for (; header != NULL && (header = strstr(header, separator)) != NULL; header++)
		count++;
	return count;
}

static const char *given(const char *field)
{
	static const char *const blanks[] = {"(null)", "N/A", "n/a", "None assigned"};

	for (size_t i = 0; i < COUNT_OF(blanks); i++)
		if (strcmp(field, blanks[i]) == 0)
			return "";
	return field;
}

static bool read_id(struct slurm_row *row, char *id, const char *raw)
{
	row->range = job_id_cut_range(id);
	if (!job_id_parse(id, &row->id))
		return false;
	if (row->range != NULL)
		row->id.kind = JOB_ARRAY;
	else
		row->task.raw = figures_count(raw);
	row->task.index = row->id.index == TASK_ANY ? 0 : row->id.index;
	return true;
}

/* The folder is taken literally, and only the rest as a pattern. */
static const char *read_pattern(const struct slurm_row *row, const char *field, const char *raw)
{
	const char *below = row->folder[0] != '\0' ? path_below(field, row->folder) : NULL;
	const char *pattern = given(below != NULL ? below : field);
	char invented[sizeof("slurm-4294967295.out")];

	/* Before 24.05 squeue makes this name up for the default, and wrongly for an array. */
	(void)snprintf(invented, sizeof(invented), "slurm-%" PRIu32 ".out", figures_count(raw));
	if (strcmp(pattern, invented) != 0)
		return pattern;
	return pattern_default(row->id.kind == JOB_ARRAY);
}

static void read_streams(struct slurm_row *row, const char *out, const char *err, const char *raw)
{
	row->out = read_pattern(row, out, raw);
	row->err = read_pattern(row, err, raw);
	if (strcmp(row->out, row->err) == 0)
		row->err = "";
}

/* Slurm also gives the times at which it expects a job to start and to end. */
static void read_run(struct job_task *task, const char *host, const char *start, const char *end)
{
	(void)snprintf(task->host, sizeof(task->host), "%s", given(host));
	task->ran = task->host[0] != '\0' && !task_is_yet_to_start(task);
	task->started = task->ran ? figures_time(start) : 0;
	task->ended = task_is_final(task) ? figures_time(end) : 0;
	task->ran = task->ran || task->restarts > 0;
}

static bool read_queue_row(struct slurm_row *row, char **field)
{
	struct job_task *task = &row->task;

	*row = (struct slurm_row){.name = field[Q_NAME],
		.user = field[Q_USER],
		.folder = given(field[Q_FOLDER]),
		.submit_line = "",
		.command = given(field[Q_COMMAND]),
		.dependency = given(field[Q_DEPENDENCY]),
		.comment = given(field[Q_COMMENT]),
		.interactive = strcmp(field[Q_BATCH], "0") == 0};
	if (!read_id(row, field[Q_ID], field[Q_RAW]))
		return false;
	task_set_state(task, field[Q_STATE]);
	if (strcmp(field[Q_REASON], "None") != 0)
		(void)snprintf(task->reason, sizeof(task->reason), "%s", field[Q_REASON]);
	figures_exit(field[Q_EXIT], task);
	task->restarts = figures_count(field[Q_RESTARTS]);
	task->submitted = figures_time(field[Q_SUBMIT]);
	task->elapsed = figures_span(field[Q_ELAPSED]);
	task->limit = figures_limit(field[Q_LIMIT]);
	read_run(task, field[Q_HOST], field[Q_START], field[Q_END]);
	read_streams(row, field[Q_OUT], field[Q_ERR], field[Q_RAW]);
	return true;
}

bool rows_parse_queue(char *text, const char *separator, struct slurm_rows *rows)
{
	char *field[Q_COUNT];
	struct slurm_row row;

	while (has_row(text)) {
		if (!cut_row(&text, separator, field, Q_COUNT) || !read_queue_row(&row, field))
			return false;
		*ARRAY_PUSH(rows) = row;
	}
	return true;
}

static bool was_run_by(const char *submit_line, const char *program)
{
	const size_t len = strcspn(submit_line, " "), name_len = strlen(program);

	return len >= name_len && strncmp(submit_line + len - name_len, program, name_len) == 0;
}

static bool read_accounting_row(struct slurm_row *row, char **field, bool has_streams)
{
	struct job_task *task = &row->task;

	*row = (struct slurm_row){.name = field[A_NAME],
		.user = field[A_USER],
		.folder = field[A_FOLDER],
		.submit_line = field[A_SUBMIT_LINE],
		.comment = "",
		.command = "",
		.dependency = "",
		.out = "",
		.err = "",
		.interactive = was_run_by(field[A_SUBMIT_LINE], "srun") ||
			was_run_by(field[A_SUBMIT_LINE], "salloc")};
	if (!read_id(row, field[A_ID], field[A_RAW]))
		return false;
	task_set_state(task, field[A_STATE]);
	figures_exit(field[A_EXIT], task);
	task->submitted = figures_time(field[A_SUBMIT]);
	task->elapsed = figures_span(field[A_ELAPSED]);
	task->limit = figures_limit(field[A_LIMIT]);
	read_run(task, field[A_NODES], field[A_START], field[A_END]);
	if (has_streams)
		read_streams(row, field[A_OUT], field[A_ERR], field[A_RAW]);
	return true;
}

/* Cuts "123_4.batch" to "123_4" in place, and returns "batch"; or NULL if it names no step. */
static const char *cut_step(char *id)
{
	(void)strsep(&id, ".");
	return id;
}

struct step_fields {
	const char *id, *number, *name, *state, *exit, *start;
};

/* The extern step and those that ccsync starts are not the job's own work, and are killed at its
 * end. */
static void add_step_if_bad(struct slurm_steps *steps, const struct step_fields *field)
{
	struct slurm_step step = {.number = field->number, .name = field->name};
	struct job_id id;

	task_set_state(&step.task, field->state);
	if (!task_ended_badly(&step.task) || strcmp(field->number, "extern") == 0 ||
		strcmp(field->name, SRUN_STEP_NAME) == 0 || !job_id_parse(field->id, &id))
		return;
	step.job = id.number;
	step.kind = id.kind;
	step.task.index = id.index == TASK_ANY ? 0 : id.index;
	step.task.started = figures_time(field->start);
	figures_exit(field->exit, &step.task);
	*ARRAY_PUSH(steps) = step;
}

bool rows_parse_accounting(
	char *text, const char *separator, struct slurm_rows *rows, struct slurm_steps *steps)
{
	const size_t count = cut_header(&text, separator);
	char *field[A_COUNT];
	struct slurm_row row;

	if (count != A_OUT && count != A_COUNT)
		return false;
	while (has_row(text)) {
		if (!cut_row(&text, separator, field, count))
			return false;

		const char *step = cut_step(field[A_ID]);
		if (step != NULL)
			add_step_if_bad(steps,
				&(struct step_fields){.id = field[A_ID],
					.number = step,
					.name = field[A_NAME],
					.state = field[A_STATE],
					.exit = field[A_EXIT],
					.start = field[A_START]});
		else if (read_accounting_row(&row, field, count == A_COUNT))
			*ARRAY_PUSH(rows) = row;
		else
			return false;
	}
	return true;
}

/* MaxRSS is that of one process on one node, so it is set against one node's share. */
static void read_allocation(struct slurm_usage *usage, char **field)
{
	const uint32_t nodes = MAX_OF(figures_count(field[U_NODES]), 1);

	usage->memory_asked = figures_memory(field[U_ASKED]) / nodes;
	usage->cpus = MIN_OF(figures_count(field[U_CPUS]), 1U << 20);
	usage->cpu_used = figures_span(field[U_CPU_TIME]);
	usage->cpu_held = figures_span(field[U_ELAPSED]) * usage->cpus;
}

bool rows_parse_usage(
	char *text, const char *separator, struct slurm_usages *usages, struct slurm_steps *steps)
{
	char *field[U_COUNT];

	if (cut_header(&text, separator) != U_COUNT)
		return false;
	while (has_row(text)) {
		if (!cut_row(&text, separator, field, U_COUNT))
			return false;

		struct slurm_usage_row row = {.usage.memory_used = figures_memory(field[U_USED])};
		const char *step = cut_step(field[U_ID]);

		(void)job_id_cut_range(field[U_ID]);
		if (!job_id_parse(field[U_ID], &row.id))
			return false;
		if (step == NULL)
			read_allocation(&row.usage, field);
		else
			add_step_if_bad(steps,
				&(struct step_fields){.id = field[U_ID],
					.number = step,
					.name = field[U_NAME],
					.state = field[U_STATE],
					.exit = field[U_EXIT],
					.start = field[U_START]});
		*ARRAY_PUSH(usages) = row;
	}
	return true;
}

struct slurm_usage rows_sum_usage(const struct slurm_usages *usages, struct job_id id)
{
	struct slurm_usage sum = {0};

	for (size_t i = 0; i < usages->count; i++) {
		const struct job_id own = usages->items[i].id;
		const struct slurm_usage *usage = &usages->items[i].usage;

		if (own.number != id.number || (id.index != TASK_ANY && own.index != id.index))
			continue;
		sum.memory_used = MAX_OF(sum.memory_used, usage->memory_used);
		sum.memory_asked = MAX_OF(sum.memory_asked, usage->memory_asked);
		sum.cpus = MAX_OF(sum.cpus, usage->cpus);
		sum.cpu_used += usage->cpu_used;
		sum.cpu_held += MIN_OF(usage->cpu_held, INT64_MAX - sum.cpu_held);
	}
	return sum;
}
