/*
 * Paths that are known beforehand (named ones, and tracked ones in an ignored folder) are looked up
 * one by one; the folders among them are then walked, which may turn up more paths to look up.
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
#include "select/git.h"
#include "select/scope.h"
#include "select/unicode.h"

enum { DOUBTS_MAX = 5 }; /* for each file */

struct scope_list {
	const struct scope **items;
	size_t count, capacity;
};

struct scanner {
	struct selection *selection;
	struct scope_cache *scopes;
	const struct tree *tree;
	int root;
	const struct scope *last_parent; /* of the path looked up last; it is listed already */
	struct scope_list to_walk;
	pthread_mutex_t lock;         /* guards the rest, and the selection's `left_out` */
	struct scope_list to_look_up; /* SCOPE_SOME_TRACKED folders */
	struct strlist
		hidden_folders; /* listed folders that belong only if something in them does */
};

static void leave_out(struct scanner *scanner, const struct scope *above, const char *path,
	bool is_folder, struct scope_decision decision)
{
	if (above->decision.visibility != SCOPE_SHOWN)
		return;
	pthread_mutex_lock(&scanner->lock);
	*ARRAY_PUSH(&scanner->selection->left_out) =
		(struct selection_left_out){.path = xstrdup(path),
			.why = decision.why,
			.folder = is_folder,
			.litter = decision.litter,
			.credential = decision.credential,
			.built_in = decision.built_in,
			.final = decision.visibility == SCOPE_ALWAYS_HIDDEN,
			.partly = decision.visibility == SCOPE_SOME_UNIGNORED ||
				decision.visibility == SCOPE_SOME_TRACKED};
	pthread_mutex_unlock(&scanner->lock);
}

/* Notes a folder that has been listed, and returns true if something in it may belong. */
static bool note_folder(struct scanner *scanner, const struct scope *scope)
{
	if (scope->decision.visibility != SCOPE_SHOWN) {
		leave_out(scanner, scope->parent, scope->path, true, scope->decision);
		pthread_mutex_lock(&scanner->lock);
		strlist_add(&scanner->hidden_folders, scope->path);
		pthread_mutex_unlock(&scanner->lock);
	}
	return !scope_is_closed(scope);
}

static void queue_tracked(struct scanner *scanner, const struct scope *scope)
{
	pthread_mutex_lock(&scanner->lock);
	*ARRAY_PUSH(&scanner->to_look_up) = scope;
	pthread_mutex_unlock(&scanner->lock);
}

