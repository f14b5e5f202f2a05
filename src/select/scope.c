/* Reads each folder's ignore files once, and keeps them for the walk and for later questions. */
#include "ccsync/select/scope.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/select/precedence.h"

/* WSL shows the colon in a Windows name as U+F03A. */
static const char litter[] =
	"__pycache__/\n"
	".DS_Store\n._*\nIcon[\r]\n"
	"Thumbs.db\ndesktop.ini\n*:Zone.Identifier\n*\xef\x80\xbaZone.Identifier\n"
	".*.sw[m-px]\n.#*\n\\#*#\n.*.kate-swp\n.~lock.*#\n";

/* What `python -m venv .` mixes into the project itself. */
static const char root_environment[] =
	"/pyvenv.cfg\n/lib/python[0-9]*/\n/lib64\n/Lib/site-packages/\n"
	"/include/python[0-9]*/\n/bin/python*\n/bin/pip\n/bin/pip[0-9]*\n"
	"/bin/[Aa]ctivate*\n";

static const char python_environment[] = "Python environment";

/* The absolute path of `name` in a folder, or NULL if `names` shows that it is not there. */
static char *locate(const struct scopes *scopes, const char *folder, const char *name,
	const struct walk_folder *names)
{
	if (names != NULL && !walk_folder_may_have(names, name))
		return NULL;
	return xasprintf("%s/%s%s%s", scopes->root, folder, folder[0] != '\0' ? "/" : "", name);
}

/* The S_IFMT bits, or 0. */
static mode_t type_in(const struct scopes *scopes, const char *folder, const char *name,
	const struct walk_folder *names)
{
	char *path = locate(scopes, folder, name, names);
	struct stat st;
	const mode_t type = path != NULL && stat(path, &st) == 0 ? st.st_mode & S_IFMT : 0;

	free(path);
	return type;
}

/* The kind of environment that the folder is, or NULL. */
static const char *environment_in(
	const struct scopes *scopes, const char *path, const struct walk_folder *names)
{
	if (type_in(scopes, path, "pyvenv.cfg", names) == S_IFREG)
		return python_environment;
	return type_in(scopes, path, "conda-meta", names) == S_IFDIR ? "conda environment" : NULL;
}

/* Git does not follow a link of this name. */
static bool read_gitignore(struct rules *rules, const char *path, bool fold, struct error *err)
{
	struct stat st;

	return (lstat(path, &st) == 0 && S_ISLNK(st.st_mode)) ||
		rules_read(rules, path, ".gitignore", fold, err);
}

static bool read_ignore_files(const struct scopes *scopes, struct scope *scope,
	const struct walk_folder *names, struct error *err)
{
	char *git = locate(scopes, scope->path, ".gitignore", names);
	char *own = locate(scopes, scope->path, ".ccsyncignore", names);
	const bool fold = scope->repository->fold;
	const bool ok = (git == NULL || read_gitignore(&scope->gitignore, git, fold, err)) &&
		(own == NULL || rules_read(&scope->ccsyncignore, own, ".ccsyncignore", fold, err));

	scope->holds_renv = strcmp(path_name(scope->path), "renv") == 0 ||
		type_in(scopes, scope->path, "activate.R", names) == S_IFREG;
	free(git);
	free(own);
	return ok;
}

