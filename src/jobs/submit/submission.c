/* The command line of submit, and the job that it describes. */
#include "ccsync/jobs/submit/submission.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"

/* The way from the folder `from` to `to`, both relative to the project. */
static char *way_between(const char *from, const char *to)
{
	char *folder = xstrdup(from);
	struct buf way = {0};

	while (path_below(to, folder) == NULL) {
		folder[path_parent_len(folder)] = '\0';
		buf_add_text(&way, "../");
	}
	if (way.len == 0 && path_below(to, folder)[0] == '-')
		buf_add_text(&way, "./");
	buf_add_text(&way, path_below(to, folder));
	free(folder);
	return buf_detach(&way);
}

/* A script that the laptop lacks may still be on the cluster. */
static bool place_script(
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
	s->script = way_between(project->here, relative);
	if (here)
		strlist_add(&s->named, relative);
	free(relative);
	return true;
}

/* All that --quiet would hide is the job's id. */
static bool is_left_out(const char *option)
{
	return strcmp(option, "--") == 0 || strcmp(option, "-Q") == 0 ||
		strcmp(option, "--quiet") == 0;
}

bool submission_read(struct submission *s, const struct project *project,
	const struct strlist *words, struct error *err)
{
	struct sbatch_options options = {0};
	const size_t script = sbatch_parse(&options, words, 0);

	*s = (struct submission){0};
	for (size_t i = 0; i < script; i++) {
		const char *word = words->items[i];

		if (strcmp(word, "-W") == 0)
			s->wait = true;
		else if (!is_left_out(word))
			strlist_add(&s->options, word);
		if (sbatch_takes_value(word) && strcmp(word, "--") != 0 && i + 1 < script)
			strlist_add(&s->options, words->items[++i]);
	}
	for (size_t i = script + 1; i < words->count; i++)
		strlist_add(&s->arguments, words->items[i]);
	if (script < words->count)
		return place_script(s, project, words->items[script], err);
	if (options.wrap != NULL)
		return true;
	if (script >= 2 && sbatch_takes_value(words->items[script - 2]))
		return error_set(err, ERROR_USAGE, "check the option, and put the script after it",
			"submit needs a SCRIPT; %s was taken for the value of %s",
			words->items[script - 1], words->items[script - 2]);
	return error_set(
		err, ERROR_USAGE, "`ccsync submit --help` shows how", "submit needs a SCRIPT");
}

void submission_free(struct submission *s)
{
	strlist_free(&s->options);
	strlist_free(&s->arguments);
	strlist_free(&s->named);
	script_free(&s->text);
	free(s->script);
	free(s->top);
	free(s->folder);
	free(s->work);
	*s = (struct submission){0};
}

void submission_foresee(const struct submission *s, const struct cluster *cluster, const char *work,
	uint32_t number, struct job *job)
{
	const struct sbatch_options *asked = &s->asked;
	const char *name = s->script != NULL ? path_name(s->script) : "wrap";
	const struct job_task pending = {.state = {"PENDING"}};
	const char *out = NULL, *error = NULL;

	job_init(job, number);
	job->kind = asked->array != NULL ? JOB_ARRAY : JOB_SINGLE;
	sbatch_streams(asked, job->kind == JOB_ARRAY, &out, &error);
	job->patterns[STREAM_OUT] = job_keep(job, out);
	job->patterns[STREAM_ERR] = job_keep(job, error);
	job->naming = NAMING_KNOWN;
	job->name = job->first_name = job_keep(job, asked->name != NULL ? asked->name : name);
	job->user = job_keep(job, remote_user(cluster->remote));
	job->folder = job_keep(job, work);
	job->appends = asked->open_mode != NULL && strncasecmp(asked->open_mode, "a", 1) == 0;
	job->followed = job->counted = true;
	job->noted = clock_wall_seconds();
	if (asked->array == NULL || !tasks_add_range(&job->tasks, &pending, asked->array) ||
		job->tasks.count == 0) {
		job->tasks.count = 0;
		*ARRAY_PUSH(&job->tasks) = pending;
	}
	tasks_sort(&job->tasks);
}
