/* Each folder's ignore files are read once, and kept for the walk and for later questions. */
#include "select/scope.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/select/environments.h"
#include "ccsync/select/secrets.h"

/* WSL shows the colon in a Windows name as U+F03A. */
static const char litter[] =
	"__pycache__/\n.ipynb_checkpoints/\n.virtual_documents/\n.pytest_cache/\n.mypy_cache/"
	"\n.ruff_cache/\n"
	".Rhistory\n.Rapp.history\n.RData\n.RDataTmp*\n.Rproj.user/\n~$*\n~*.tmp\n__MACOSX/\n"
	".DS_Store\n._*\nIcon[\r]\n"
	"Thumbs.db\ndesktop.ini\n*:Zone.Identifier\n*\xef\x80\xbaZone.Identifier\n"
	".*.sw[m-px]\n.#*\n\\#*#\n.*.kate-swp\n.~lock.*#\n";

struct scope_cache {
	char *root; /* resolved */
	struct rules litter, root_environment;
	char *outer_path; /* the root, relative to the top of its repository */
	/* The .gitignore of each folder above the root, the top first. */
	struct {
		struct rules *items;
		size_t count, capacity;
	} outer;
	const struct scope *last_asked; /* for the one thread that asks after a scan */
	pthread_mutex_t lock;           /* guards the rest */
	struct scope **items;           /* the root first */
	size_t count, capacity;
	struct map by_key;
	struct arena keys;
};

bool scope_is_closed(const struct scope *scope)
{
	return scope->decision.visibility == SCOPE_HIDDEN ||
		scope->decision.visibility == SCOPE_ALWAYS_HIDDEN || scope->failure != NULL;
}

const char *scope_git_path(const struct scope *scope, const char *path)
{
	return path_below(path, scope->top->path);
}

/* ---- Which rule wins: what is never sent, .ccsyncignore, what git tracks, litter, git's rules
 * ---- */

static const struct scope_decision shown = {.visibility = SCOPE_SHOWN};

static struct scope_decision always_hidden(const char *why, bool is_litter)
{
	return (struct scope_decision){
		.visibility = SCOPE_ALWAYS_HIDDEN, .why = why, .litter = is_litter};
}

static struct scope_decision hidden_by(const struct rule *rule, bool is_litter)
{
	return (struct scope_decision){
		.visibility = SCOPE_HIDDEN, .rule = rule, .why = rule->source, .litter = is_litter};
}

static struct scope_decision never_sent(const char *path)
{
	const char *name = path_name(path);

	if (path_is_private(name))
		return always_hidden("private to this machine", true);
	if (tree_is_temporary_name(name))
		return always_hidden("unfinished transfer", true);
	if (strcmp(path, "slurm-logs") == 0)
		return always_hidden("fetched logs", true);
	if (strcmp(path, "slurm-runs") == 0)
		return always_hidden("snapshots", true);
	return shown;
}

/* The deciding rule among the .ccsyncignore files alone, or NULL. */
static const struct rule *ccsyncignore_rule(const struct scope *scope, const char *path,
	bool is_folder, const struct rule_list *overridden)
{
	const struct rule *rule = NULL;

	for (; rule == NULL && scope != NULL; scope = scope->parent)
		if (scope->ccsyncignore.count > 0)
			rule = rules_match(&scope->ccsyncignore, path_below(path, scope->path),
				is_folder, overridden);
	return rule;
}

static bool unignores_below(const struct scope *scope, const char *folder)
{
	for (; scope != NULL; scope = scope->parent)
		if (rules_unignore_below(&scope->ccsyncignore, path_below(folder, scope->path)))
			return true;
	return false;
}

/*
 * The deciding rule from outside the project, for a path relative to the top of the repository:
 * from the first `count` outer .gitignore files, else from the repository's own files; or NULL.
 */