/* A repository within the project has its own rules, unless the outer one tracks files in it. */
static bool enter_repository(const struct scopes *scopes, struct scope *scope,
	const struct walk_folder *names, struct error *err)
{
	if (scope->verdict.sight != SIGHT_SHOWN || type_in(scopes, scope->path, ".git", names) == 0)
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

static struct scope *scope_new(const struct scopes *scopes, const struct scope *parent,
	const char *path, size_t named_len, const struct walk_folder *names)
{
	struct scope *scope = xmalloc(sizeof(*scope));
	struct error err;

	*scope = (struct scope){parent, xstrdup(path), named_len, .top = parent->top,
		.repository = parent->repository};
	for (size_t i = 0; i < parent->lifted.count; i++)
		*ARRAY_PUSH(&scope->lifted) = parent->lifted.items[i];
	scope->verdict = named_len == strlen(path)
		? verdict_on_named(scopes, parent, path, true, &scope->lifted)
		: verdict_on(scopes, parent, path, true, &scope->lifted);

	const char *environment = environment_in(scopes, path, names);
	if (environment != NULL && scope->verdict.sight != SIGHT_NEVER)
		scope->verdict = (struct scope_decision){SIGHT_NEVER, NULL, environment, false};
	if (!scope_is_closed(scope) &&
		!(enter_repository(scopes, scope, names, &err) &&
			read_ignore_files(scopes, scope, names, &err))) {
		scope->failure = xmalloc(sizeof(err));
		*scope->failure = err;
	}
	return scope;
}

static const struct scope *recall(struct scopes *scopes, const char *key)
{
	size_t index = 0;

	pthread_mutex_lock(&scopes->lock);
	const struct scope *scope =
		map_get(&scopes->by_key, key, strlen(key), &index) ? scopes->items[index] : NULL;
	pthread_mutex_unlock(&scopes->lock);
	return scope;
}

static const struct scope *keep(struct scopes *scopes, const char *key, struct scope *scope)
{
	const size_t len = strlen(key);

	pthread_mutex_lock(&scopes->lock);
	map_put(&scopes->by_key, arena_copy(&scopes->keys, key, len), len, scopes->count);
	*ARRAY_PUSH(scopes) = scope;
	pthread_mutex_unlock(&scopes->lock);
	return scope;
}

const struct scope *scopes_get(
	struct scopes *scopes, const char *path, size_t named_len, const struct walk_folder *names)
{
	named_len = MIN_OF(named_len, strlen(path));

	char *key = xasprintf("%zu:%s", named_len, path);
	const struct scope *scope = recall(scopes, key);

	if (scope == NULL) {
		char *above = path_parent(path);

		scope = scopes_get(scopes, above, named_len, NULL);
		if (!scope_is_closed(scope))
			scope = keep(scopes, key, scope_new(scopes, scope, path, named_len, names));
		free(above);
	}
	free(key);
	return scope;
}

bool scope_is_closed(const struct scope *scope)
{
	return scope->verdict.sight == SIGHT_HIDDEN || scope->verdict.sight == SIGHT_NEVER ||
		scope->failure != NULL;
}

bool scope_reads(const char *name)
{
	static const char *const names[] = {
		".gitignore", ".ccsyncignore", ".git", "pyvenv.cfg", "conda-meta", "activate.R"};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

const char *scope_git_path(const struct scope *scope, const char *path)
{
	return path_below(path, scope->top->path);
}

/*
 * Reads the .gitignore in `folder`, which lies above the root, and lifts what hides `next`, the
 * following folder on the way there: whoever made it a project has named it.
 */
static bool read_outer_folder(struct scopes *scopes, struct scope *root, const char *folder,
	const char *next, struct error *err)
{
	char *path = path_join(folder, ".gitignore");
	const bool ok =
		read_gitignore(ARRAY_PUSH(&scopes->outer), path, root->repository->fold, err);

	strlist_take(&root->repository->sources, path);
	for (;;) {
		const struct rule *rule = verdict_outer_rule(
			scopes, root->repository, scopes->outer.count, next, true, &root->lifted);

		if (rule == NULL || rule->negated)
			return ok;
		*ARRAY_PUSH(&root->lifted) = rule;
	}
}

static bool read_outer_folders(
	struct scopes *scopes, struct scope *root, const char *top, struct error *err)
{
	const char *way = path_below(scopes->root, top);
	char *folder = xstrdup(top);
	bool ok = true;

	scopes->outer_path = xstrdup(way);
	for (size_t end = 0; ok && way[end] != '\0';) {
		end += 1 + strcspn(way + end + 1, "/");

		char *next = xstrndup(way, end);
		ok = read_outer_folder(scopes, root, folder, next, err);
		free(folder);
		folder = path_join(top, next);
		free(next);
	}
	free(folder);
	return ok;
}

bool scopes_open(struct scopes *scopes, const char *root, struct error *err)
{
	struct scope *scope = xmalloc(sizeof(*scope));

	*scopes = (struct scopes){0};
	*scope = (struct scope){.path = xstrdup(""), .top = scope};
	pthread_mutex_init(&scopes->lock, NULL);
	(void)keep(scopes, "0:", scope);
	scopes->root = realpath(root, NULL);
	if (scopes->root == NULL)
		return errno_error(err, "read", root);
	rules_parse(&scopes->litter, litter, "litter", false);
	if (environment_in(scopes, "", NULL) == python_environment)
		rules_parse(&scopes->root_environment, root_environment, python_environment, false);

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
	free((void *)scope->lifted.items);
	free(scope->failure);
	free(scope->path);
	free(scope);
}

void scopes_free(struct scopes *scopes)
{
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
}
