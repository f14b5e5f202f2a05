/* Which tasks run again, and whether their code is still what it was. */
#include "ccsync/ops/rerun.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/history/command_line.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/jobs/typed_ids.h"
#include "ccsync/tree/glob.h"

enum { PATHS_NAMED_MAX = 5 };

bool rerun_read_states(struct strlist *states, const char *list, struct error *err)
{
	do {
		char *word = xstrndup(list, strcspn(list, ","));
		const char *name = task_final_state_for(word);

		list += strlen(word);
		if (name != NULL)
			strlist_add(states, name);
		else
			(void)error_set(err, ERROR_USAGE,
				"it takes timeout, failed, oom, cancelled, node_fail, preempted, "
				"deadline, "
				"boot_fail, unknown or completed, or several with commas",
				"--only cannot be \"%s\"", word);
		free(word);
		if (name == NULL)
			return false;
	} while (*list++ == ',');
	return true;
}

/* ---- The code ---- */

/* Without `all`, added files and modes do not count, as for a job in the queue. */
static char *changed_text(const struct listing *then, const struct listing *now, bool all)
{
	struct code_changes changes = {0};
	struct buf text = {0};
	size_t count = 0;

	code_compare(then, now, &changes);
	for (size_t i = 0; i < changes.count; i++)
		if ((all ||
			    (changes.items[i].old != NULL &&
				    !code_change_is_of_mode(&changes.items[i]))) &&
			count++ < PATHS_NAMED_MAX)
			buf_printf(&text, "%s%s", count > 1 ? ", " : "", changes.items[i].path);
	if (count > PATHS_NAMED_MAX)
		buf_printf(&text, " and %zu more", count - PATHS_NAMED_MAX);
	free(changes.items);
	return buf_detach(&text);
}

static bool check_code(
	const struct rerun *rerun, const struct job *job, bool before_push, struct error *err)
{
	const struct cluster *cluster = rerun->cluster;
	struct listing now = {0};
	struct code code;

	if (rerun->options->force || job->parts.snapshot != NULL)
		return true;

	bool ok = code_open(&code, cluster->project->root, job, err);
	if (!ok && err->kind == ERROR_FAILED)
		(void)error_set(
			err, ERROR_CONFLICT, NULL, "%s, so it may have changed", err->message);
	ok = ok &&
		(before_push ? code_list_here(cluster->project, cluster->destination, &code.files,
				       CODE_FILES_AFTER_PUSH, &now, err)
			     : code_list_pushed(cluster->project, cluster->destination, &now, err));

	const struct short_text id = job_id_text(job_id_whole(job->number));
	char *changed = changed_text(&code.files, &now, false);
	char *diff = before_push ? xasprintf(" --job %s", id.text) : xstrdup("");
	if (ok && changed[0] != '\0')
		ok = error_set(err, ERROR_CONFLICT, NULL,
			"job %s was not rerun, since its code has changed%s: %s (`ccsync diff%s` "
			"shows how)",
			id.text, before_push ? "" : " on the cluster", changed, diff);
	free(diff);
	free(changed);
	listing_free(&now);
	code_close(&code);
	return ok;
}

bool rerun_check_destination(
	const struct rerun *rerun, const struct repeat *repeat, struct error *err)
{
	return check_code(rerun, repeat->job, false, err);
}

/* Without those that chose the place. A pattern could match other files now, and shift the tasks.
 */
static void list_own_options(const struct submission *s, struct strlist *words)
{
	const struct strlist *own = &s->own_options;

	for (size_t i = 0, axis = 0; i < own->count; i++) {
		const char *word = own->items[i];

		if (strcmp(word, "--in") == 0 || strcmp(word, "--remote") == 0)
			i++;
		else if (strcmp(word, "--snapshot") != 0)
			strlist_add(words, word);
		if (strcmp(word, "--each") == 0 && i + 1 < own->count && axis < s->sweep.count) {
			word = own->items[++i];
			strlist_take(words,
				tree_glob_has_wildcard(word)
					? sweep_spell_out(&s->sweep.items[axis])
					: xstrdup(word));
			axis++;
		}
	}
}

