/* The table of `jobs`, and the page of `jobs ID`. */
#include "cli/commands/jobs/job_view.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/history/command_line.h"
#include "ccsync/jobs/hook.h"
#include "ccsync/jobs/slurm/figures.h"
#include "ccsync/jobs/snapshot/catalog.h"
#include "cli/browse/fit.h"
#include "cli/commands/jobs/job_session.h"
#include "cli/output.h"

enum { NAME_COLUMNS_MAX = 32, STATE_COLUMNS = 14, TAB_COLUMNS = 8, CHANGED_SHOWN_MAX = 10 };

static enum output_colour colour_of(const struct job *job, uint32_t index)
{
	const struct job_task *task = job_status(job, index).task;

	if (task_state(task) == TASK_STATE_COMPLETED && job_went_wrong(job, index))
		return COLOUR_YELLOW;
	if (!task_is_final(task))
		return task_state(task) == TASK_STATE_RUNNING ? COLOUR_BLUE : COLOUR_NONE;
	return task_state(task) == TASK_STATE_COMPLETED ? COLOUR_GREEN : COLOUR_RED;
}

static struct short_text span_text(int64_t seconds, bool known)
{
	return known ? figures_span_text(seconds) : (struct short_text){"-"};
}

/* "3 COMPLETED, 1 FAILED" for an array; "" for any other job. The caller frees it. */
static char *counts_text(const struct job *job)
{
	struct task_state_counts counts = {0};
	struct buf text = {0};

	tasks_count_states(&job->tasks, &counts);
	for (size_t i = 0; job->kind == JOB_ARRAY && i < counts.count; i++)
		buf_printf(&text, "%s%zu %s", i > 0 ? ", " : "", counts.items[i].count,
			counts.items[i].state.text);
	free(counts.items);
	return buf_detach(&text);
}

static json_t *counts_json(const struct job *job)
{
	struct task_state_counts counts = {0};
	json_t *json = json_object();

	tasks_count_states(&job->tasks, &counts);
	for (size_t i = 0; i < counts.count; i++)
		(void)json_object_set_new(json, counts.items[i].state.text,
			json_integer((json_int_t)counts.items[i].count));
	free(counts.items);
	return json;
}

/* Why it waits, or how it ended. The caller frees it. */
static char *note_text(const struct job *job, uint32_t index)
{
	const struct job_task *task = job_status(job, index).task;
	const bool of_many = index == TASK_ANY && job->tasks.count > 1;
	const char *step = job_bad_step(job, &index);

	if (step != NULL && task_state(task) == TASK_STATE_COMPLETED)
		return of_many ? xasprintf("but in task %u, %s", index, step)
			       : xasprintf("but %s", step);
	if (!task_is_final(task))
		return xstrdup(task->reason[0] != '\0' || !task->ran ? task->reason : task->host);
	if (task_could_not_write(task))
		return xstrdup("it could not open its log");
	if (!task->ran)
		return xstrdup("it never started");
	if (task_state(task) == TASK_STATE_FAILED && task->signal != 0)
		return xasprintf("signal %d", task->signal);
	if (task_state(task) == TASK_STATE_FAILED)
		return xasprintf("exit code %d", task_exit_code(task));
	return xstrdup("");
}

/* Times from a restricted account come in a zone that is not known. */
static json_t *time_json(const struct job *job, int64_t time)
{
	return job_session_number(job->now != 0 ? time : 0, 0);
}

/* The same, but the laptop knows when it submitted a job. 0 if nobody knows. */
static int64_t submit_time(const struct job *job, const struct job_task *task)
{
	if (job->now != 0 && task->submitted != 0)
		return task->submitted;
	return job->parts.words.folder != NULL ? job->first_seen : 0;
}

static struct short_text date_text(int64_t seconds)
{
	struct short_text text = {"-"};
	struct tm local;

	if (seconds != 0 && localtime_r(&(time_t){(time_t)seconds}, &local) != NULL)
		(void)strftime(text.text, sizeof(text.text), "%Y-%m-%d %H:%M", &local);
	return text;
}

static json_t *history_json(const struct job *job)
{
	const struct job_parts *parts = &job->parts;
	char *command = command_line_of(job);
	json_t *json = json_pack("{s:o, s:o, s:o, s:o}", "command", json_text(command), "note",
		json_text(parts->note), "commit", json_text(parts->commit), "dirty",
		parts->commit != NULL ? json_boolean(parts->dirty) : json_null());

	free(command);
	return json;
}

