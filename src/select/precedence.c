/* In order: what is never sent, .ccsyncignore, what git tracks, the defaults, git's rules. */
#include "ccsync/select/precedence.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

static const struct scope_decision shown = {SIGHT_SHOWN};

static struct scope_decision never_sent(const struct scope *scope, const char *path, bool is_folder)
{
	const char *name = path_name(path);

	if (path_is_private(name))
		return (struct scope_decision){SIGHT_NEVER, NULL, "private to this machine", true};
	if (tree_is_temporary_name(name))
		return (struct scope_decision){SIGHT_NEVER, NULL, "unfinished transfer", true};
	if (strcmp(path, "slurm-logs") == 0)
		return (struct scope_decision){SIGHT_NEVER, NULL, "fetched logs", true};
	if (is_folder && scope->holds_renv && strcmp(name, "library") == 0)
		return (struct scope_decision){SIGHT_NEVER, NULL, "renv library", false};
	return shown;
}

const struct rule *verdict_own_rule(
	const struct scope *scope, const char *path, bool is_folder, const struct rule_list *lifted)
{
	const struct rule *rule = NULL;

	for (; rule == NULL && scope != NULL; scope = scope->parent)
		if (scope->ccsyncignore.count > 0)
			rule = rules_match(&scope->ccsyncignore, path_below(path, scope->path),
				is_folder, lifted);
	return rule;
}

static bool ccsync_opens_below(const struct scope *scope, const char *folder)
{
	for (; scope != NULL; scope = scope->parent)
		if (rules_open_below(&scope->ccsyncignore, path_below(folder, scope->path)))
			return true;
	return false;
}

const struct rule *verdict_outer_rule(const struct scopes *scopes,
	const struct repository *repository, size_t count, const char *path, bool is_folder,
	const struct rule_list *lifted)
{
	const struct rule *rule = NULL;
	const char *rest = path;

	for (size_t i = 0; i < count; i++, rest = strchr(rest, '/') + 1) {
		const struct rule *deeper =
			rules_match(&scopes->outer.items[i], rest, is_folder, lifted);

		rule = deeper != NULL ? deeper : rule;
	}
	if (rule == NULL)
		rule = rules_match(&repository->local, path, is_folder, lifted);
	return rule != NULL ? rule : rules_match(&repository->global, path, is_folder, lifted);
}

static const struct rule *git_rule(const struct scopes *scopes, const struct scope *scope,
	const char *path, bool is_folder, const struct rule_list *lifted)
{
	const struct rule *rule = NULL;

	for (const struct scope *at = scope; rule == NULL && at != scope->top->parent;
		at = at->parent)
		if (at->gitignore.count > 0)
			rule = rules_match(
				&at->gitignore, path_below(path, at->path), is_folder, lifted);
	if (rule != NULL)
		return rule;
	if (scope->top->parent != NULL || scopes->outer.count == 0)
		return verdict_outer_rule(scopes, scope->repository, 0, scope_git_path(scope, path),
			is_folder, lifted);

	char *whole = path_join(scopes->outer_path, path);
	rule = verdict_outer_rule(
		scopes, scope->repository, scopes->outer.count, whole, is_folder, lifted);
	free(whole);
	return rule;
}

/* By the rules that yield to what git tracks. */
static struct scope_decision if_untracked(const struct scopes *scopes, const struct scope *scope,
	const char *path, bool is_folder, const struct rule_list *lifted)
{
	const struct rule *rule = rules_match(&scopes->litter, path, is_folder, lifted);

	if (scope->verdict.sight != SIGHT_SHOWN)
		return scope->verdict;
	if (rule != NULL)
		return (struct scope_decision){SIGHT_HIDDEN, rule, rule->source, true};
	rule = rules_match(&scopes->root_environment, path, is_folder, lifted);
	if (rule == NULL)
		rule = git_rule(scopes, scope, path, is_folder, lifted);
	if (rule == NULL || rule->negated)
		return shown;
	return (struct scope_decision){SIGHT_HIDDEN, rule, rule->source, false};
}

/* A tracked folder is a submodule, unless it has replaced a tracked file. */
static bool is_tracked(
	const struct scopes *scopes, const struct scope *scope, const char *path, bool is_folder)
{
	const bool tracked = repository_tracks(scope->repository, scope_git_path(scope, path));

	if (!tracked || !is_folder)
		return tracked;

	char *folder = path_join(scopes->root, path);
	const bool submodule = repository_is_at(folder);
	free(folder);
	return submodule;
}

static enum sight sight_of_hidden_folder(const struct scope *scope, const char *path)
{
	if (scope->verdict.sight != SIGHT_TRACKED && ccsync_opens_below(scope, path))
		return SIGHT_SEARCHED;
	if (repository_tracked_below(scope->repository, scope_git_path(scope, path)).count > 0)
		return SIGHT_TRACKED;
	return SIGHT_HIDDEN;
}

struct scope_decision verdict_on(const struct scopes *scopes, const struct scope *scope,
	const char *path, bool is_folder, const struct rule_list *lifted)
{
	struct scope_decision verdict = never_sent(scope, path, is_folder);

	if (verdict.sight == SIGHT_NEVER)
		return verdict;

	const struct rule *last_word = verdict_own_rule(scope, path, is_folder, lifted);
	if (last_word != NULL && !last_word->negated)
		return (struct scope_decision){SIGHT_HIDDEN, last_word, last_word->source, false};
	/* Nobody reads the names in a SIGHT_TRACKED folder, so no rule can let them in. */
	if (last_word != NULL && scope->verdict.sight != SIGHT_TRACKED)
		return shown;
	verdict = if_untracked(scopes, scope, path, is_folder, lifted);
	if (verdict.sight == SIGHT_SHOWN || is_tracked(scopes, scope, path, is_folder))
		return shown;
	verdict.sight = is_folder ? sight_of_hidden_folder(scope, path) : SIGHT_HIDDEN;
	return verdict;
}

struct scope_decision verdict_on_named(const struct scopes *scopes, const struct scope *scope,
	const char *path, bool is_folder, struct rule_list *lifted)
{
	for (;;) {
		const struct scope_decision verdict =
			verdict_on(scopes, scope, path, is_folder, lifted);

		if (verdict.rule == NULL)
			return verdict;
		*ARRAY_PUSH(lifted) = verdict.rule;
	}
}
