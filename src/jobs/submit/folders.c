/* Slurm makes no folder for a log before 23.02, and a shell never makes one for a redirection. */
#include "jobs/submit/folders.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/logs/paths.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/jobs/slurm/slurm.h"

enum { NAME_BYTES_MAX = 255 };

/* With "." at its end, a path exists only if it is a folder. */
static void add_folder(struct strlist *paths, const char *base, const char *name)
{
	char *whole = path_from(base, name);
	char *path = path_join(whole, ".");

	if (paths->count == 0 || strcmp(paths->items[paths->count - 1], path) != 0)
		strlist_add(paths, path);
	free(path);
	free(whole);
}

/* Stops at the first name that takes a value which is not known yet. */
char *folders_of_log(const struct job *job, const struct job_task *task, enum job_stream stream)
{
	struct pattern_values values = log_paths_values(job, task);
	char *pattern = xstrdup(job->patterns[stream]);
	char *path = pattern_expand(pattern, &values);

	if (path != NULL)
		(void)path_to_parent(path);
	while (path == NULL) {
		(void)path_to_parent(pattern);
		path = pattern_expand(pattern, &values);
	}

	char *whole = path_from(job->folder, path);
	free(path);
	free(pattern);
	return whole;
}

void folders_of_logs(struct strlist *paths, const struct job *job)
{
	add_folder(paths, job->folder, "");
	for (enum job_stream stream = JOB_STREAM_OUT; stream < JOB_STREAM_COUNT; stream++) {
		for (size_t i = 0; log_paths_has_stream(job, stream) && i < job->tasks.count; i++) {
			char *folder = folders_of_log(job, &job->tasks.items[i], stream);

			add_folder(paths, folder, "");
			free(folder);
		}
	}
}

static void count_folder(void *count, const struct listing_entry *entry)
{
	*(size_t *)count += entry->stamp.type != STAMP_FILE && entry->fault == FAULT_NONE;
}

static bool count_folders_in(
	const struct cluster *cluster, const char *path, size_t *count, struct error *err)
{
	const struct tree_scan scan = {
		.folders = (const char *[]){""}, .folder_count = 1, .depth = 1, .limit = 1000};
	struct tree *tree = NULL;
	const bool ok = remote_tree(cluster->remote, path, &tree, err) &&
		tree_scan(tree, &scan, count_folder, count, err);

	tree_free(tree);
	return ok;
}

/* Neither a node's name nor a task's own id is known beforehand, but nodes may have folders. */
static bool check_unnamed_folder(const struct cluster *cluster, const struct job *job,
	enum job_stream stream, struct error *err)
{
	char *folder = path_parent(job->patterns[stream]);
	char *known = folders_of_log(job, &job->tasks.items[0], stream);
	const bool by_task = job->kind == JOB_ARRAY && pattern_has(folder, PATTERN_JOB_ID);
	size_t made = 0;
	bool old = false;
	bool ok = (!by_task && !pattern_has(folder, PATTERN_HOST)) ||
		(slurm_makes_no_folders(cluster->remote, &old, err) &&
			(!old || by_task || count_folders_in(cluster, known, &made, err)));

	if (ok && old && made > 0)
		log_warning(
			"Slurm before 23.02 fails the job on a node that has no folder %s", folder);
	else if (ok && old)
		ok = error_set(err, ERROR_FAILED,
			by_task ? "name the folder with %A_%a in place of %j"
				: "put %N in the name of the file, and not of its folder",
			"the job was not submitted: the folder %s has no name until the job "
			"starts, "
			"and Slurm before 23.02 does not make it",
			folder);
	free(known);
	free(folder);
	return ok;
}

/* Slurm expands the job's folder along with a relative pattern, unless that is the default one. */
static bool check_name(const struct job *job, const char *pattern, struct error *err)
{
	struct pattern_values values = log_paths_values(job, &job->tasks.items[0]);
	const bool joined =
		pattern[0] != '/' && strcmp(pattern, pattern_default(job->kind == JOB_ARRAY)) != 0;
	char *folder = pattern_expand(job->folder, &values);
	bool ok = true;

	values.number = values.raw = 1;
	values.host = "n";

	char *name = pattern_expand(path_name(pattern), &values);
	if (joined && (folder == NULL || strcmp(folder, job->folder) != 0))
		ok = error_set(err, ERROR_FAILED,
			"rename that folder, or give the log a path elsewhere",
			"the job was not submitted: Slurm would take the %% or \\ in %s for part "
			"of "
			"the log's pattern",
			job->folder);
	else if (name != NULL && strlen(name) > NAME_BYTES_MAX)
		ok = error_set(err, ERROR_FAILED, "give the log or the job a shorter name",
			"the job was not submitted: its log's name has more than %d bytes",
			NAME_BYTES_MAX);
	free(name);
	free(folder);
	return ok;
}

bool folders_check_names(const struct cluster *cluster, const struct job *job, struct error *err)
{
	for (enum job_stream stream = JOB_STREAM_OUT; stream < JOB_STREAM_COUNT; stream++)
		if (log_paths_has_stream(job, stream) &&
			!(check_name(job, job->patterns[stream], err) &&
				check_unnamed_folder(cluster, job, stream, err)))
			return false;
	return true;
}

bool folders_is_on_the_node(const char *path)
{
	static const char *const tops[] = {
		"/dev", "/proc", "/sys", "/tmp", "/var", "/localscratch"};

	for (size_t i = 0; i < COUNT_OF(tops); i++)
		if (path_below(path, tops[i]) != NULL)
			return true;
	return false;
}

