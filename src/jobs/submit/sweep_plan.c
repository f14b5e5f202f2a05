/* A pattern stands for the files that the job will find, so the cluster has the last word. */
#include "ccsync/jobs/submit/sweep_plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/files/variables.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/select/selection.h"
#include "ccsync/tree/glob.h"
#include "ccsync/tree/local.h"

struct matching {
	const struct cluster *cluster;
	const char *folder; /* on the cluster: where the job starts */
	const char *here;   /* the same in the project, if the laptop's files count; or NULL */
};

/* ---- Matching ---- */

/* The folders before the first wildcard, with their last slash. The caller frees it. */
static char *plain_start(const char *pattern)
{
	size_t len = tree_glob_plain_len(pattern);

	while (len > 0 && pattern[len - 1] != '/')
		len--;
	return xstrndup(pattern, len);
}

/* Frees the tree. */
static bool add_matches(struct tree *tree, const char *pattern, const char *start,
	struct strlist *values, struct error *err)
{
	struct listing found = {0};

	tree->follow_all = true;

	const bool ok = tree_glob(tree, pattern, &found, err);
	for (size_t i = 0; ok && i < found.count; i++)
		if (found.items[i].stamp.type != STAMP_ABSENT && found.items[i].path[0] != '\0')
			strlist_take(values, path_join(start, found.items[i].path));
	listing_free(&found);
	tree_free(tree);
	return ok;
}

static bool is_anchored(const char *pattern)
{
	return pattern[0] == '$' || text_starts_with(pattern, "~/");
}

/* A value is text to the job, so a ~ or a variable at its start is spelled out. */
static bool spell_out(const struct cluster *cluster, char **start, struct error *err)
{
	char *path = NULL, *resolved = NULL;
	const bool ok = variables_expand(cluster->remote, "", *start + (**start == '~' ? 2 : 0),
				&path, err) &&
		cluster_resolve(cluster, path, &resolved, err);

	if (resolved != NULL) {
		free(*start);
		*start = resolved;
	}
	free(path);
	return ok;
}

static bool match_on_cluster(const struct matching *matching, const char *pattern,
	struct strlist *values, struct error *err)
{
	char *start = plain_start(pattern);
	const char *rest = pattern + strlen(start);
	struct tree *tree = NULL;
	bool ok = !is_anchored(start) || spell_out(matching->cluster, &start, err);
	char *root = path_from(matching->folder, start);

	ok = ok && remote_tree(matching->cluster->remote, root, &tree, err) &&
		add_matches(tree, rest, start, values, err);
	free(root);
	free(start);
	return ok;
}

/* Adds the matches that a push sends to `values`, and the project's other ones to `ignored`. */
static bool match_on_laptop(const struct matching *matching, const char *pattern,
	struct strlist *values, struct strlist *ignored, struct error *err)
{
	const char *root = matching->cluster->project->root;
	char *start = plain_start(pattern), *here = path_join(root, matching->here);
	char *path = path_from_tidy(here, start);
	const char *below = path_below(path, root);
	struct tree *tree = local_tree_new(root);
	struct selection selection = {0};
	struct strlist found = {0}, only = {0};
	bool ok = below == NULL ||
		add_matches(local_tree_new(path), pattern + strlen(start), "", &found, err);

	for (size_t i = 0; i < found.count; i++)
		strlist_take(&only, path_join(below, found.items[i]));
	ok = ok && (only.count == 0 || selection_scan_quietly(&selection, tree, NULL, &only, err));
	for (size_t i = 0; ok && i < found.count; i++)
		strlist_take(selection_find_left_out(&selection, only.items[i]) == NULL ? values
											: ignored,
			path_join(start, found.items[i]));
	selection_free(&selection);
	strlist_free(&only);
	strlist_free(&found);
	tree_free(tree);
	free(path);
	free(here);
	free(start);
	return ok;
}

static bool refuse_empty(const struct cluster *cluster, const struct sweep_axis *axis,
	const char *pattern, bool ignored, struct error *err)
{
	(void)error_set(err, ERROR_USAGE,
		"check the pattern; a backslash before *, ? or [ makes that plain text",
		"--each %s: %s matches nothing on %s%s", axis->name, pattern,
		remote_label(cluster->remote),
		ignored ? ", and what it matches here is ignored, so it is not pushed" : "");
	if (!ignored)
		return false;

	char *start = plain_start(pattern), *remote = text_quote(cluster->destination->name);
	char *operand = start[0] != '\0' ? text_quote(start) : xstrdup(pattern);
	(void)error_hint(err, "`ccsync push -R %s %s` sends it", remote, operand);
	free(operand);
	free(remote);
	free(start);
	return false;
}

static bool match(void *context, const struct sweep_axis *axis, const char *pattern,
	struct strlist *values, struct error *err)
{
	const struct matching *matching = context;
	const bool relative = pattern[0] != '/' && !is_anchored(pattern);
	const size_t before = values->count;
	struct strlist ignored = {0};
	const bool ok = (matching->here == NULL || !relative ||
				match_on_laptop(matching, pattern, values, &ignored, err)) &&
		(values->count > before || match_on_cluster(matching, pattern, values, err)) &&
		(values->count > before ||
			refuse_empty(matching->cluster, axis, pattern, ignored.count > 0, err));

	strlist_free(&ignored);
	return ok;
}

