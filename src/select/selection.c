/*
 * Paths that are known beforehand (named ones, and tracked ones in an ignored folder) are picked
 * one by one; the folders among them are then walked, which may turn up more paths to pick.
 */
#include "ccsync/select/selection.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/select/precedence.h"

struct scope_list {
	const struct scope **items;
	size_t count, capacity;
};

struct layout {
	struct selection *selection;
	struct scopes *scopes;
	const struct tree *tree;
	int root;
	const struct scope *last_parent; /* of the path picked last; it is listed already */
	struct scope_list to_walk;
	pthread_mutex_t lock;      /* guards the rest, and the selection's `left_out` */
	struct scope_list to_pick; /* SIGHT_TRACKED folders */
	struct strlist passages;   /* listed folders that belong only if something in them does */
};

static void leave_out(struct layout *survey, const struct scope *above, const char *path,
	bool is_folder, struct scope_decision verdict)
{
	if (above->verdict.sight != SIGHT_SHOWN)
		return;
	pthread_mutex_lock(&survey->lock);
	*ARRAY_PUSH(&survey->selection->left_out) = (struct left_out){xstrdup(path), verdict.why,
		is_folder, verdict.litter, .final = verdict.sight == SIGHT_NEVER,
		.partly = verdict.sight == SIGHT_SEARCHED || verdict.sight == SIGHT_TRACKED};
	pthread_mutex_unlock(&survey->lock);
}

/* Notes a folder that has been listed, and returns true if something in it may belong. */
static bool pass_into(struct layout *survey, const struct scope *scope)
{
	if (scope->verdict.sight != SIGHT_SHOWN) {
		leave_out(survey, scope->parent, scope->path, true, scope->verdict);
		pthread_mutex_lock(&survey->lock);
		strlist_add(&survey->passages, scope->path);
		pthread_mutex_unlock(&survey->lock);
	}
	return !scope_is_closed(scope);
}

static void pick_later(struct layout *survey, const struct scope *scope)
{
	pthread_mutex_lock(&survey->lock);
	*ARRAY_PUSH(&survey->to_pick) = scope;
	pthread_mutex_unlock(&survey->lock);
}