static const struct rule *outer_rule(const struct scope_cache *scopes,
	const struct repository *repository, size_t count, const char *path, bool is_folder,
	const struct rule_list *overridden)
{
	const struct rule *rule = NULL;
	const char *rest = path;

	for (size_t i = 0; i < count; i++, rest = strchr(rest, '/') + 1) {
		const struct rule *deeper =
			rules_match(&scopes->outer.items[i], rest, is_folder, overridden);

		rule = deeper != NULL ? deeper : rule;
	}
	if (rule == NULL)
		rule = rules_match(&repository->local, path, is_folder, overridden);
	return rule != NULL ? rule : rules_match(&repository->global, path, is_folder, overridden);
}

static const struct rule *git_rule(const struct scope_cache *scopes, const struct scope *scope,
	const char *path, bool is_folder, const struct rule_list *overridden)
{
	const struct rule *rule = NULL;

	for (const struct scope *at = scope; rule == NULL && at != scope->top->parent;
		at = at->parent)
		if (at->gitignore.count > 0)
			rule = rules_match(
				&at->gitignore, path_below(path, at->path), is_folder, overridden);
	if (rule != NULL)
		return rule;
	if (scope->top->parent != NULL || scopes->outer.count == 0)
		return outer_rule(scopes, scope->repository, 0, scope_git_path(scope, path),
			is_folder, overridden);

	char *whole = path_join(scopes->outer_path, path);
	rule = outer_rule(
		scopes, scope->repository, scopes->outer.count, whole, is_folder, overridden);
	free(whole);
	return rule;
}

/* By the rules that yield to what git tracks. */
static struct scope_decision decide_untracked(const struct scope_cache *scopes,
	const struct scope *scope, const char *path, bool is_folder,
	const struct rule_list *overridden)
{
	const struct rule *rule = rules_match(&scopes->litter, path, is_folder, overridden);

	if (scope->decision.visibility != SCOPE_SHOWN)
		return scope->decision;
	if (rule != NULL)
		return hidden_by(rule, true);
	rule = rules_match(&scopes->root_environment, path, is_folder, overridden);
	if (rule != NULL)
		return (struct scope_decision){.visibility = SCOPE_HIDDEN,
			.rule = rule,
			.why = rule->source,
			.built_in = true};
	rule = git_rule(scopes, scope, path, is_folder, overridden);
	if (rule != NULL && !rule->negated)
		return hidden_by(rule, false);
	if (!is_folder && secrets_is_credential(scopes->root, path))
		return (struct scope_decision){.visibility = SCOPE_HIDDEN,
			.why = "credentials",
			.built_in = true,
			.credential = true};
	return shown;
}

/* A tracked folder is a submodule, unless it has replaced a tracked file. */
static bool is_tracked(const struct scope_cache *scopes, const struct scope *scope,
	const char *path, bool is_folder)
{
	const bool tracked = repository_tracks(scope->repository, scope_git_path(scope, path));

	if (!tracked || !is_folder)
		return tracked;

	char *folder = path_join(scopes->root, path);
	const bool submodule = repository_is_at(folder);
	free(folder);
	return submodule;
}

static enum scope_visibility hidden_folder_visibility(const struct scope *scope, const char *path)
{
	if (scope->decision.visibility != SCOPE_SOME_TRACKED && unignores_below(scope, path))
		return SCOPE_SOME_UNIGNORED;
	if (repository_tracked_below(scope->repository, scope_git_path(scope, path)).count > 0)
		return SCOPE_SOME_TRACKED;
	return SCOPE_HIDDEN;
}

static struct scope_decision decide(const struct scope_cache *scopes, const struct scope *scope,
	const char *path, bool is_folder, const struct rule_list *overridden)
{
	struct scope_decision decision = never_sent(path);

	if (decision.visibility == SCOPE_ALWAYS_HIDDEN)
		return decision;

	const struct rule *own = ccsyncignore_rule(scope, path, is_folder, overridden);
	if (own != NULL && !own->negated)
		return hidden_by(own, false);
	/* Nobody reads the names in a SCOPE_SOME_TRACKED folder, so no rule can let them in. */
	if (own != NULL && scope->decision.visibility != SCOPE_SOME_TRACKED)
		return shown;
	decision = decide_untracked(scopes, scope, path, is_folder, overridden);
	if (decision.visibility == SCOPE_SHOWN || is_tracked(scopes, scope, path, is_folder))
		return shown;
	decision.visibility = is_folder ? hidden_folder_visibility(scope, path) : SCOPE_HIDDEN;
	return decision;
}