/* The command that submits the same tasks in a new snapshot. The caller frees it. */
static char *new_code_command(
	const struct project *project, const struct job *job, const struct submit *submit)
{
	struct job_words words = job->parts.words;

	words.options = submit->submission.options;
	words.own = (struct strlist){0};
	list_own_options(&submit->submission, &words.own);

	char *start = session_command(&submit->session, "submit --snapshot", NULL);
	char *line = command_line_join(start, &words);
	char *path = path_join(project->root, words.folder), *folder = text_quote(path);
	char *command = strcmp(words.folder, project->here) == 0
		? xstrdup(line)
		: xasprintf("(cd %s && %s)", folder, line);

	free(folder);
	free(path);
	free(line);
	free(start);
	strlist_free(&words.own);
	return command;
}

void rerun_warn_of_old_code(
	const struct rerun *rerun, const struct repeat *repeat, const struct submit *submit)
{
	const struct cluster *cluster = rerun->cluster;
	const struct short_text id = job_id_text(job_id_whole(repeat->number));
	struct listing now = {0};
	struct code code;
	struct error err;

	if (repeat->job->parts.snapshot == NULL)
		return;

	const bool known = code_open(&code, cluster->project->root, repeat->job, &err) &&
		code_list_here(cluster->project, cluster->destination, &code.files, CODE_FILES_HERE,
			&now, &err);
	char *changed = changed_text(&code.files, &now, true);

	if (!known || changed[0] != '\0') {
		char *command = new_code_command(cluster->project, repeat->job, submit);

		log_warning("job %s runs the old code of its snapshot, %s: %s", id.text,
			known ? "without your changes to these files"
			      : "which cannot be compared with yours",
			known ? changed : err.message);
		log_plain("to run the new code instead, cancel job %s and run `%s`", id.text,
			command);
		free(command);
	}
	free(changed);
	listing_free(&now);
	code_close(&code);
}

/* ---- The tasks ---- */

/* True if --array names the tasks, and does not only say how many run at a time. */
static bool array_is_given(const struct rerun_options *options)
{
	struct sbatch_options given = {0};

	(void)sbatch_parse(&given, options->sbatch, 0);
	return given.array != NULL && given.array[0] != '%';
}

/* A whole array stands for its tasks that ended without success. Any other id is taken as it is. */
static bool choose(const struct rerun *rerun, const struct job *job, const struct job_ids *ids,
	struct tasks *chosen, struct error *err)
{
	const struct rerun_options *options = rerun->options;

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = job->kind == JOB_ARRAY
			? &job->tasks.items[i]
			: job_status(job, TASK_ANY).task;
		const bool named =
			job->kind != JOB_ARRAY || job_ids_have(ids, job->number, task->index);
		const struct job_id id = {.number = job->number,
			.index = job->kind == JOB_ARRAY ? task->index : TASK_ANY,
			.kind = job->kind == JOB_ARRAY ? JOB_ARRAY : JOB_SINGLE};

		if (!named && !job_ids_have(ids, job->number, TASK_ANY))
			continue;
		if (options->states.count > 0 ? !strlist_has(&options->states, task->state.text)
					      : !named &&
					(!task_is_final(task) ||
						task_state(task) == TASK_STATE_COMPLETED))
			continue;
		if (!task_is_final(task) && !task_is_stuck(task) && !options->force)
			return error_set(err, ERROR_CONFLICT, NULL,
				"job %s is still %s, and a second one would write over its results",
				job_id_text(id).text, task->state.text);
		*ARRAY_PUSH(chosen) = *task;
	}
	return true;
}

static bool add_repeat(
	struct rerun *rerun, const struct job *job, const struct job_ids *ids, struct error *err)
{
	const struct short_text id = job_id_text(job_id_whole(job->number));
	const bool given = job->kind == JOB_ARRAY && array_is_given(rerun->options);
	const char *wanted =
		rerun->options->states.count > 0 ? "in such a state" : "without success";
	struct tasks chosen = {0};
	const bool ok = given || choose(rerun, job, ids, &chosen, err);

	if (ok && (given || chosen.count > 0))
		*ARRAY_PUSH(&rerun->repeats) = (struct repeat){.job = job,
			.tasks = job->kind == JOB_ARRAY && !given ? tasks_range_text(&chosen)
								  : NULL};
	else if (ok && job->kind == JOB_ARRAY)
		log_plain("no task of job %s has ended %s, so none is rerun", id.text, wanted);
	else if (ok)
		log_plain("job %s is %s, so it is not rerun", id.text,
			job_status(job, TASK_ANY).task->state.text);
	free(chosen.items);
	return ok;
}

