/* What is checked and prepared before a job is queued. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/file.h"
#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/logs.h"
#include "ccsync/jobs/submission.h"
#include "ccsync/project/storage.h"
#include "ccsync/tree/query.h"

static bool refuse_flaw(const struct submission *s, struct error *err)
{
	static const char *const flaws[][2] = {
		[SCRIPT_NOT_TEXT] = {"is not plain text; it may have been saved as UTF-16",
			"save it as UTF-8"},
		[SCRIPT_BYTE_ORDER_MARK] =
			{"starts with a byte order mark, which hides its #! line from Slurm",
				"save it as UTF-8 without a BOM; `dos2unix` does that"},
		[SCRIPT_CARRIAGE_RETURNS] =
			{"has Windows line ends (CRLF), which Slurm and the shell refuse",
				"save it with LF line ends; `dos2unix` does that"},
		[SCRIPT_NO_INTERPRETER] = {"does not start with #!",
			"make #!/bin/bash its very first line"},
	};

	if (s->text.flaw == SCRIPT_SOUND)
		return true;
	return error_set(err, ERROR_FAILED, flaws[s->text.flaw][1], "%s %s", s->script,
		flaws[s->text.flaw][0]);
}

/* The cluster's copy is the one that will run, and it may have been edited there. */
static bool read_script(struct submission *s, struct tree *tree, struct error *err)
{
	char *path = logs_anchor(s->folder, s->script);
	struct reading reading = {
		.path = path != NULL ? path + 1 : "", .length = SCRIPT_BYTES_MAX + 1};
	bool ok = tree_read(tree, &reading, 1, err);

	if (ok && reading.fault != FAULT_NONE)
		ok = tree_error(tree, reading.fault, "read the script", reading.path, err);
	else if (ok && reading.data.len > SCRIPT_BYTES_MAX)
		ok = error_set(err, ERROR_FAILED, "name a job script",
			"%s is larger than Slurm's limit of 4 MiB", s->script);
	if (!ok && err->fault == FAULT_MISSING)
		(void)error_hint(
			err, s->named.count > 0 ? "leave out --no-push" : "check its name");
	if (ok)
		script_parse(&s->text, buf_string(&reading.data), reading.data.len);
	buf_free(&reading.data);
	free(path);
	return ok;
}

static bool read_local_script(struct submission *s, struct error *err)
{
	struct buf text = {0};
	const bool ok =
		s->named.count == 0 || file_read(&text, s->script, SCRIPT_BYTES_MAX, NULL, err);

	if (ok && s->named.count > 0)
		script_parse(&s->text, buf_string(&text), text.len);
	buf_free(&text);
	return ok;
}

static void read_options(struct submission *s)
{
	s->asked = (struct sbatch_options){0};
	(void)sbatch_parse(&s->asked, &s->text.directives, 0);
	(void)sbatch_parse(&s->asked, &s->options, 0);
	if (s->script == NULL)
		script_scan_commands(&s->text.paths, s->asked.wrap);

	char *work = path_from(s->folder, s->asked.chdir != NULL ? s->asked.chdir : "");
	free(s->work);
	s->work = path_tidy(work);
	free(work);
	if (s->text.ignored_line != 0)
		log_warning("Slurm ignores line %zu of %s: a directive starts its line with "
			    "#SBATCH, before the first command",
			s->text.ignored_line, s->script);
}

/* Such a folder would be made under that very name, and `rm -r ~` is how people remove it. */
static bool refuse_shell_syntax(const char *option, const char *path, size_t len, struct error *err)
{
	if (path == NULL || len == 0 || (path[0] != '~' && memchr(path, '$', len) == NULL))
		return true;
	return error_set(err, ERROR_FAILED,
		"write the folder out in full; %u stands for the user's name in a log's path",
		"%s=%s would fail: Slurm expands neither ~ nor variables", option, path);
}