/* What lies behind a followed link is no part of the project, so only naming leads there. */
static bool is_followed_link(const struct layout *survey, const char *path)
{
	struct stat st;

	return tree_follows(survey->tree, path) &&
		fstatat(survey->root, path, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(st.st_mode);
}

/* ---- Walking ---- */

static const void *enter(
	void *context, const void *state, const char *path, const struct walk_folder *names)
{
	struct layout *survey = context;
	const struct scope *above = state;

	if (strcmp(above->path, path) == 0)
		return above;

	const struct scope *scope = scopes_get(survey->scopes, path, above->named_len, names);
	return pass_into(survey, scope) ? scope : NULL;
}

static bool admit(void *context, const void *state, const char *path, bool is_folder)
{
	struct layout *survey = context;
	const struct scope *above = state;

	if (is_followed_link(survey, path))
		return false;

	struct scope_decision verdict =
		verdict_on(survey->scopes, above, path, is_folder, &above->lifted);
	if (verdict.sight == SIGHT_SHOWN || verdict.sight == SIGHT_SEARCHED)
		return true;
	/* The scope knows whether it is an environment too, which is the better reason to give. */
	if (is_folder && (verdict.sight == SIGHT_TRACKED || !verdict.litter)) {
		const struct scope *scope =
			scopes_get(survey->scopes, path, above->named_len, NULL);

		verdict = scope->verdict;
		if (verdict.sight == SIGHT_TRACKED)
			pick_later(survey, scope);
	}
	leave_out(survey, above, path, is_folder, verdict);
	return false;
}

static void list(void *context, const struct entry *entry)
{
	const struct layout *survey = context;

	(void)listing_add(&survey->selection->entries, entry);
}

static void walk_folders(struct layout *survey, struct pool *pool)
{
	const size_t count = survey->to_walk.count;
	const char **paths = (const char **)xcalloc(count, sizeof(*paths));
	const void **states = (const void **)xcalloc(count, sizeof(*states));

	for (size_t i = 0; i < count; i++) {
		paths[i] = survey->to_walk.items[i]->path;
		states[i] = survey->to_walk.items[i];
	}
	survey->to_walk.count = 0;
	walk_filtered(survey->tree, survey->root, pool,
		&(struct scan){paths, count, .limit = LISTING_ENTRIES_MAX + 1},
		&(struct walk_filter){enter, admit, states}, list, survey);
	free((void *)paths);
	free((void *)states);
}

/* ---- Picking ---- */

static void take_file(
	struct layout *survey, const struct scope *above, const struct entry *entry, bool named)
{
	const struct scope_decision verdict =
		verdict_on(survey->scopes, above, entry->path, false, &above->lifted);

	if (verdict.sight == SIGHT_SHOWN || (named && verdict.sight != SIGHT_NEVER))
		list(survey, entry);
	else
		leave_out(survey, above, entry->path, false, verdict);
}

/* Lists the path and its parents. Returns its scope if it is a folder that may be looked into. */
static const struct scope *take(struct layout *survey, const char *path, size_t named_len)
{
	if (path[0] == '\0')
		return survey->scopes->items[0];
	if (strlen(path) > named_len && is_followed_link(survey, path))
		return NULL;

	char *parent = path_parent(path);
	const struct scope *above = survey->last_parent;
	struct entry entry = {.path = path};
	char link[PATH_BYTES_MAX];

	if (above == NULL || strcmp(above->path, parent) != 0 ||
		above->named_len != MIN_OF(named_len, strlen(parent)))
		above = survey->last_parent = take(survey, parent, named_len);
	free(parent);
	if (above != NULL)
		walk_examine(survey->root, path, tree_follows(survey->tree, path), &entry, link);
	if (above == NULL || entry.stamp.type == ENTRY_ABSENT)
		return NULL;
	if (entry.stamp.type != ENTRY_FOLDER) {
		take_file(survey, above, &entry, strlen(path) <= named_len);
		return NULL;
	}

	const struct scope *scope = scopes_get(survey->scopes, path, named_len, NULL);
	list(survey, &entry);
	return pass_into(survey, scope) ? scope : NULL;
}

/* The folders in the first `named_len` bytes of the path count as named. */
static void pick(struct layout *survey, const char *path, size_t named_len)
{
	const struct scope *scope = path_is_safe(path) ? take(survey, path, named_len) : NULL;

	if (scope != NULL && scope->verdict.sight == SIGHT_TRACKED)
		pick_later(survey, scope);
	else if (scope != NULL)
		*ARRAY_PUSH(&survey->to_walk) = scope;
}

static void pick_tracked(struct layout *survey, const struct scope *scope)
{
	const char *folder = scope_git_path(scope, scope->path);
	const struct tracked tracked = repository_tracked_below(scope->repository, folder);

	/* The folder itself is listed even if it cannot be read, to carry the fault. */
	(void)take(survey, scope->path, scope->named_len);
	for (size_t i = 0; i < tracked.count; i++) {
		char *path = path_join(scope->path, tracked.items[i] + strlen(folder) + 1);

		pick(survey, path, scope->named_len);
		free(path);
	}
}

static void pick_named(struct layout *survey, const char *named, const struct strlist *only)
{
	if (only == NULL || only->count == 0 || path_below_any(named, only)) {
		pick(survey, named, strlen(named));
		return;
	}
	for (size_t i = 0; i < only->count; i++)
		if (path_below(only->items[i], named) != NULL)
			pick(survey, only->items[i], strlen(named));
}

static void ask_git(void *repository)
{
	repository_prepare(repository);
}

static void gather(struct layout *survey, const struct strlist *named, const struct strlist *only)
{
	struct pool *pool = pool_new();

	/* A scan of this size will need the answer, so git may as well work beside it. */
	if (only == NULL || only->count == 0)
		pool_submit(pool, ask_git, survey->scopes->items[0]->repository, 1, 0);
	if (named == NULL || named->count == 0)
		pick_named(survey, "", only);
	for (size_t i = 0; named != NULL && i < named->count; i++)
		pick_named(survey, named->items[i], only);
	while (survey->to_walk.count > 0 || survey->to_pick.count > 0) {
		walk_folders(survey, pool);
		while (survey->to_pick.count > 0)
			pick_tracked(survey, survey->to_pick.items[--survey->to_pick.count]);
	}
	pool_free(pool);
}

/* ---- Finishing ---- */

/* Marks each folder whose rules are unknown. For the root, that is the end of the scan. */
static bool mark_failures(struct layout *survey, struct error *err)
{
	const struct listing *entries = &survey->selection->entries;

	for (size_t i = 0; i < survey->scopes->count; i++) {
		const struct scope *scope = survey->scopes->items[i];
		const struct error *failure = scope->failure == NULL && scope->top == scope
			? scope->repository->failure
			: scope->failure;
		struct entry *entry = failure != NULL ? listing_find(entries, scope->path) : NULL;

		if (failure != NULL && scope->parent == NULL) {
			*err = *failure;
			return false;
		}
		if (entry != NULL && entry->fault == FAULT_NONE) {
			strlist_take(&survey->selection->problems,
				xasprintf("%s; %s", failure->message, failure->hint));
			entry->fault = FAULT_SKIPPED;
		}
	}
	if (entries->count > LISTING_ENTRIES_MAX)
		return error_set(err, ERROR_FAILED, "list its data folders in .ccsyncignore",
			"%s holds more than %d files", survey->tree->root, LISTING_ENTRIES_MAX);
	return entries->count == 0 || entries->items[0].path[0] != '\0' ||
		tree_error(survey->tree, entries->items[0].fault, "read", "", err);
}

static void drop_empty_passages(struct listing *entries, const struct strlist *passages)
{
	bool *is_passage = xcalloc(entries->count, sizeof(bool));
	size_t first = entries->count;

	for (size_t i = 0; i < passages->count; i++) {
		const struct entry *entry = listing_find(entries, passages->items[i]);

		if (entry != NULL && entry->fault == FAULT_NONE)
			is_passage[entry - entries->items] = true;
	}
	/* Backwards, so that a folder's content is settled before the folder. */
	for (size_t i = entries->count; i-- > 0;)
		if (!is_passage[i] ||
			(first < entries->count &&
				path_below(entries->items[first].path, entries->items[i].path) !=
					NULL))
			entries->items[--first] = entries->items[i];
	entries->count -= first;
	if (first > 0)
		memmove(entries->items, entries->items + first,
			entries->count * sizeof(struct entry));
	free(is_passage);
}

static int compare_left_out(const void *a, const void *b)
{
	return path_compare(((const struct left_out *)a)->path, ((const struct left_out *)b)->path);
}

/* Named paths may overlap, so that one has let in what another left out. */
static void tidy_left_out(struct selection *selection)
{
	struct left_out *items = selection->left_out.items;
	size_t kept = 0;

	array_sort(items, selection->left_out.count, sizeof(*items), compare_left_out);
	for (size_t i = 0; i < selection->left_out.count; i++) {
		const bool listed = listing_find(&selection->entries, items[i].path) != NULL;

		items[i].partly = items[i].partly && listed;
		if (listed != items[i].partly ||
			(kept > 0 && strcmp(items[kept - 1].path, items[i].path) == 0))
			free(items[i].path);
		else
			items[kept++] = items[i];
	}
	selection->left_out.count = kept;
}

bool selection_scan_quietly(struct selection *selection, const struct tree *local,
	const struct strlist *named, const struct strlist *only, struct error *err)
{
	*selection = (struct selection){.scopes = xmalloc(sizeof(struct scopes))};
	if (!scopes_open(selection->scopes, local->root, err))
		return false;

	struct layout survey = {selection, selection->scopes, local,
		platform_open_folder(AT_FDCWD, local->root, true)};
	if (survey.root < 0)
		return errno_error(err, "read", local->root);
	pthread_mutex_init(&survey.lock, NULL);
	gather(&survey, named, only);
	listing_sort(&selection->entries);

	const bool ok = mark_failures(&survey, err);
	drop_empty_passages(&selection->entries, &survey.passages);
	tidy_left_out(selection);
	pthread_mutex_destroy(&survey.lock);
	strlist_free(&survey.passages);
	free((void *)survey.to_walk.items);
	free((void *)survey.to_pick.items);
	fd_close(&survey.root);
	return ok;
}

bool selection_scan(struct selection *selection, const struct tree *local,
	const struct strlist *named, const struct strlist *only, struct error *err)
{
	const bool ok = selection_scan_quietly(selection, local, named, only, err);

	for (size_t i = 0; i < selection->problems.count; i++)
		log_warning("%s", selection->problems.items[i]);
	return ok;
}

void selection_free(struct selection *selection)
{
	for (size_t i = 0; i < selection->left_out.count; i++)
		free(selection->left_out.items[i].path);
	free(selection->left_out.items);
	listing_free(&selection->entries);
	strlist_free(&selection->problems);
	if (selection->scopes != NULL)
		scopes_free(selection->scopes);
	free(selection->scopes);
	*selection = (struct selection){0};
}