static bool check_known(const struct rerun *rerun, struct job_id id, struct error *err)
{
	const struct job *job = job_list_find(&rerun->jobs, id.number);

	if (job->queue != SLURM_REPLY_GIVEN || job->tasks.count == 0 ||
		(id.index != TASK_ANY &&
			(id.kind != job->kind || tasks_find(&job->tasks, id.index) == NULL)))
		return refresh_unknown_error(rerun->cluster, job, id, err);
	if (id.index != TASK_ANY && array_is_given(rerun->options))
		return error_set(err, ERROR_USAGE, "leave out one of them",
			"both %s and --array say which tasks to run", job_id_text(id).text);
	if (job->parts.words.folder != NULL)
		return true;
	(void)error_set(err, ERROR_FAILED,
		"submit it with `ccsync submit`; such a job can be rerun",
		"this project has no record of how job %s was submitted%s%s",
		job_id_text(job_id_whole(id.number)).text,
		job->submit_line[0] != '\0' ? "; without its quotes, Slurm has: " : "",
		job->submit_line);
	return false;
}

struct asking {
	struct rerun *rerun;
	struct job_ids *ids;
};

static bool ask(struct remote *remote, void *context, struct error *err)
{
	const struct asking *asking = context;
	struct cluster *cluster = asking->rerun->cluster;
	struct job_list *jobs = &asking->rerun->jobs;

	(void)remote;
	job_list_free(jobs);

	/* The push must know that the jobs have ended, or it would ask again. */
	const bool locked = ledger_try_lock(&cluster->ledger);
	const bool ok =
		refresh_ids(cluster, asking->ids->items, asking->ids->count, jobs, NULL, err) &&
		(!locked || ledger_save_all(&cluster->ledger, jobs, err));
	ledger_unlock(&cluster->ledger);
	return ok;
}

bool rerun_plan(struct rerun *rerun, struct job_ids *ids, struct error *err)
{
	if (rerun->options->states.count > 0 && array_is_given(rerun->options))
		return error_set(err, ERROR_USAGE, "leave out one of them",
			"both --only and --array say which tasks to run");

	const struct cluster *cluster = rerun->cluster;
	strlist_add_all(&rerun->sbatch, rerun->options->sbatch);

	bool ok = typed_ids_fill_dependency(
			  cluster->project, cluster->destination->name, &rerun->sbatch, err) &&
		remote_retry(cluster->remote, ask, &(struct asking){rerun, ids}, err);

	job_ids_sort(ids);
	for (size_t i = 0; ok && i < ids->count; i++)
		ok = check_known(rerun, ids->items[i], err);
	for (size_t i = 0; ok && i < ids->count; i++)
		if (i == 0 || ids->items[i].number != ids->items[i - 1].number)
			ok = add_repeat(
				rerun, job_list_find(&rerun->jobs, ids->items[i].number), ids, err);
	for (size_t i = 0; ok && i < rerun->repeats.count; i++)
		ok = check_code(rerun, rerun->repeats.items[i].job, !rerun->options->no_push, err);
	return ok;
}

void rerun_free(struct rerun *rerun)
{
	for (size_t i = 0; i < rerun->repeats.count; i++)
		free(rerun->repeats.items[i].tasks);
	free(rerun->repeats.items);
	strlist_free(&rerun->sbatch);
	job_list_free(&rerun->jobs);
}

bool rerun_open(const struct rerun *rerun, const struct repeat *repeat, struct submit *submit,
	bool *pushes, struct error *err)
{
	const struct rerun_options *options = rerun->options;

	submit_open_on(submit, rerun->cluster, repeat->job->parts.words.folder);
	repeat_fill(&submit->submission, rerun->cluster->project, repeat, &rerun->repeats,
		&rerun->sbatch);
	if (options->note != NULL)
		submit->submission.note = options->note;
	*pushes = !options->no_push && repeat->job->parts.snapshot == NULL;
	return repeat->job->parts.snapshot == NULL ||
		submit_use_snapshot_of(submit, repeat->job->number, err);
}