void folders_of_script(struct strlist *paths, const struct batch_script *script, const char *work)
{
	const struct strlist *named = &script->paths.folders;

	for (size_t i = 0; i < named->count; i++)
		if (script_paths_is_plain(named->items[i]) &&
			!folders_is_on_the_node(named->items[i]))
			add_folder(paths, work, named->items[i]);
}

static bool is_missing(const struct probe *probe)
{
	return !probe->exists && probe_tree_path(probe->resolved) != NULL;
}

/* The deepest folder that exists and holds all that is missing; NULL if nothing is. */
static char *common_root(const struct probe *probes, size_t count)
{
	char *root = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct probe *probe = &probes[i];

		if (!is_missing(probe))
			continue;
		if (root == NULL)
			root = xstrdup(probe->there.resolved);
		while (path_below(probe->there.resolved, root) == NULL ||
			path_below(probe->resolved, root) == NULL)
			(void)path_to_parent(root);
	}
	return root;
}

/* Adds the folder, and each above it that does not exist. */
static void add_missing(struct listing *folders, const struct probe *probe, const char *root)
{
	char *path = xstrdup(probe->resolved);

	do {
		(void)listing_add_path(folders, path_below(path, root));
		(void)path_to_parent(path);
	} while (path_below(probe->there.resolved, path) == NULL);
	free(path);
}

/* Leaves each folder's fault in its entry. */
static bool make_all(struct tree *tree, struct listing *folders, struct error *err)
{
	struct change *changes = xcalloc(folders->count, sizeof(*changes));
	const struct tree_run_id run = tree_new_run();

	for (size_t i = 0; i < folders->count; i++)
		changes[i] = (struct change){.kind = CHANGE_MKDIR,
			.path = folders->items[i].path,
			.expect = {.type = STAMP_UNKNOWN},
			.mode_rule = CHANGE_MODE_MASKED,
			.mode = 0777};

	const bool ok = tree_apply(tree,
		&(struct tree_apply){.changes = changes, .count = folders->count, .run = run.text},
		err);
	for (size_t i = 0; i < folders->count; i++)
		folders->items[i].fault = changes[i].fault;
	free(changes);
	return ok;
}

/* A probe takes a link that leads nowhere, or a file, for a missing folder. */
static bool explain_fault(struct tree *tree, const char *path, enum fault fault, struct error *err)
{
	struct listing listing = {0};
	const struct listing_entry *found = listing_add_path(&listing, path);
	char *shown = tree_display(tree, path);

	if (!tree_stat(tree, &listing, err) || found->fault != FAULT_NONE ||
		(found->stamp.type != STAMP_LINK && found->stamp.type != STAMP_FILE))
		(void)tree_error(tree, fault, "create the folder", path, err);
	else if (found->stamp.type == STAMP_LINK)
		(void)error_set(err, ERROR_FAILED, NULL,
			"cannot create the folder %s: it is a symlink to %s, which leads nowhere",
			shown, found->link);
	else
		(void)error_set(err, ERROR_FAILED, NULL,
			"cannot create the folder %s: a file has that name", shown);
	free(shown);
	listing_free(&listing);
	return false;
}

/* Fails with the topmost fault on the way to the folder, which is the cause of those below it. */
static bool was_made(
	struct tree *tree, const struct listing *folders, const char *folder, struct error *err)
{
	char *path = xstrdup(path_below(folder, tree->root));
	const struct listing_entry *failed = NULL;

	for (const struct listing_entry *entry; (entry = listing_find(folders, path)) != NULL;) {
		if (entry->fault != FAULT_NONE)
			failed = entry;
		if (!path_to_parent(path))
			break;
	}
	free(path);
	return failed == NULL || explain_fault(tree, failed->path, failed->fault, err);
}

bool folders_make(const struct cluster *cluster, const struct probe *probes, size_t count,
	size_t needed, struct error *err)
{
	char *root = common_root(probes, count);
	struct listing folders = {0};
	struct tree *tree = NULL;

	if (root == NULL)
		return true;
	for (size_t i = 0; i < count; i++)
		if (is_missing(&probes[i]))
			add_missing(&folders, &probes[i], root);
	listing_sort(&folders);

	bool ok = remote_tree(cluster->remote, root, &tree, err) && make_all(tree, &folders, err);
	for (size_t i = 0; ok && i < count; i++) {
		if (!is_missing(&probes[i]))
			continue;
		if (was_made(tree, &folders, probes[i].resolved, err))
			log_verbose("created %s", probes[i].resolved);
		else if (i >= needed)
			log_warning("the script writes in %s, but: %s", probes[i].resolved,
				err->message);
		else
			ok = error_hint(err,
				"the job would fail without its log; give --output a folder that "
				"you can write to");
	}
	tree_free(tree);
	listing_free(&folders);
	free(root);
	return ok;
}

bool folders_make_for_logs(const struct cluster *cluster, const struct job *job, struct error *err)
{
	struct strlist paths = {0};

	folders_of_logs(&paths, job);

	struct probe *probes = xcalloc(paths.count, sizeof(*probes));
	const bool ok = probe_paths(cluster->remote, (const char *const *)paths.items, paths.count,
				probes, err) &&
		folders_make(cluster, probes, paths.count, paths.count, err);
	for (size_t i = 0; i < paths.count; i++)
		probe_free(&probes[i]);
	free(probes);
	strlist_free(&paths);
	return ok;
}