static bool refuse_unexpanded(const struct sbatch_options *asked, struct error *err)
{
	const char *out = asked->output != NULL ? asked->output : "";
	const char *error = asked->error != NULL ? asked->error : "";
	const char *work = asked->chdir != NULL ? asked->chdir : "";

	return refuse_shell_syntax("--output", out, path_parent_len(out), err) &&
		refuse_shell_syntax("--error", error, path_parent_len(error), err) &&
		refuse_shell_syntax("--chdir", work, strlen(work), err);
}

static void add_from_work(const struct submission *s, struct strlist *to, const char *path)
{
	strlist_take(to, path_from(path[0] == '~' || path[0] == '$' ? "" : s->work, path));
}

static bool check_storage(const struct submission *s, const struct cluster *cluster,
	const struct job *job, struct error *err)
{
	const struct storage storage = {cluster->project, cluster->destination, cluster->remote};
	const struct script_paths *paths = &s->text.paths;
	struct job_places places = {.folder = s->folder};

	for (enum log_stream stream = STREAM_OUT; stream < STREAM_COUNT; stream++)
		if (logs_has_stream(job, stream))
			strlist_take(&places.logs, path_from(s->work, job->patterns[stream]));
	for (size_t i = 0; i < paths->writes.count; i++)
		add_from_work(s, &places.writes, paths->writes.items[i]);
	for (size_t i = 0; i < paths->visits.count; i++)
		add_from_work(s, &places.writes, paths->visits.items[i]);
	/* A program that is given a place on scratch most likely writes there. */
	for (size_t i = 0; i < paths->mentions.count + s->arguments.count; i++) {
		const char *path = i < paths->mentions.count
			? paths->mentions.items[i]
			: s->arguments.items[i - paths->mentions.count];

		if (strstr(path, "/scratch") != NULL || strstr(path, "SCRATCH") != NULL)
			add_from_work(s, &places.writes, path);
	}

	const bool ok = storage_check_job(&storage, &places, err);
	strlist_free(&places.logs);
	strlist_free(&places.writes);
	return ok;
}

static bool make_folder(const struct cluster *cluster, const char *folder, struct error *err)
{
	struct change change = {.kind = CHANGE_MKDIR,
		.path = "",
		.expect = {.type = ENTRY_UNKNOWN},
		.mode_rule = MODE_MASKED,
		.mode = 0777};
	struct tree *tree = NULL;
	const bool ok = remote_tree(cluster->remote, folder, &tree, err) &&
		tree_change(tree, &(struct changes){&change, 1, 1}, err);

	if (ok)
		log_verbose("created %s", folder);
	tree_free(tree);
	return ok;
}

/* `folders` are tree paths. One that is not `needed` and cannot be made is only a warning. */
static bool make_missing(
	const struct cluster *cluster, struct listing *folders, bool needed, struct error *err)
{
	struct tree *tree = NULL;

	listing_sort(folders);

	bool ok = cluster_tree(cluster, &tree, err) && tree_stat(tree, folders, err);
	tree_free(tree);
	for (size_t i = 0; ok && i < folders->count; i++) {
		char *path = path_join("/", folders->items[i].path);

		ok = folders->items[i].stamp.type == ENTRY_FOLDER ||
			make_folder(cluster, path, err);
		if (!ok && !needed && !slurm_lost_link(err)) {
			log_warning("the script writes in %s, but: %s", path, err->message);
			ok = true;
		}
		free(path);
	}
	listing_free(folders);
	return ok;
}

static void add_folder(struct listing *folders, const char *from, const char *path)
{
	char *whole = logs_anchor(from, path);

	if (whole != NULL)
		(void)listing_add_path(folders, whole + 1);
	free(whole);
}

/* Stops at the first name that takes a value which is not known yet. */
static void add_log_folder(struct listing *folders, const struct job *job, const struct task *task,
	enum log_stream stream)
{
	struct pattern_values values = logs_values(job, task);
	char *pattern = xstrdup(job->patterns[stream]);
	char *path = pattern_expand(pattern, &values);