/* For a path that the user named: adds each rule that hides it to `overridden`. */
static struct scope_decision decide_named(const struct scope_cache *scopes,
	const struct scope *scope, const char *path, bool is_folder, struct rule_list *overridden)
{
	for (;;) {
		const struct scope_decision decision =
			decide(scopes, scope, path, is_folder, overridden);

		if (decision.rule == NULL)
			return decision;
		*ARRAY_PUSH(overridden) = decision.rule;
	}
}

struct scope_decision scope_decide(const struct scope_cache *scopes, const struct scope *scope,
	const char *path, bool is_folder)
{
	return decide(scopes, scope, path, is_folder, &scope->overridden);
}

bool scope_ccsyncignore_hides(const struct scope *scope, const char *path, bool is_folder)
{
	const struct rule *rule = ccsyncignore_rule(scope, path, is_folder, &(struct rule_list){0});

	return rule != NULL && !rule->negated;
}

/* ---- Reading one folder's rules ---- */

bool scope_depends_on(const char *name)
{
	static const char *const names[] = {
		".gitignore", ".ccsyncignore", ".git", "pyvenv.cfg", "conda-meta", "activate.R"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

/* The absolute path of `name` in a folder, or NULL if `names` shows that it is not there. */
static char *path_if_listed(const struct scope_cache *scopes, const char *folder, const char *name,
	const struct walk_folder *names)
{
	if (names != NULL && !walk_folder_may_have(names, name))
		return NULL;
	return xasprintf("%s/%s%s%s", scopes->root, folder, folder[0] != '\0' ? "/" : "", name);
}

/* The S_IFMT bits, or 0. */
static mode_t type_in(const struct scope_cache *scopes, const char *folder, const char *name,
	const struct walk_folder *names)
{
	char *path = path_if_listed(scopes, folder, name, names);
	struct stat st;
	const mode_t type = path != NULL && stat(path, &st) == 0 ? st.st_mode & S_IFMT : 0;

	free(path);
	return type;
}

struct probe {
	const struct scope_cache *scopes;
	const char *folder;
	const struct walk_folder *names; /* of that folder, or NULL */
};

static enum stamp_type probe_disk(const void *context, const char *folder, const char *name)
{
	const struct probe *probe = context;
	const mode_t type = type_in(probe->scopes, folder, name,
		strcmp(folder, probe->folder) == 0 ? probe->names : NULL);

	if (type == S_IFREG)
		return STAMP_FILE;
	return type == S_IFDIR ? STAMP_FOLDER : STAMP_ABSENT;
}

static const char *environment_in(
	const struct scope_cache *scopes, const char *path, const struct walk_folder *names)
{
	return environments_kind(path, probe_disk,
		&(struct probe){.scopes = scopes, .folder = path, .names = names});
}

/* Git does not follow a link of this name. */
static bool read_gitignore(
	struct rules *rules, const char *path, bool ignore_case, struct error *err)
{
	struct stat st;

	return (lstat(path, &st) == 0 && S_ISLNK(st.st_mode)) ||
		rules_read(rules, path, ".gitignore", ignore_case, err);
}

static bool read_ignore_files(const struct scope_cache *scopes, struct scope *scope,
	const struct walk_folder *names, struct error *err)
{
	char *git = path_if_listed(scopes, scope->path, ".gitignore", names);
	char *own = path_if_listed(scopes, scope->path, ".ccsyncignore", names);
	const bool ignore_case = scope->repository->ignore_case;

	scope->ccsyncignore.lenient = true;

	const bool ok = (git == NULL || read_gitignore(&scope->gitignore, git, ignore_case, err)) &&
		(own == NULL ||
			rules_read(&scope->ccsyncignore, own, ".ccsyncignore", ignore_case, err));

	free(git);
	free(own);
	return ok;
}

/* A repository within the project has its own rules, unless the outer one tracks files in it. */
static bool enter_repository(const struct scope_cache *scopes, struct scope *scope,
	const struct walk_folder *names, struct error *err)
{
	if (scope->decision.visibility != SCOPE_SHOWN ||
		type_in(scopes, scope->path, ".git", names) == 0)
		return true;

	char *folder = path_join(scopes->root, scope->path);
	bool ok = true;

	if (repository_is_at(folder) &&
		repository_tracked_below(scope->repository, scope_git_path(scope, scope->path))
				.count == 0) {
		scope->top = scope;
		ok = repository_open(&scope->repository, folder, folder, err);
	}
	free(folder);
	return ok;
}

static struct scope *scope_new(const struct scope_cache *scopes, const struct scope *parent,
	const char *path, size_t named_len, const struct walk_folder *names)
{
	struct scope *scope = xmalloc(sizeof(*scope));
	struct error err;

	*scope = (struct scope){.parent = parent,
		.path = xstrdup(path),
		.named_len = named_len,
		.top = parent->top,
		.repository = parent->repository};
	for (size_t i = 0; i < parent->overridden.count; i++)
		*ARRAY_PUSH(&scope->overridden) = parent->overridden.items[i];
	scope->decision = named_len == strlen(path)
		? decide_named(scopes, parent, path, true, &scope->overridden)
		: decide(scopes, parent, path, true, &scope->overridden);

	const char *environment = environment_in(scopes, path, names);
	if (environment != NULL && scope->decision.visibility != SCOPE_ALWAYS_HIDDEN)
		scope->decision = always_hidden(environment, false);
	if (!scope_is_closed(scope) &&
		!(enter_repository(scopes, scope, names, &err) &&
			read_ignore_files(scopes, scope, names, &err))) {
		scope->failure = xmalloc(sizeof(err));
		*scope->failure = err;
	}
	return scope;
}

/* ---- The cache ---- */

static const struct scope *cache_find(struct scope_cache *scopes, const char *key)
{
	size_t index = 0;

	pthread_mutex_lock(&scopes->lock);
	const struct scope *scope =
		map_get(&scopes->by_key, key, strlen(key), &index) ? scopes->items[index] : NULL;
	pthread_mutex_unlock(&scopes->lock);
	return scope;
}

static const struct scope *cache_add(
	struct scope_cache *scopes, const char *key, struct scope *scope)
{
	const size_t len = strlen(key);

	pthread_mutex_lock(&scopes->lock);
	map_put(&scopes->by_key, arena_copy(&scopes->keys, key, len), len, scopes->count);
	*ARRAY_PUSH(scopes) = scope;
	pthread_mutex_unlock(&scopes->lock);
	return scope;
}

const struct scope *scope_cache_get(struct scope_cache *scopes, const char *path, size_t named_len,
	const struct walk_folder *names)
{
	named_len = MIN_OF(named_len, strlen(path));

	char *key = xasprintf("%zu:%s", named_len, path);
	const struct scope *scope = cache_find(scopes, key);

	if (scope == NULL) {
		char *above = path_parent(path);

		scope = scope_cache_get(scopes, above, named_len, NULL);
		if (!scope_is_closed(scope))
			scope = cache_add(
				scopes, key, scope_new(scopes, scope, path, named_len, names));
		free(above);
	}
	free(key);
	return scope;
}

/* Questions come in the order of their paths, so the folder is mostly that of the last one. */
const struct scope *scope_cache_get_parent(struct scope_cache *scopes, const char *path)
{
	const size_t len = path_parent_len(path);

	if (scopes->last_asked == NULL || strncmp(scopes->last_asked->path, path, len) != 0 ||
		scopes->last_asked->path[len] != '\0') {
		char *parent = path_parent(path);

		scopes->last_asked = scope_cache_get(scopes, parent, 0, NULL);
		free(parent);
	}
	return scopes->last_asked;
}

const struct scope *scope_cache_at(const struct scope_cache *scopes, size_t index)
{
	return index < scopes->count ? scopes->items[index] : NULL;
}

/*
 * Reads the .gitignore in `folder`, which lies above the root, and overrides what hides `next`, the
 * following folder on the way there: whoever made it a project has named it.
 */
static bool read_outer_folder(struct scope_cache *scopes, struct scope *root, const char *folder,
	const char *next, struct error *err)
{
	char *path = path_join(folder, ".gitignore");
	const bool ok = read_gitignore(
		ARRAY_PUSH(&scopes->outer), path, root->repository->ignore_case, err);

	strlist_take(&root->repository->sources, path);
	for (;;) {
		const struct rule *rule = outer_rule(scopes, root->repository, scopes->outer.count,
			next, true, &root->overridden);

		if (rule == NULL || rule->negated)
			return ok;
		*ARRAY_PUSH(&root->overridden) = rule;
	}
}

static bool read_outer_folders(
	struct scope_cache *scopes, struct scope *root, const char *top, struct error *err)
{
	const char *to_root = path_below(scopes->root, top);
	char *folder = xstrdup(top);
	bool ok = true;

	scopes->outer_path = xstrdup(to_root);
	for (size_t end = 0; ok && to_root[end] != '\0';) {
		end += 1 + strcspn(to_root + end + 1, "/");

		char *next = xstrndup(to_root, end);
		ok = read_outer_folder(scopes, root, folder, next, err);
		free(folder);
		folder = path_join(top, next);
		free(next);
	}
	free(folder);
	return ok;
}

bool scope_cache_open(struct scope_cache **opened, const char *root, struct error *err)
{
	struct scope_cache *scopes = xcalloc(1, sizeof(*scopes));
	struct scope *scope = xmalloc(sizeof(*scope));

	*opened = scopes;
	*scope = (struct scope){.path = xstrdup(""), .top = scope};
	pthread_mutex_init(&scopes->lock, NULL);
	(void)cache_add(scopes, "0:", scope);
	scopes->root = realpath(root, NULL);
	if (scopes->root == NULL)
		return fault_errno_error(err, "read", root);
	rules_parse(&scopes->litter, litter, "litter", false);
	if (environment_in(scopes, "", NULL) == environments_python)
		rules_parse(&scopes->root_environment, environments_in_root, environments_python,
			false);

	char *top = repository_top(scopes->root);
	const bool ok = repository_open(&scope->repository, scopes->root, top, err) &&
		(top == NULL || read_outer_folders(scopes, scope, top, err)) &&
		read_ignore_files(scopes, scope, NULL, err);
	free(top);
	return ok;
}

static void scope_free(struct scope *scope)
{
	if (scope->top == scope)
		repository_free(scope->repository);
	rules_free(&scope->gitignore);
	rules_free(&scope->ccsyncignore);
	free((void *)scope->overridden.items);
	free(scope->failure);
	free(scope->path);
	free(scope);
}

void scope_cache_free(struct scope_cache *scopes)
{
	if (scopes == NULL)
		return;
	for (size_t i = 0; i < scopes->count; i++)
		scope_free(scopes->items[i]);
	for (size_t i = 0; i < scopes->outer.count; i++)
		rules_free(&scopes->outer.items[i]);
	rules_free(&scopes->litter);
	rules_free(&scopes->root_environment);
	pthread_mutex_destroy(&scopes->lock);
	map_free(&scopes->by_key);
	arena_free(&scopes->keys);
	free(scopes->outer.items);
	free((void *)scopes->items);
	free(scopes->outer_path);
	free(scopes->root);
	free(scopes);
}
