/* Reads the script, and checks all the paths of a submission in one round trip. */
#include "ccsync/jobs/submit/submission_check.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/suggest.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/jobs/submit/sweep_plan.h"
#include "ccsync/os/file.h"
#include "ccsync/storage/job_rules.h"
#include "ccsync/tree/query.h"
#include "jobs/logs/overwritten.h"
#include "jobs/slurm/defaults.h"
#include "jobs/submit/folders.h"
#include "jobs/submit/last_checks.h"
#include "jobs/submit/path_warnings.h"
#include "jobs/submit/wrapper.h"

/* The first of the paths that are probed. */
enum { AT_TOP, AT_FOLDER, AT_WORK, AT_LOGS };

/* The program that runs a file of this name, or NULL. */
static const char *interpreter_for(const char *name)
{
	static const char *const known[][2] = {
		{".R", "Rscript"}, {".r", "Rscript"}, {".py", "python3"}, {".jl", "julia"}};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (text_ends_with(name, known[i][0]))
			return known[i][1];
	return NULL;
}

static void add_words(struct buf *line, const struct strlist *words)
{
	for (size_t i = 0; i < words->count; i++) {
		buf_u8(line, ' ');
		text_quote_into(line, words->items[i]);
	}
}

/* Code in another language is submitted as a command, with the options that were typed. */
static void suggest_interpreter(const struct submission *s, struct error *err)
{
	const char *interpreter = interpreter_for(s->script);
	struct buf line = {0};

	if (interpreter == NULL)
		return;
	buf_add_text(&line, "ccsync submit");
	add_words(&line, &s->own_options);
	add_words(&line, &s->options);
	buf_printf(&line, " -- %s ", interpreter);
	text_quote_into(&line, s->script);
	add_words(&line, &s->arguments);
	(void)suggest_command(err, "to submit it without a job script", buf_string(&line));
	buf_free(&line);
}

static bool refuse_flaw(const struct submission *s, struct error *err)
{
	static const char *const flaws[][2] = {
		[BATCH_SCRIPT_NOT_TEXT] = {"is not plain text; it may have been saved as UTF-16",
			"save it as UTF-8"},
		[BATCH_SCRIPT_BYTE_ORDER_MARK] =
			{"starts with a byte order mark, which hides its #! line from Slurm",
				"save it as UTF-8 without a BOM; `dos2unix` does that"},
		[BATCH_SCRIPT_CARRIAGE_RETURNS] =
			{"has Windows line ends (CRLF), which Slurm and the shell refuse",
				"save it with LF line ends; `dos2unix` does that"},
		[BATCH_SCRIPT_NO_INTERPRETER] = {"does not start with #!",
			"make #!/bin/bash its very first line"},
	};

	if (s->text.flaw == BATCH_SCRIPT_OK)
		return true;
	(void)error_set(err, ERROR_FAILED, flaws[s->text.flaw][1], "%s %s", s->script,
		flaws[s->text.flaw][0]);
	if (s->text.flaw == BATCH_SCRIPT_NO_INTERPRETER)
		suggest_interpreter(s, err);
	return false;
}

/* The cluster's copy is the one that will run, and it may have been edited there. */
static bool read_remote_script(
	struct submission *s, const struct cluster *cluster, struct error *err)
{
	char *path = path_from(s->folder, s->script), *folder = path_parent(path);
	struct tree_reading reading = {
		.path = path_name(path), .length = BATCH_SCRIPT_BYTES_MAX + 1};
	struct tree *tree = NULL;
	bool ok = path_is_safe(reading.path)
		? remote_tree(cluster->remote, folder, &tree, err)
		: error_set(err, ERROR_USAGE, "name a job script", "%s is not a file", s->script);

	if (tree != NULL)
		tree->follow_all = true;
	ok = ok && tree_read(tree, &reading, 1, err);
	if (ok && reading.fault != FAULT_NONE)
		ok = tree_error(tree, reading.fault, "read the script", reading.path, err);
	else if (ok && reading.data.len > BATCH_SCRIPT_BYTES_MAX)
		ok = error_set(err, ERROR_FAILED, "name a job script",
			"%s is larger than Slurm's limit of 4 MiB", s->script);
	if (!ok && err->fault == FAULT_MISSING && s->named.count == 0)
		(void)error_hint(err, "check its name; if it is a command, put -- before it");
	else if (!ok && err->fault == FAULT_MISSING)
		(void)error_hint(err,
			s->snapshot != NULL ? "it is newer than the snapshot; make a new one, or "
					      "give its commands after --"
					    : "leave out --no-push");
	if (ok)
		batch_script_parse(&s->text, buf_string(&reading.data), reading.data.len);
	buf_free(&reading.data);
	tree_free(tree);
	free(folder);
	free(path);
	return ok;
}

static bool read_local_script(struct submission *s, const char *path, struct error *err)
{
	struct buf text = {0};
	const bool ok = path == NULL || file_read(&text, path, BATCH_SCRIPT_BYTES_MAX, NULL, err);

	if (ok && path != NULL)
		batch_script_parse(&s->text, buf_string(&text), text.len);
	buf_free(&text);
	return ok;
}