	if (path != NULL)
		path[path_parent_len(path)] = '\0';
	while (path == NULL) {
		pattern[path_parent_len(pattern)] = '\0';
		path = pattern_expand(pattern, &values);
	}
	add_folder(folders, job->folder, path);
	free(path);
	free(pattern);
}

bool submission_make_log_folders(
	const struct cluster *cluster, const struct job *job, struct error *err)
{
	struct listing folders = {0};

	for (enum log_stream stream = STREAM_OUT; stream < STREAM_COUNT; stream++)
		for (size_t i = 0; logs_has_stream(job, stream) && i < job->tasks.count; i++)
			add_log_folder(&folders, job, &job->tasks.items[i], stream);
	add_folder(&folders, job->folder, "");
	if (make_missing(cluster, &folders, true, err))
		return true;
	return slurm_lost_link(err) ? false
				    : error_hint(err,
					      "the job would fail without its log; give --output a "
					      "folder that you can write to");
}

/* A node has its own of these, which the login node cannot prepare. */
static bool is_on_the_node(const char *path)
{
	static const char *const tops[] = {
		"/dev", "/proc", "/sys", "/tmp", "/var", "/localscratch"};

	for (size_t i = 0; i < COUNT_OF(tops); i++)
		if (path_below(path, tops[i]) != NULL)
			return true;
	return false;
}

static bool make_script_folders(
	const struct submission *s, const struct cluster *cluster, struct error *err)
{
	const struct strlist *named = &s->text.paths.folders;
	struct listing folders = {0};

	for (size_t i = 0; i < named->count; i++)
		if (script_path_is_plain(named->items[i]) && !is_on_the_node(named->items[i]))
			add_folder(&folders, s->work, named->items[i]);
	if (s->asked.chdir != NULL)
		add_folder(&folders, s->folder, "");
	return make_missing(cluster, &folders, false, err);
}

static bool find_folder(struct submission *s, const struct cluster *cluster, struct error *err)
{
	const char *path = cluster->destination->path;

	if (!cluster_resolve(cluster, path, &s->top, err))
		return false;
	if (s->top == NULL)
		return error_set(err, ERROR_FAILED, "`ccsync push` creates it",
			"%s does not exist on %s", path, remote_label(cluster->remote));
	s->folder = path_join(s->top, cluster->project->here);
	return true;
}

/* A key that may only run Slurm's commands gives no way to look at files. */
static bool check_blindly(struct submission *s, const struct cluster *cluster, struct error *err)
{
	s->blind = true;
	s->folder = path_join(cluster->destination->path, cluster->project->here);
	if (!read_local_script(s, err) || !refuse_flaw(s, err))
		return false;
	read_options(s);
	return refuse_unexpanded(&s->asked, err);
}

bool submission_check(struct submission *s, const struct cluster *cluster, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct tree *tree = NULL;
	struct job job;

	script_free(&s->text);
	free(s->top);
	free(s->folder);
	s->top = s->folder = NULL;
	if (!remote_access(cluster->remote, &access, err))
		return false;
	if (!cluster_tree(cluster, &tree, err))
		return access == REMOTE_ACCESS_RESTRICTED && check_blindly(s, cluster, err);

	bool ok = find_folder(s, cluster, err) &&
		(s->script == NULL || read_script(s, tree, err)) && refuse_flaw(s, err);
	tree_free(tree);
	if (!ok)
		return false;
	read_options(s);
	submission_foresee(s, cluster, 0, &job);
	ok = refuse_unexpanded(&s->asked, err) && check_storage(s, cluster, &job, err) &&
		submission_check_paths(s, cluster, err) &&
		(s->asked.submits_nothing ||
			(submission_make_log_folders(cluster, &job, err) &&
				make_script_folders(s, cluster, err)));
	job_free(&job);
	return ok;
}