static json_t *job_json(const struct cluster *cluster, const struct job *job, struct job_id id)
{
	const struct job_task *task = job_status(job, id.index).task;
	json_t *json = json_pack(
		"{s:s, s:o, s:o, s:o, s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:I, s:o, s:o}", "id",
		job_id_text(id).text, "remote", json_text(cluster->destination->name), "name",
		job_session_text(job->name), "state", json_text(task->state.text), "reason",
		job_session_text(task->reason), "exit_code",
		job_session_number(task_exit_code(task), -1), "ended", task_is_final(task),
		"folder", job_session_text(job->folder), "submit_time",
		job_session_number(submit_time(job, task), 0), "start_time",
		time_json(job, task->started), "end_time", time_json(job, task->ended), "elapsed",
		(json_int_t)task->elapsed, "time_limit", job_session_number(task->limit, 0),
		"tasks",
		job->kind == JOB_ARRAY && id.index == TASK_ANY ? counts_json(job) : json_null());

	(void)json_object_update_new(json, history_json(job));
	(void)json_object_update_new(json,
		json_pack("{s:b, s:o, s:o}", "in_project", job_is_own(job), "failed_step",
			json_text(job_bad_step(job, &id.index)), "parent",
			json_text(job->parts.parent != 0
					? job_id_text(job_id_whole((uint32_t)job->parts.parent))
						  .text
					: NULL)));
	return json;
}

static size_t width_of(const char *name)
{
	char *shown = text_escape(name);
	const size_t width = MIN_OF(fit_width(shown), NAME_COLUMNS_MAX);

	free(shown);
	return width;
}

/* The caller frees it. */
static char *detail_text(const struct job *job)
{
	char *counts = counts_text(job), *note = note_text(job, TASK_ANY);
	const bool both = counts[0] != '\0' && note[0] != '\0';
	char *text = xasprintf("%s%s%s", counts, both ? "; " : "", note);

	free(note);
	free(counts);
	return text;
}

struct widths {
	size_t name, detail;
};

static void print_row(const struct job *job, struct widths widths)
{
	const struct job_task *task = job_status(job, TASK_ANY).task;
	char *detail = detail_text(job), *arguments = command_line_arguments(job);
	struct buf line = {0};

	buf_printf(&line, "%-9s %s%*s %-13s %-11s %-11s %-16s  %s%*s  %s",
		job_id_text(job_id_whole(job->number)).text, job->name,
		(int)(widths.name - width_of(job->name)), "", task->state.text,
		span_text(task->elapsed, task->ran).text,
		span_text(task->limit, task->limit > 0).text,
		date_text(submit_time(job, task)).text, detail,
		(int)(widths.detail - width_of(detail)), "", arguments);
	if (job->parts.note != NULL)
		buf_printf(&line, "%s# %s", arguments[0] != '\0' ? "  " : "", job->parts.note);
	output_coloured(colour_of(job, TASK_ANY), "%s", text_trim(buf_string(&line)));
	buf_free(&line);
	free(arguments);
	free(detail);
}

static bool passes(const struct job *job, struct job_view_filter filter)
{
	return (filter.all || job_is_own(job)) && (!filter.failed || job_went_wrong(job, TASK_ANY));
}

static void note_left_out(
	const struct cluster *cluster, struct job_view_filter filter, size_t shown, size_t others)
{
	const bool usual = cluster->destination == cluster->project->destinations.items;
	const char *name = cluster->destination->name;

	if (shown == 0)
		log_note("%s: no %sjobs%s in the queue or in the last %d days", name,
			filter.failed ? "failed " : "", others > 0 ? " of this project" : "",
			JOBS_LIST_DAYS);
	if (others > 0)
		log_note("%zu other job%s of yours; `ccsync jobs --all%s%s%s` lists %s", others,
			text_plural(others), filter.failed ? " --failed" : "", usual ? "" : " -R ",
			usual ? "" : name, others == 1 ? "it" : "them");
}

void job_view_list(const struct cluster *cluster, const struct job_list *jobs,
	struct job_view_filter filter, json_t *json)
{
	const struct job_view_filter of_any_project = {.all = true, .failed = filter.failed};
	struct widths widths = {strlen("NAME"), strlen("DETAIL")};
	size_t shown = 0, matching = 0;

