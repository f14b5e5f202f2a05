/* Which rule wins. */
#pragma once

#include "ccsync/select/scope.h"

/* On a path directly in the folder of `scope`, with the `lifted` rules taken as absent. */
struct scope_decision verdict_on(const struct scopes *scopes, const struct scope *scope,
	const char *path, bool is_folder, const struct rule_list *lifted);

/* The same for a path that the user named: adds each rule that hides it to `lifted`. */
struct scope_decision verdict_on_named(const struct scopes *scopes, const struct scope *scope,
	const char *path, bool is_folder, struct rule_list *lifted);

/*
 * The deciding rule from outside the project, for a path relative to the top of the repository:
 * from the first `count` outer .gitignore files, else from the repository's own files; or NULL.
 */
const struct rule *verdict_outer_rule(const struct scopes *scopes,
	const struct repository *repository, size_t count, const char *path, bool is_folder,
	const struct rule_list *lifted);

/* The deciding rule for a path below `scope` among the .ccsyncignore files alone, or NULL. */
const struct rule *verdict_own_rule(const struct scope *scope, const char *path, bool is_folder,
	const struct rule_list *lifted);
