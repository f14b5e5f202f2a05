/* The words are not read again, since the laptop's files may no longer be what gave them meaning.
 */
#include "ccsync/jobs/submit/repeat.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "jobs/slurm/defaults.h"
#include "jobs/slurm/dependency.h"

struct renumbering {
	const struct repeats *all;
	bool met; /* the job's dependencies were */
};

static uint32_t renumber(const void *context, uint32_t number)
{
	const struct renumbering *r = context;

	for (size_t i = 0; i < r->all->count; i++)
		if (r->all->items[i].job->number == number && r->all->items[i].number != 0)
			return r->all->items[i].number;
	return r->met ? 0 : number;
}

/* Frees `word`. */
static void drop(struct strlist *options, char *word)
{
	struct strlist one = {0};

	strlist_take(&one, word);
	defaults_drop_given(options, &one);
	strlist_free(&one);
}

static void update_waits(struct strlist *options, const struct job *job, const struct repeats *all)
{
	const struct renumbering renumbering = {all, job_has_run(job)};
	struct sbatch_options old = {0};

	(void)sbatch_parse(&old, &job->parts.words.options, 0);
	if (old.hold && job_has_run(job))
		drop(options, xstrdup("--hold"));
	if (old.dependency == NULL)
		return;

	char *list = dependency_renumber(old.dependency, renumber, &renumbering);
	drop(options, xstrdup("--dependency="));
	if (list[0] != '\0')
		strlist_take(options, xasprintf("--dependency=%s", list));
	free(list);
}

/* An --array of only "%4" changes how many tasks run at a time. */
static void choose_tasks(struct strlist *options, const struct repeat *repeat, const char *given)
{
	const char *at_once = given != NULL ? given : repeat->job->parts.words.at_once;

	if (repeat->tasks == NULL)
		return;
	drop(options, xstrdup("--array="));
	strlist_take(
		options, xasprintf("--array=%s%s", repeat->tasks, at_once != NULL ? at_once : ""));
}

/* Of a heterogeneous job, only the first component is changed. */
static void fill_options(struct submission *s, const struct repeat *repeat,
	const struct repeats *all, const struct strlist *options)
{
	const struct strlist *old = &repeat->job->parts.words.options;
	struct sbatch_options given = {0};
	size_t at = 0;

	for (; at < old->count && strcmp(old->items[at], ":") != 0; at++)
		strlist_add(&s->options, old->items[at]);
	update_waits(&s->options, repeat->job, all);
	defaults_drop_given(&s->options, options);
	s->wait = sbatch_copy_options(&s->options, options, options->count);
	(void)sbatch_parse(&given, options, 0);
	choose_tasks(&s->options, repeat, given.array);
	for (; at < old->count; at++)
		strlist_add(&s->options, old->items[at]);
	if (given.exported == NULL)
		strlist_add_all(&s->variables, &repeat->job->parts.words.variables);
}

static void fill_script(struct submission *s, const char *root, const struct job_words *words)
{
	char *path = path_from_tidy(words->folder, words->script), *here = path_join(root, path);
	struct stat st;

	s->script = xstrdup(words->script);
	if (path_is_safe(path) && stat(here, &st) == 0 && S_ISREG(st.st_mode))
		strlist_add(&s->named, path);
	free(here);
	free(path);
}

void repeat_fill(struct submission *s, const struct project *project, const struct repeat *repeat,
	const struct repeats *all, const struct strlist *options)
{
	const struct job_parts *parts = &repeat->job->parts;

	*s = (struct submission){.note = parts->note, .rerun_of = repeat->job->number};
	fill_options(s, repeat, all, options);
	if (parts->words.script != NULL)
		fill_script(s, project->root, &parts->words);
	strlist_add_all(&s->arguments, &parts->words.arguments);
	for (size_t i = 0; i < parts->words.own.count; i++)
		if (strcmp(parts->words.own.items[i], "--no-push") != 0)
			strlist_add(&s->own_options, parts->words.own.items[i]);
	strlist_add_all(&s->results, &parts->results);
	sweep_restore(&s->sweep, &parts->sweep);
}