	filter.all = filter.all || cluster->destination->path[0] == '\0';
	(void)setlocale(LC_CTYPE, ""); /* for the widths of characters */
	for (size_t i = 0; i < jobs->count; i++) {
		matching += passes(&jobs->items[i], of_any_project);
		if (!passes(&jobs->items[i], filter))
			continue;

		char *detail = detail_text(&jobs->items[i]);
		shown++;
		widths.name = MAX_OF(widths.name, width_of(jobs->items[i].name));
		widths.detail = MAX_OF(widths.detail, width_of(detail));
		free(detail);
	}
	if (shown > 0)
		output_coloured(COLOUR_BOLD, "%-9s %-*s %-13s %-11s %-11s %-16s  %-*s  %s", "ID",
			(int)widths.name, "NAME", "STATE", "TIME", "LIMIT", "SUBMITTED",
			(int)widths.detail, "DETAIL", "ARGUMENTS");
	/* The queue comes last, next to the prompt. */
	for (int ended = 1; ended >= 0; ended--) {
		for (size_t i = 0; i < jobs->count; i++) {
			const struct job *job = &jobs->items[i];

			if (task_is_final(job_status(job, TASK_ANY).task) != (ended == 1))
				continue;
			if (passes(job, filter))
				print_row(job, widths);
			if (passes(job, of_any_project))
				(void)json_array_append_new(
					json, job_json(cluster, job, job_id_whole(job->number)));
		}
	}
	note_left_out(cluster, filter, shown, matching - shown);
}

static int percent(double part, double whole)
{
	return (int)MIN_OF(part * 100 / whole + 0.5, 9999);
}

static void print_usage(const struct jobs_detail *detail, const char *most)
{
	const struct slurm_usage *usage = &detail->usage;
	const int64_t limit = detail->status.task->limit;

	if (limit > 0)
		output_line("time     %s%s of %s (%d%%)", most,
			figures_span_text(detail->longest).text, figures_span_text(limit).text,
			percent((double)detail->longest, (double)limit));
	else
		output_line("time     %s%s, with no limit", most,
			figures_span_text(detail->longest).text);
	if (usage->memory_used > 0 && usage->memory_asked > 0)
		output_line("memory   %s%s of %s (%d%%)", most,
			figures_memory_text(usage->memory_used).text,
			figures_memory_text(usage->memory_asked).text,
			percent((double)usage->memory_used, (double)usage->memory_asked));
	else if (usage->memory_asked > 0)
		output_line("memory   %s asked for; Slurm has no figure for its use",
			figures_memory_text(usage->memory_asked).text);
	else if (usage->memory_used > 0)
		output_line("memory   %s%s", most, figures_memory_text(usage->memory_used).text);
	if (usage->cpu_used > 0 && usage->cpu_held > 0)
		output_line("cpu      %d%% of %u core%s",
			percent((double)usage->cpu_used, (double)usage->cpu_held), usage->cpus,
			text_plural(usage->cpus));
}

static json_t *detail_json(const struct cluster *cluster, const struct jobs_detail *detail)
{
	const struct slurm_usage *usage = &detail->usage;
	const struct log_ending *failure =
		detail->failure != NULL ? detail->failure : &(struct log_ending){0};
	json_t *json = job_json(cluster, detail->job, detail->id);

	(void)json_object_update_new(json,
		json_pack("{s:I, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "elapsed",
			(json_int_t)detail->longest, "memory_used",
			job_session_number((int64_t)usage->memory_used, 0), "memory_asked",
			job_session_number((int64_t)usage->memory_asked, 0), "cpus",
			job_session_number(usage->cpus, 0), "cpu_time",
			job_session_number(usage->cpu_used, 0), "rerun", json_text(detail->rerun),
			"log", json_text(failure->path), "last_lines",
			json_texts(&failure->lines)));
	(void)json_object_update_new(json,
		json_pack("{s:o, s:b, s:o, s:b}", "snapshot",
			json_text(detail->job->parts.snapshot), "takes_updates",
			detail->job->parts.takes_updates, "changed",
			json_texts(&detail->job->parts.changed), "changed_more",
			detail->job->parts.changed_more));
	return json;
}

static void print_history(const struct job *job, const struct job_task *task)
{
	const struct job_parts *parts = &job->parts;
	char *command = command_line_of(job);

	if (parts->note != NULL)
		output_line("note     %s", parts->note);
	if (parts->rerun_of != 0)
		output_line("repeats  job %s",
			job_id_text(job_id_whole((uint32_t)parts->rerun_of)).text);
	if (parts->parent != 0)
		output_line(
			"follows  job %s", job_id_text(job_id_whole((uint32_t)parts->parent)).text);
	if (command != NULL)
		output_line("command  %s", command);
	if (parts->words.folder != NULL && parts->words.folder[0] != '\0')
		output_line("typed in %s", parts->words.folder);
	if (submit_time(job, task) != 0)
		output_line("queued   %s", date_text(submit_time(job, task)).text);
	if (parts->commit != NULL)
		output_line("commit   %s%s", parts->commit,
			parts->dirty ? ", with uncommitted changes" : "");
	free(command);
}