/* A link was pushed as a link, and may lead to something else on the cluster. */
static bool is_same_here(const struct submission *s, const char *path)
{
	char *real = s->just_pushed && path != NULL ? realpath(path, NULL) : NULL;
	const bool same = real != NULL && strcmp(real, path) == 0;

	free(real);
	return same;
}

static bool read_script(
	struct submission *s, const struct cluster *cluster, bool from_laptop, struct error *err)
{
	if (s->script == NULL)
		return true;

	char *here =
		s->named.count > 0 ? path_join(cluster->project->root, s->named.items[0]) : NULL;
	const bool ok = s->no_file_access || (from_laptop && here != NULL) || is_same_here(s, here)
		? read_local_script(s, here, err)
		: read_remote_script(s, cluster, err);
	free(here);
	return ok;
}

static void read_options(struct submission *s)
{
	defaults_drop_given(&s->defaults, &s->text.directives);
	defaults_drop_given(&s->defaults, &s->options);
	s->asked = (struct sbatch_options){0};
	(void)sbatch_parse(&s->asked, &s->defaults, 0);
	(void)sbatch_parse(&s->asked, &s->text.directives, 0);
	(void)sbatch_parse(&s->asked, &s->options, 0);
	if (s->script == NULL && s->asked.wrap != NULL)
		batch_script_scan(&s->text, s->asked.wrap);

	s->work = path_from(s->folder, s->asked.chdir != NULL ? s->asked.chdir : "");
}

/* sbatch would give its own name to a job whose script it reads from its input. */
static void name_job(struct submission *s)
{
	if (s->asked.name != NULL || (s->sweep.count == 0 && !submission_is_command(s)))
		return;

	size_t at = 0;
	while (at + 1 < s->filled.count && strchr(s->filled.items[at], '=') != NULL)
		at++;
	strlist_add(&s->defaults, "--job-name");
	strlist_add(&s->defaults, path_name(s->script != NULL ? s->script : s->filled.items[at]));
	s->asked.name = s->defaults.items[s->defaults.count - 1];
}

static bool read_arguments(struct submission *s, const struct cluster *cluster, struct error *err)
{
	const char *prelude = cluster->destination->prelude;

	if (s->sweep.count > 0 && s->script != NULL && s->text.text == NULL)
		return error_set(err, ERROR_FAILED, "put a copy of it in the project",
			"--each needs the text of %s, and this account cannot read files on %s",
			s->script, remote_label(cluster->remote));
	if (!sweep_plan_settle(s, cluster, err))
		return false;
	strlist_free(&s->filled);
	sweep_fill(&s->sweep, &s->arguments, 0, &s->filled);
	name_job(s);
	if (submission_is_command(s) && prelude != NULL)
		batch_script_scan(&s->text, prelude);
	return true;
}

/* Relative to the folder of submission, unless it starts elsewhere. */
static void add_from_work(const struct submission *s, struct strlist *to, const char *path)
{
	const bool anchored = path[0] == '~' || path[0] == '$' || s->asked.chdir == NULL;

	strlist_take(to, path_from(anchored ? "" : s->asked.chdir, path));
}

static void list_writes(
	struct job_rules_paths *places, const struct submission *s, const struct job *job)
{
	const struct script_paths *paths = &s->text.paths;

	for (enum job_stream stream = JOB_STREAM_OUT; stream < JOB_STREAM_COUNT; stream++)
		if (log_paths_has_stream(job, stream))
			add_from_work(s, &places->logs, job->patterns[stream]);
	for (size_t i = 0; i < paths->writes.count; i++)
		add_from_work(s, &places->writes, paths->writes.items[i]);
	for (size_t i = 0; i < paths->cd_targets.count; i++)
		add_from_work(s, &places->writes, paths->cd_targets.items[i]);
	for (size_t i = 0; i < s->filled.count; i++)
		add_from_work(s, &places->mentions, s->filled.items[i]);
	for (size_t i = 0; i < paths->mentions.count; i++)
		add_from_work(s, &places->mentions, paths->mentions.items[i]);
}

static void replace(char **path, const struct probe *probe)
{
	free(*path);
	*path = xstrdup(probe->resolved);
}

static bool use_resolved_paths(struct submission *s, const struct cluster *cluster,
	const struct probe *found, struct error *err)
{
	if (!found[AT_TOP].exists)
		return error_set(err, ERROR_FAILED, "`ccsync push` creates it",
			"%s does not exist on %s", s->top, remote_label(cluster->remote));
	replace(&s->top, &found[AT_TOP]);
	replace(&s->folder, &found[AT_FOLDER]);
	replace(&s->work, &found[AT_WORK]);
	return true;
}