/* ---- The array ---- */

/* "2 values of lr times 3 values of f". The caller frees it. */
static char *shape_text(const struct sweep *sweep)
{
	struct buf text = {0};

	for (size_t i = 0; i < sweep->count; i++)
		buf_printf(&text, "%s%zu value%s of %s", i > 0 ? " times " : "",
			sweep->items[i].values.count, text_plural(sweep->items[i].values.count),
			sweep->items[i].name);
	return buf_detach(&text);
}

/* Slurm is asked once. If it does not tell, sbatch is left to refuse. */
static bool check_size(struct submission *s, const struct cluster *cluster, const char *clusters,
	struct error *err)
{
	if (!s->knows_array_limit) {
		s->array_limit = TASKS_MAX;
		if (!slurm_array_limit(cluster->remote, clusters != NULL ? clusters : "",
			    &s->array_limit, err))
			return false;
		s->knows_array_limit = true;
	}
	if (sweep_size(&s->sweep) <= s->array_limit)
		return true;

	char *shape = shape_text(&s->sweep);
	(void)error_set(err, ERROR_USAGE,
		"split it into several sweeps, or give each task more to do",
		"the sweep has %s%" PRIu32
		" tasks (%s), and an array on %s may have at most %" PRIu32,
		sweep_size(&s->sweep) == UINT32_MAX ? "over " : "", sweep_size(&s->sweep), shape,
		remote_label(cluster->remote), s->array_limit);
	free(shape);
	return false;
}

static struct sbatch_options typed_options(const struct submission *s)
{
	struct sbatch_options typed = {0};

	(void)sbatch_parse(&typed, &s->options, 0);
	return typed;
}

/* An --array of only "%4" says how many tasks run at a time. */
static bool chooses_tasks(const char *array)
{
	uint64_t at_once = 0;

	return array != NULL && (array[0] != '%' || !text_parse_u64(array + 1, &at_once));
}

static bool check_chosen(const struct sweep *sweep, const char *array, struct error *err)
{
	struct tasks tasks = {0};
	bool ok = !chooses_tasks(array) || tasks_add_range(&tasks, &(struct job_task){0}, array);

	for (size_t i = 0; ok && i < tasks.count; i++)
		ok = tasks.items[i].index < sweep_size(sweep);
	free(tasks.items);
	return ok ||
		error_set(err, ERROR_USAGE,
			"choose among those, or write --array=%4 to run four tasks at a time",
			"--array cannot be %s, since the sweep has the tasks 0-%" PRIu32, array,
			sweep_size(sweep) - 1);
}

static bool has_patterns(const struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->count; i++)
		for (size_t k = 0; k < sweep->items[i].typed.count; k++)
			if (tree_glob_has_wildcard(sweep->items[i].typed.items[k]))
				return true;
	return false;
}

bool sweep_plan_check_typed(const struct submission *s, struct error *err)
{
	const struct sbatch_options typed = typed_options(s);

	if (s->sweep.count > 0 && typed.wrap != NULL)
		return error_set(err, ERROR_USAGE, "leave out --wrap, and put the command after --",
			"--each cannot fill in the text of --wrap");
	return sweep_check_words(&s->sweep, &s->options, &s->arguments, err);
}

bool sweep_plan_forecast(struct submission *s, const struct cluster *cluster, struct error *err)
{
	if (s->sweep.count == 0)
		return true;

	const struct sbatch_options typed = typed_options(s);
	const char *chdir = typed.chdir != NULL ? typed.chdir : "";
	char *here = path_from(cluster->project->here, chdir);
	char *folder = path_from(cluster->destination->path, here);
	struct matching matching = {
		.cluster = cluster, .folder = folder, .here = here[0] != '/' ? here : ""};
	/* A pattern may match more on the cluster than it does here. */
	const bool ok = sweep_match(&s->sweep, match, &matching, err) &&
		(has_patterns(&s->sweep) || check_chosen(&s->sweep, typed.array, err)) &&
		check_size(s, cluster, typed.clusters, err);

	free(folder);
	free(here);
	return ok;
}

bool sweep_plan_settle(struct submission *s, const struct cluster *cluster, struct error *err)
{
	if (s->sweep.count == 0)
		return true;

	const struct sbatch_options typed = typed_options(s);
	const char *at_once = s->asked.array != NULL ? strchr(s->asked.array, '%') : NULL;
	struct matching matching = {.cluster = cluster,
		.folder = s->work,
		.here = s->no_file_access ? cluster->project->here : NULL};

	if (!sweep_match(&s->sweep, match, &matching, err))
		return false;
	if (chooses_tasks(typed.array))
		return check_chosen(&s->sweep, typed.array, err);
	if (!check_size(s, cluster, s->asked.clusters, err))
		return false;
	if (typed.array == NULL && s->asked.array != NULL)
		log_warning("the tasks of --each take the place of --array=%s", s->asked.array);

	char *shape = shape_text(&s->sweep);
	log_note("the sweep has %" PRIu32 " task%s, for %s", sweep_size(&s->sweep),
		text_plural(sweep_size(&s->sweep)), shape);
	free(shape);
	free(s->array);
	s->array = xasprintf(
		"0-%" PRIu32 "%s", sweep_size(&s->sweep) - 1, at_once != NULL ? at_once : "");
	s->asked.array = s->array;
	return true;
}