static void print_changes(const struct job_parts *parts)
{
	const size_t count = parts->changed.count;
	const size_t shown =
		log_shows(LOG_LEVEL_VERBOSE) ? count : MIN_OF(count, CHANGED_SHOWN_MAX);

	if (parts->snapshot != NULL)
		output_line("snapshot %s", parts->snapshot);
	if (parts->takes_updates)
		output_line("code     replaced while it waited, with --update-jobs");
	if (count > 0)
		output_line("changed  by a push while it ran:");
	for (size_t i = 0; i < shown; i++)
		output_line("    %s", parts->changed.items[i]);
	if (parts->changed_more)
		output_line("    and more");
	else if (count > shown)
		output_line("    and %zu more; -v names them all", count - shown);
}

/* Tabs and colours are common in logs, and would be shown as escapes. */
static void print_log_line(const char *before, const char *line)
{
	struct buf plain = {0};

	for (; *line != '\0'; line++) {
		const size_t code =
			text_starts_with(line, "\033[") ? 2 + strspn(line + 2, "0123456789;") : 0;

		if (code > 0 && (line[code] == 'm' || line[code] == 'K'))
			line += code;
		else if (*line == '\t')
			buf_printf(&plain, "%*s", (int)(TAB_COLUMNS - plain.len % TAB_COLUMNS), "");
		else
			buf_u8(&plain, (uint8_t)*line);
	}
	output_line("%s%s", before, buf_string(&plain));
	buf_free(&plain);
}

/* The last line of the task's own log that is not blank, or NULL. */
static const char *last_line(const struct jobs_detail *detail, uint32_t index)
{
	const struct log_ending *ending = log_endings_find(&detail->endings, index);

	for (size_t i = ending != NULL && !ending->shared ? ending->lines.count : 0; i-- > 0;)
		if (ending->lines.items[i][strspn(ending->lines.items[i], " \t")] != '\0')
			return ending->lines.items[i];
	return NULL;
}

static json_t *values_json(const struct sweep *sweep, uint32_t index)
{
	json_t *json = json_object();

	for (size_t i = 0; i < sweep->count; i++)
		(void)json_object_set_new(
			json, sweep->items[i].name, json_text(sweep_value(sweep, i, index)));
	return json;
}

/* "123_4 lr=0.1". The caller frees it. */
static char *task_label(const struct jobs_detail *detail, struct job_id id, size_t *width)
{
	char *values = sweep_describe(&detail->sweep, id.index);
	const struct job_task *highest = &detail->job->tasks.items[detail->job->tasks.count - 1];
	const struct job_id widest = {
		.number = id.number, .index = highest->index, .kind = id.kind};
	char *label = xasprintf(
		"%-*s  %s", (int)strlen(job_id_text(widest).text), job_id_text(id).text, values);
	char *shown = text_escape(label);

	*width = fit_width(shown);
	free(shown);
	free(values);
	return label;
}

/* Prints a line for each task of a sweep, and returns the same as JSON. */
static json_t *show_tasks(const struct jobs_detail *detail, bool only_failed)
{
	const struct job *job = detail->job;
	struct job_ids ids = {0};
	json_t *json = json_array();
	size_t widest = 0, width = 0;

	(void)setlocale(LC_CTYPE, "");
	for (size_t i = 0; detail->sweep.count > 0 && i < job->tasks.count; i++) {
		const struct job_id id = {.number = job->number,
			.index = job->tasks.items[i].index,
			.kind = job->kind};

		if ((detail->id.index != TASK_ANY && detail->id.index != id.index) ||
			(only_failed && !job_went_wrong(job, id.index)))
			continue;
		*ARRAY_PUSH(&ids) = id;
		free(task_label(detail, id, &width));
		widest = MAX_OF(widest, width);
	}
	for (size_t i = 0; i < ids.count; i++) {
		const struct job_id id = ids.items[i];
		const char *state = tasks_find(&job->tasks, id.index)->state.text;
		const char *line = last_line(detail, id.index);
		char *label = task_label(detail, id, &width);
		char *start = xasprintf("  %s%*s  %-*s", label, (int)(widest - width), "",
			line != NULL ? STATE_COLUMNS : 0, state);

		print_log_line(start, line != NULL ? line : "");
		(void)json_array_append_new(json,
			json_pack("{s:s, s:o, s:o, s:o}", "id", job_id_text(id).text, "values",
				values_json(&detail->sweep, id.index), "state", json_text(state),
				"last_line", json_text(line)));
		free(start);
		free(label);
	}
	free(ids.items);
	return json;
}

