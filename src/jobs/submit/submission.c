/* Reads submit's command line, and says what job it will become. */
#include "ccsync/jobs/submit/submission.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "jobs/submit/wrapper.h"

/* The way from the folder `from` to `to`, both relative to the project. */
static char *relative_path(const char *from, const char *to)
{
	char *folder = xstrdup(from);
	struct buf path = {0};

	while (path_below(to, folder) == NULL) {
		(void)path_to_parent(folder);
		buf_add_text(&path, "../");
	}
	if (path.len == 0 && path_below(to, folder)[0] == '-')
		buf_add_text(&path, "./");
	buf_add_text(&path, path_below(to, folder));
	free(folder);
	return buf_detach(&path);
}

/* A script that the laptop lacks may still be on the cluster. */
static bool locate_script(
	struct submission *s, const struct project *project, const char *typed, struct error *err)
{
	struct stat st;
	const bool here = stat(typed, &st) == 0;
	char *relative = NULL;

	if (here && !S_ISREG(st.st_mode))
		return error_set(err, ERROR_USAGE, "name a job script", "%s is not a file", typed);
	if (!project_relative(project, typed, &relative, err)) {
		s->script = xstrdup(typed);
		return !here ||
			error_hint(err, "move the script into the project, so that it is pushed");
	}
	s->script = relative_path(project->here, relative);
	if (here)
		strlist_add(&s->named, relative);
	free(relative);
	return true;
}

/* A job script may follow "--" too: a file that has directives, or that a shell would not run. */
static bool is_job_script(const char *word)
{
	struct buf text = {0};
	struct error ignored;
	struct stat st;

	if (stat(word, &st) != 0 || !S_ISREG(st.st_mode))
		return word[0] == '-' ||
			(strpbrk(word, "/ ") == NULL && text_ends_with(word, ".sh"));
	if (strchr(word, '/') == NULL || access(word, X_OK) != 0)
		return true;

	const bool found = file_read(&text, word, BATCH_SCRIPT_BYTES_MAX, NULL, &ignored) &&
		strstr(buf_string(&text), "\n#SBATCH") != NULL;
	buf_free(&text);
	return found;
}

static bool check_command(
	const struct submission *s, const struct sbatch_options *options, struct error *err)
{
	const char *program = s->arguments.items[0];

	if (options->wrap != NULL)
		return error_set(err, ERROR_USAGE, "leave out one of them",
			"there is both a --wrap and a command");
	if (s->arguments.count > 1 || strchr(program, ' ') == NULL || access(program, F_OK) == 0)
		return true;

	char *line = text_quote(program);
	(void)error_set(err, ERROR_USAGE, NULL,
		"no shell reads the command, so %s would be taken for one program's name", line);
	(void)error_hint(err, "for a whole line, end with `-- bash -c %s`", line);
	free(line);
	return false;
}

bool submission_read(struct submission *s, const struct project *project,
	const struct strlist *words, struct error *err)
{
	struct sbatch_options options = {0};
	const size_t script = sbatch_parse(&options, words, 0);
	const bool command = script > 0 && script < words->count &&
		strcmp(words->items[script - 1], "--") == 0 && !is_job_script(words->items[script]);

	*s = (struct submission){0};
	s->wait = sbatch_copy_options(&s->options, words, script);
	for (size_t i = script + !command; i < words->count; i++)
		strlist_add(&s->arguments, words->items[i]);
	if (command)
		return check_command(s, &options, err);
	if (script < words->count)
		return locate_script(s, project, words->items[script], err);
	if (options.wrap != NULL)
		return true;
	if (script >= 2 && sbatch_takes_value(words->items[script - 2]))
		return error_set(err, ERROR_USAGE, "check the option, and put the script after it",
			"submit needs a SCRIPT; %s was taken for the value of %s",
			words->items[script - 1], words->items[script - 2]);
	return error_set(err, ERROR_USAGE, "`ccsync submit --help` shows how",
		"submit needs a SCRIPT, or -- and a command");
}

void submission_free(struct submission *s)
{
	strlist_free(&s->options);
	strlist_free(&s->arguments);
	strlist_free(&s->named);
	strlist_free(&s->defaults);
	strlist_free(&s->filled);
	strlist_free(&s->own_options);
	strlist_free(&s->variables);
	code_version_free(&s->code);
	sweep_free(&s->sweep);
	free(s->array);
	batch_script_free(&s->text);
	strlist_free(&s->results);
	free(s->script);
	free(s->snapshot);
	free(s->top);
	free(s->folder);
	free(s->work);
	free(s->last_checks);
	*s = (struct submission){0};
}

static void add_history(const struct submission *s, const struct project *project, struct job *job)
{
	struct job_parts *parts = &job->parts;
	const char *array = s->asked.array;

	parts->words.folder = job_copy_text(job, project->here);
	parts->words.script = job_copy_part(job, s->script);
	strlist_add_all(&parts->words.own, &s->own_options);
	strlist_add_all(&parts->words.options, &s->options);
	strlist_add_all(&parts->words.arguments, &s->arguments);
	parts->words.at_once = job_copy_part(job, array != NULL ? strchr(array, '%') : NULL);
	parts->note = job_copy_part(job, s->note);
	parts->code = job_copy_part(job, s->code.name);
	parts->commit = job_copy_part(job, s->code.commit);
	parts->dirty = s->code.dirty;
	parts->rerun_of = s->rerun_of;
}

void submission_predict_job(
	const struct submission *s, const struct cluster *cluster, uint32_t number, struct job *job)
{
	const struct sbatch_options *asked = &s->asked;
	const struct job_task pending = {.state = task_state_name(TASK_STATE_PENDING)};
	const char *out = NULL, *error = NULL;

	job_init(job, number);
	job->kind = asked->array != NULL ? JOB_ARRAY : JOB_SINGLE;
	sbatch_streams(asked, job->kind == JOB_ARRAY, &out, &error);
	job->patterns[JOB_STREAM_OUT] = job_copy_text(job, out);
	job->patterns[JOB_STREAM_ERR] = job_copy_text(job, error);
	job->naming = JOB_NAMING_KNOWN;
	job->name = job->first_name = job_copy_text(job, sbatch_job_name(asked, s->script));
	job->user = job_copy_text(job, remote_user(cluster->remote));
	job->folder = job_copy_text(job, s->work);
	job->parts.destination = job_copy_text(job, cluster->destination->path);
	if (s->named.count > 0 && !wrapper_reads_script(s))
		job->parts.script = job_copy_text(job, s->named.items[0]);
	sweep_store(&s->sweep, &job->parts.sweep);
	strlist_add_all(&job->parts.results, &s->results);
	add_history(s, cluster->project, job);
	job->appends = sbatch_appends(asked);
	job->followed = job->has_all_tasks = true;
	job->first_seen = clock_wall_seconds();
	if (asked->array == NULL || !tasks_add_range(&job->tasks, &pending, asked->array) ||
		job->tasks.count == 0) {
		job->tasks.count = 0;
		*ARRAY_PUSH(&job->tasks) = pending;
	}
	tasks_sort(&job->tasks);
}