/* Until the probe has answered, the submission's paths are as the settings give them. */
static bool check_places(struct submission *s, const struct cluster *cluster, struct error *err)
{
	const struct storage_context storage = cluster_storage(cluster);
	struct job_rules_paths places = {.folder = s->folder};
	struct strlist *paths = &places.also;
	struct path_warnings warnings;
	struct job job;

	submission_predict_job(s, cluster, 0, &job);
	list_writes(&places, s, &job);
	strlist_add(paths, s->top);
	strlist_add(paths, s->folder);
	strlist_add(paths, s->work);
	strlist_take(paths, path_join(s->folder, "."));
	folders_of_logs(paths, &job);

	const size_t needed = paths->count - AT_LOGS;
	folders_of_script(paths, &s->text, s->work);

	const size_t folders = paths->count - AT_LOGS;
	path_warnings_begin(&warnings, s, cluster, paths);
	places.found = xcalloc(paths->count, sizeof(*places.found));

	bool ok = job_rules_check(&storage, &places, err) &&
		use_resolved_paths(s, cluster, places.found, err);
	if (ok) {
		path_warnings_emit(&warnings, places.found);
		job.folder = job_copy_text(&job, s->work);
		log_overwritten_warn_before_submit(cluster, &job);
	}
	if (ok && !s->asked.submits_nothing) {
		ok = folders_check_names(cluster, &job, err) &&
			folders_make(cluster, places.found + AT_LOGS, folders, needed, err);
		free(s->last_checks);
		s->last_checks = last_checks_script(s, &job, &warnings.words);
	}
	for (size_t i = 0; i < paths->count; i++)
		probe_free(&places.found[i]);
	free(places.found);
	strlist_free(&places.logs);
	strlist_free(&places.writes);
	strlist_free(&places.mentions);
	strlist_free(paths);
	path_warnings_free(&warnings);
	job_free(&job);
	return ok;
}

/* A key that may only run Slurm's commands gives no way to look at files. */
static bool find_access(struct submission *s, const struct cluster *cluster, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct tree *tree = NULL;

	if (!remote_access(cluster->remote, &access, err))
		return false;
	if (access == REMOTE_ACCESS_SFTP)
		return error_set(err, ERROR_FAILED, "use one of the cluster's login nodes for this",
			"cannot submit a job: %s allows this account only SFTP",
			remote_label(cluster->remote));
	s->no_file_access = !cluster_tree(cluster, &tree, err);
	tree_free(tree);
	return !s->no_file_access || access == REMOTE_ACCESS_RESTRICTED;
}

bool submission_check_early(struct submission *s, const struct cluster *cluster, struct error *err)
{
	return defaults_read(&s->defaults, cluster->destination->sbatch, err) &&
		sweep_plan_forecast(s, cluster, err);
}

static bool load(
	struct submission *s, const struct cluster *cluster, bool from_laptop, struct error *err)
{
	batch_script_free(&s->text);
	free(s->top);
	free(s->folder);
	free(s->work);
	s->top = xstrdup(s->snapshot != NULL ? s->snapshot : cluster->destination->path);
	s->folder = path_join(s->top, cluster->project->here);
	s->work = NULL;
	if (!find_access(s, cluster, err) || !read_script(s, cluster, from_laptop, err) ||
		!refuse_flaw(s, err) ||
		!defaults_read(&s->defaults, cluster->destination->sbatch, err))
		return false;
	read_options(s);
	return sbatch_check_folders(&s->asked, err);
}

/* A command as a shell would have it, with the line that it gives to a shell of its own. */
static char *command_text(const struct submission *s, const char *prelude)
{
	struct buf text = {0};

	buf_printf(&text, "%s\n", prelude != NULL ? prelude : "");
	for (size_t i = 0; i < s->arguments.count; i++) {
		const char *word = s->arguments.items[i];

		if (i == 2 && text_ends_with(s->arguments.items[0], "sh") &&
			strchr(s->arguments.items[1], 'c') != NULL &&
			s->arguments.items[1][0] == '-')
			buf_printf(&text, "\n%s\n:", word);
		else
			text_quote_into(&text, word);
		buf_u8(&text, ' ');
	}
	return buf_detach(&text);
}

bool submission_check_preview(
	struct submission *s, const struct cluster *cluster, bool from_laptop, struct error *err)
{
	if (!load(s, cluster, from_laptop, err))
		return false;
	if (submission_is_command(s)) {
		s->text.text = command_text(s, cluster->destination->prelude);
		batch_script_scan(&s->text, s->text.text);
	} else if (s->script == NULL) {
		s->text.text = xstrdup(s->asked.wrap);
	}
	return true;
}

bool submission_check(struct submission *s, const struct cluster *cluster, struct error *err)
{
	if (!load(s, cluster, false, err))
		return false;
	if (s->text.ignored_line != 0)
		log_warning("Slurm ignores line %zu of %s: a directive starts its line with "
			    "#SBATCH, before the first command",
			s->text.ignored_line, s->script);
	return read_arguments(s, cluster, err) &&
		(s->no_file_access || check_places(s, cluster, err));
}