/* What lies behind a followed link is no part of the project, so only naming leads there. */
static bool is_followed_link(const struct scanner *scanner, const char *path)
{
	struct stat st;

	return tree_follows(scanner->tree, path) &&
		fstatat(scanner->root, path, &st, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(st.st_mode);
}

/* ---- Walking ---- */

static const void *enter(
	void *context, const void *state, const char *path, const struct walk_folder *names)
{
	struct scanner *scanner = context;
	const struct scope *above = state;

	if (strcmp(above->path, path) == 0)
		return above;

	const struct scope *scope = scope_cache_get(scanner->scopes, path, above->named_len, names);
	return note_folder(scanner, scope) ? scope : NULL;
}

static bool admit(void *context, const void *state, const char *path, bool is_folder)
{
	struct scanner *scanner = context;
	const struct scope *above = state;

	if (is_followed_link(scanner, path))
		return false;

	struct scope_decision decision = scope_decide(scanner->scopes, above, path, is_folder);
	if (decision.visibility == SCOPE_SHOWN || decision.visibility == SCOPE_SOME_UNIGNORED)
		return true;
	/* The scope knows whether it is an environment too, which is the better reason to give. */
	if (is_folder && (decision.visibility == SCOPE_SOME_TRACKED || !decision.litter)) {
		const struct scope *scope =
			scope_cache_get(scanner->scopes, path, above->named_len, NULL);

		decision = scope->decision;
		if (decision.visibility == SCOPE_SOME_TRACKED)
			queue_tracked(scanner, scope);
	}
	leave_out(scanner, above, path, is_folder, decision);
	return false;
}

static void list_entry(void *context, const struct listing_entry *entry)
{
	const struct scanner *scanner = context;

	(void)listing_add(&scanner->selection->entries, entry);
}

static void walk_folders(struct scanner *scanner, struct pool *pool)
{
	const bool precompose = scope_cache_at(scanner->scopes, 0)->repository->precompose;
	const size_t count = scanner->to_walk.count;
	const char **paths = (const char **)xcalloc(count, sizeof(*paths));
	const void **states = (const void **)xcalloc(count, sizeof(*states));

	for (size_t i = 0; i < count; i++) {
		paths[i] = scanner->to_walk.items[i]->path;
		states[i] = scanner->to_walk.items[i];
	}
	scanner->to_walk.count = 0;
	walk_filtered(scanner->tree, scanner->root, pool,
		&(struct tree_scan){
			.folders = paths, .folder_count = count, .limit = LISTING_ENTRIES_MAX + 1},
		&(struct walk_filter){.enter = enter,
			.admit = admit,
			.respell = precompose ? unicode_compose_path : NULL,
			.states = states},
		list_entry, scanner);
	free((void *)paths);
	free((void *)states);
}

/* ---- Looking up single paths ---- */

static void list_file(struct scanner *scanner, const struct scope *above,
	const struct listing_entry *entry, bool named)
{
	const struct scope_decision decision =
		scope_decide(scanner->scopes, above, entry->path, false);

	if (decision.visibility == SCOPE_SHOWN ||
		(named && decision.visibility != SCOPE_ALWAYS_HIDDEN))
		list_entry(scanner, entry);
	else
		leave_out(scanner, above, entry->path, false, decision);
}

/* Lists the path and its parents. Returns its scope if it is a folder that may be looked into. */
static const struct scope *list_with_parents(
	struct scanner *scanner, const char *path, size_t named_len)
{
	if (path[0] == '\0')
		return scope_cache_at(scanner->scopes, 0);
	if (strlen(path) > named_len && is_followed_link(scanner, path))
		return NULL;

	char *parent = path_parent(path);
	const struct scope *above = scanner->last_parent;
	struct listing_entry entry = {.path = path};
	char link[PATH_BYTES_MAX];

	if (above == NULL || strcmp(above->path, parent) != 0 ||
		above->named_len != MIN_OF(named_len, strlen(parent)))
		above = scanner->last_parent = list_with_parents(scanner, parent, named_len);
	free(parent);
	if (above != NULL)
		walk_examine(scanner->root, path, tree_follows(scanner->tree, path), &entry, link);
	if (above == NULL || entry.stamp.type == STAMP_ABSENT)
		return NULL;
	if (entry.stamp.type != STAMP_FOLDER) {
		list_file(scanner, above, &entry, strlen(path) <= named_len);
		return NULL;
	}

	const struct scope *scope = scope_cache_get(scanner->scopes, path, named_len, NULL);
	list_entry(scanner, &entry);
	return note_folder(scanner, scope) ? scope : NULL;
}

/* The folders in the first `named_len` bytes of the path count as named. */
static void look_up(struct scanner *scanner, const char *path, size_t named_len)
{
	const struct scope *scope =
		path_is_safe(path) ? list_with_parents(scanner, path, named_len) : NULL;

	if (scope != NULL && scope->decision.visibility == SCOPE_SOME_TRACKED)
		queue_tracked(scanner, scope);
	else if (scope != NULL)
		*ARRAY_PUSH(&scanner->to_walk) = scope;
}

static void look_up_tracked(struct scanner *scanner, const struct scope *scope)
{
	const char *folder = scope_git_path(scope, scope->path);
	const struct repository_paths tracked = repository_tracked_below(scope->repository, folder);

	/* The folder itself is listed even if it cannot be read, to carry the fault. */
	(void)list_with_parents(scanner, scope->path, scope->named_len);
	for (size_t i = 0; i < tracked.count; i++) {
		char *path = path_join(scope->path, tracked.items[i] + strlen(folder) + 1);

		look_up(scanner, path, scope->named_len);
		free(path);
	}
}

static void look_up_named(struct scanner *scanner, const char *named, const struct strlist *only)
{
	if (only == NULL || only->count == 0 || path_below_any(named, only)) {
		look_up(scanner, named, strlen(named));
		return;
	}
	for (size_t i = 0; i < only->count; i++)
		if (path_below(only->items[i], named) != NULL)
			look_up(scanner, only->items[i], strlen(named));
}

static void ask_git(void *repository)
{
	repository_prepare(repository);
}

static void scan_all(
	struct scanner *scanner, const struct strlist *named, const struct strlist *only)
{
	struct pool *pool = pool_new();

	/* A scan of this size will need the answer, so git may as well work beside it. */
	if (only == NULL || only->count == 0)
		pool_submit(pool, ask_git, scope_cache_at(scanner->scopes, 0)->repository, 1, 0);
	if (named == NULL || named->count == 0)
		look_up_named(scanner, "", only);
	for (size_t i = 0; named != NULL && i < named->count; i++)
		look_up_named(scanner, named->items[i], only);
	while (scanner->to_walk.count > 0 || scanner->to_look_up.count > 0) {
		walk_folders(scanner, pool);
		while (scanner->to_look_up.count > 0)
			look_up_tracked(
				scanner, scanner->to_look_up.items[--scanner->to_look_up.count]);
	}
	pool_free(pool);
}

/* ---- Finishing ---- */

static void list_doubts(struct selection *selection, const char *folder, const char *name,
	const struct rules *rules)
{
	char *file = path_join(folder, name);

	for (size_t i = 0; i < MIN_OF(rules->doubts.count, (size_t)DOUBTS_MAX); i++)
		strlist_take(
			&selection->problems, xasprintf("%s, %s", file, rules->doubts.items[i]));
	free(file);
}

/* A folder has a scope for each way in which it was named. Other people's repositories are spared.
 */
static void list_all_doubts(struct selection *selection)
{
	const struct scope *scope = NULL;
	struct map listed = {0};
	size_t unused = 0;

	for (size_t i = 0; (scope = scope_cache_at(selection->scopes, i)) != NULL; i++) {
		if (scope->gitignore.doubts.count + scope->ccsyncignore.doubts.count == 0 ||
			map_get(&listed, scope->path, strlen(scope->path), &unused))
			continue;
		map_put(&listed, scope->path, strlen(scope->path), 0);
		if (scope->top->parent == NULL)
			list_doubts(selection, scope->path, ".gitignore", &scope->gitignore);
		list_doubts(selection, scope->path, ".ccsyncignore", &scope->ccsyncignore);
	}
	map_free(&listed);
}

/* Marks each folder whose rules are unknown. For the root, that is the end of the scan. */
static bool mark_failures(struct scanner *scanner, struct error *err)
{
	const struct listing *entries = &scanner->selection->entries;
	const struct scope *scope = NULL;

	for (size_t i = 0; (scope = scope_cache_at(scanner->scopes, i)) != NULL; i++) {
		const struct error *failure = scope->failure == NULL && scope->top == scope
			? scope->repository->failure
			: scope->failure;
		struct listing_entry *entry =
			failure != NULL ? listing_find(entries, scope->path) : NULL;

		if (failure != NULL && scope->parent == NULL) {
			*err = *failure;
			return false;
		}
		if (entry != NULL && entry->fault == FAULT_NONE) {
			strlist_take(&scanner->selection->problems,
				xasprintf("%s; %s", failure->message, failure->hint));
			entry->fault = FAULT_SKIPPED;
		}
	}
	if (entries->count > LISTING_ENTRIES_MAX)
		return error_set(err, ERROR_FAILED, "list its data folders in .ccsyncignore",
			"%s holds more than %d files", scanner->tree->root, LISTING_ENTRIES_MAX);
	return entries->count == 0 || entries->items[0].path[0] != '\0' ||
		tree_error(scanner->tree, entries->items[0].fault, "read", "", err);
}

/* A folder that naming has let in may also have been looked up from above, as a hidden one. */
static bool is_let_in(const struct scanner *scanner, const struct strlist *named, const char *path)
{
	return named != NULL && strlist_has(named, path) &&
		scope_cache_get(scanner->scopes, path, strlen(path), NULL)->decision.visibility ==
		SCOPE_SHOWN;
}

static void drop_empty_hidden_folders(const struct scanner *scanner, const struct strlist *named)
{
	const struct strlist *hidden_folders = &scanner->hidden_folders;
	struct listing *entries = &scanner->selection->entries;
	bool *is_hidden = xcalloc(entries->count, sizeof(bool));
	size_t first = entries->count;

	for (size_t i = 0; i < hidden_folders->count; i++) {
		const struct listing_entry *entry = listing_find(entries, hidden_folders->items[i]);

		if (entry != NULL && entry->fault == FAULT_NONE &&
			!is_let_in(scanner, named, entry->path))
			is_hidden[entry - entries->items] = true;
	}
	/* Backwards, so that a folder's content is settled before the folder. */
	for (size_t i = entries->count; i-- > 0;)
		if (!is_hidden[i] ||
			(first < entries->count &&
				path_below(entries->items[first].path, entries->items[i].path) !=
					NULL))
			entries->items[--first] = entries->items[i];
	entries->count -= first;
	if (first > 0)
		memmove(entries->items, entries->items + first,
			entries->count * sizeof(struct listing_entry));
	free(is_hidden);
}

static int compare_left_out(const void *a, const void *b)
{
	return path_compare(((const struct selection_left_out *)a)->path,
		((const struct selection_left_out *)b)->path);
}

/* Named paths may overlap, so that one has let in what another left out. */
static void tidy_left_out(struct selection *selection)
{
	struct selection_left_out *items = selection->left_out.items;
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
	*selection = (struct selection){0};
	if (!scope_cache_open(&selection->scopes, local->root, err))
		return false;

	struct scanner scanner = {.selection = selection,
		.scopes = selection->scopes,
		.tree = local,
		.root = platform_open_folder(AT_FDCWD, local->root, true)};
	if (scanner.root < 0)
		return fault_errno_error(err, "read", local->root);
	pthread_mutex_init(&scanner.lock, NULL);
	scan_all(&scanner, named, only);
	listing_sort(&selection->entries);

	const bool ok = mark_failures(&scanner, err);
	drop_empty_hidden_folders(&scanner, named);
	tidy_left_out(selection);
	list_all_doubts(selection);
	pthread_mutex_destroy(&scanner.lock);
	strlist_free(&scanner.hidden_folders);
	free((void *)scanner.to_walk.items);
	free((void *)scanner.to_look_up.items);
	fd_close(&scanner.root);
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
	scope_cache_free(selection->scopes);
	*selection = (struct selection){0};
}

/* ---- Questions after a scan ---- */

bool selection_hides(struct selection *selection, const char *path, bool folder)
{
	if (folder)
		return scope_is_closed(scope_cache_get(selection->scopes, path, 0, NULL));

	const struct scope *above = scope_cache_get_parent(selection->scopes, path);
	return scope_is_closed(above) ||
		scope_decide(selection->scopes, above, path, false).visibility != SCOPE_SHOWN;
}

bool selection_hides_folder(struct selection *selection, const char *path)
{
	const struct scope *scope = scope_cache_get(selection->scopes, path, 0, NULL);

	return scope_is_closed(scope) || scope->decision.visibility != SCOPE_SHOWN;
}

const struct selection_left_out *selection_find_left_out(
	const struct selection *selection, const char *path)
{
	struct selection_left_out key = {.path = xstrdup(path)};
	const struct selection_left_out *found = NULL;

	for (bool more = selection->left_out.count > 0; more && found == NULL;
		more = path_to_parent(key.path))
		found = bsearch(&key, selection->left_out.items, selection->left_out.count,
			sizeof(key), compare_left_out);
	free(key.path);
	return found;
}

bool selection_ccsyncignore_hides(const struct selection *selection, const char *path, bool folder)
{
	const struct scope *scope = scope_cache_get_parent(selection->scopes, path);
	char *part = xstrdup(path);
	bool hidden = scope->failure != NULL;

	for (; !hidden && part[0] != '\0'; folder = true) {
		if (strcmp(scope->path, part) == 0)
			scope = scope->parent;
		hidden = scope_ccsyncignore_hides(scope, part, folder);
		(void)path_to_parent(part);
	}
	free(part);
	return hidden;
}

bool selection_may_be_named(const char *root, const char *path)
{
	struct scope_cache *scopes = NULL;
	struct error unreadable;
	const bool may = scope_cache_open(&scopes, root, &unreadable) &&
		scope_cache_get(scopes, path, strlen(path), NULL)->decision.visibility !=
			SCOPE_ALWAYS_HIDDEN;

	scope_cache_free(scopes);
	return may;
}

char *selection_respell(const char *root, const char *path)
{
	char *composed = unicode_compose(path);
	struct git_settings settings = {0};
	struct error unreadable;

	if (composed == NULL)
		return NULL;
	free(composed);

	char *top = repository_top(root);
	int folder = platform_open_folder(AT_FDCWD, root, true);
	composed =
		git_read_settings(root, top != NULL, &settings, &unreadable) && settings.precompose
		? unicode_compose_path(folder, path)
		: NULL;
	fd_close(&folder);
	free(settings.excludes_file);
	free(top);
	return composed;
}

bool selection_tracks(const struct selection *selection, const char *path)
{
	const struct scope *above = scope_cache_get_parent(selection->scopes, path);

	return repository_tracks(above->repository, scope_git_path(above, path));
}

void selection_sources(
	const struct selection *selection, struct strlist *folders, struct strlist *files)
{
	const struct scope *scope = NULL;

	for (size_t i = 0; (scope = scope_cache_at(selection->scopes, i)) != NULL; i++) {
		const struct strlist *sources = &scope->repository->sources;

		if (scope->failure != NULL || !scope_is_closed(scope))
			strlist_add(folders, scope->path);
		for (size_t j = 0; scope->top == scope && j < sources->count; j++)
			strlist_add(files, sources->items[j]);
	}
}

bool selection_depends_on(const char *name)
{
	return scope_depends_on(name);
}