/* NULL if it has not run. */
static const char *hook_text(const struct ledger *ledger, const struct job *job)
{
	if (job->hook == JOB_HOOK_STARTED)
		return hook_is_running(ledger, job) ? "running" : "interrupted";
	if (job->hook == JOB_HOOK_DONE)
		return "succeeded";
	return job->hook == JOB_HOOK_FAILED || job->parts.hook_problem != NULL ? "failed" : NULL;
}

static void show_hook(const struct ledger *ledger, const struct job *job, json_t *json)
{
	const char *state = hook_text(ledger, job);
	char *path = hook_output_path(ledger, job->number);
	struct strlist lines = {0};
	struct error err;

	if (hook_results_failure(job, &err))
		output_line("results  %s; %s", err.message, err.hint);
	else if (job->parts.results_count > 0)
		output_line("results  %zu arrived", (size_t)job->parts.results_count);
	if (state != NULL) {
		log_ending_of_file(path, &lines);
		output_line("hook     %s",
			job->parts.hook_problem != NULL ? job->parts.hook_problem : state);
	}
	if (lines.count > 0)
		output_line("output   %s ends with:", path);
	for (size_t i = 0; i < lines.count; i++)
		print_log_line("    ", lines.items[i]);
	(void)json_object_update_new(json,
		json_pack(
			"{s:o, s:o}", "hook", json_text(state), "hook_output", json_texts(&lines)));
	strlist_free(&lines);
	free(path);
}

/* Only a job that `submit` sent has a symlink to its snapshot. */
static void print_path(
	const char *label, const struct job *job, const char *path, const char *after)
{
	const char *below = job->parts.snapshot != NULL && job->parts.words.folder != NULL
		? path_below(path, job->parts.snapshot)
		: NULL;

	if (below == NULL)
		output_line("%-8s %s%s", label, path, after);
	else
		output_line("%-8s " CATALOG_RUNS "/%s%s%s%s", label,
			job_id_text(job_id_whole(job->number)).text, below[0] != '\0' ? "/" : "",
			below, after);
}

static void print_rerun(const struct cluster *cluster, const struct jobs_detail *detail)
{
	const bool usual = cluster->destination == cluster->project->destinations.items;

	if (detail->job->parts.words.folder == NULL)
		output_line("rerun    --array=%s", detail->rerun);
	else
		output_line("rerun    --array=%s with `ccsync rerun %s%s%s`", detail->rerun,
			job_id_text(detail->id).text, usual ? "" : " -R ",
			usual ? "" : cluster->destination->name);
}

void job_view_detail(const struct cluster *cluster, const struct jobs_detail *detail,
	struct job_view_filter filter, json_t *json)
{
	const struct job *job = detail->job;
	const struct job_task *task = detail->status.task;
	const bool whole_array = job->kind == JOB_ARRAY && detail->id.index == TASK_ANY;
	const struct log_ending *failure = detail->failure;
	char *counts = counts_text(job), *note = note_text(job, detail->id.index);
	json_t *own = detail_json(cluster, detail);

	output_coloured(colour_of(job, detail->id.index), "%s %s: %s%s%s",
		job_id_text(detail->id).text, job->name, task->state.text,
		note[0] != '\0' ? ", " : "", note);
	if (whole_array)
		output_line("tasks    %s", counts);
	(void)json_object_set_new(own, "sweep", show_tasks(detail, filter.failed));
	if (whole_array && detail->rerun != NULL)
		print_rerun(cluster, detail);
	print_usage(detail, whole_array ? "at most " : "");
	if (job->folder[0] != '\0')
		print_path("folder", job, job->folder, "");
	print_history(job, task);
	print_changes(&job->parts);
	if (failure != NULL && failure->path != NULL)
		print_path("log", job, failure->path, " ends with:");
	for (size_t i = 0; failure != NULL && i < failure->lines.count; i++)
		print_log_line("    ", failure->lines.items[i]);
	show_hook(&cluster->ledger, job, own);
	(void)json_array_append_new(json, own);
	free(note);
	free(counts);
}
