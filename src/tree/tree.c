/* The tree interface, and the names that every tree shares. */
#include "ccsync/tree/tree.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/platform.h"
#include "tree/policy.h"

#define TEMPORARY_PREFIX ".ccsync-"
#define TEMPORARY_SUFFIX ".part"

void tree_init(struct tree *tree, const struct tree_ops *ops, const char *host, const char *root)
{
	*tree = (struct tree){
		.ops = ops, .root = xstrdup(root), .host = host != NULL ? xstrdup(host) : NULL};
}

void tree_set_in_place(struct tree *tree)
{
	tree->hashes_in_place = tree->makes_deltas = tree->copies_in_place = true;
}

void tree_free(struct tree *tree)
{
	if (tree == NULL)
		return;
	free(tree->root);
	free(tree->host);
	strlist_free(&tree->follow);
	tree->ops->free(tree);
}

bool tree_follows(const struct tree *tree, const char *path)
{
	return path[0] == '\0' || tree->follow_all || strlist_has(&tree->follow, path);
}

enum side tree_side(const struct tree *tree)
{
	return tree->host != NULL ? SIDE_REMOTE : SIDE_LOCAL;
}

char *tree_display(const struct tree *tree, const char *path)
{
	char *whole = path_join(tree->root, path);

	if (tree->host == NULL)
		return whole;

	char *shown = xasprintf("%s:%s", tree->host, whole);
	free(whole);
	return shown;
}

bool tree_error(const struct tree *tree, enum fault fault, const char *verb, const char *path,
	struct error *err)
{
	char *shown = tree_display(tree, path);

	(void)fault_error(err, fault, verb, shown);
	err->side = tree_side(tree);
	free(shown);
	return false;
}

bool tree_accept_op(const struct tree_apply *apply, struct op_order *order, const struct op *op,
	struct error *err)
{
	if (op_in_order(order, op, apply->count) &&
		(op->kind != OP_BEGIN || apply->changes[op->index].kind == CHANGE_FILE))
		return true;
	return error_set(
		err, ERROR_FAILED, "run the command again", "content arrived out of order");
}

bool tree_lease_error(const struct tree *tree, struct error *err)
{
	char *shown = tree_display(tree, "");

	(void)error_set(
		err, ERROR_CONFLICT, NULL, "another copy of the project is pushing to %s", shown);
	err->side = tree_side(tree);
	free(shown);
	return error_hint(err, "try again when it has finished, or in %d s if it was interrupted",
		POLICY_LEASE_EXPIRY_SECONDS);
}

bool tree_stat_send(struct tree *tree, struct listing *listing, struct error *err)
{
	return listing->count == 0 || tree->ops->stat_send == NULL ||
		tree->ops->stat_send(tree, listing, err);
}

bool tree_stat_wait(struct tree *tree, struct listing *listing, struct error *err)
{
	return listing->count == 0 || tree->ops->stat_wait(tree, listing, err);
}

bool tree_stat(struct tree *tree, struct listing *listing, struct error *err)
{
	return tree_stat_send(tree, listing, err) && tree_stat_wait(tree, listing, err);
}

bool tree_remember(struct tree *tree, const struct listing *before, const struct listing *after,
	struct error *err)
{
	return tree->ops->remember == NULL || tree->ops->remember(tree, before, after, err);
}

uint32_t tree_name_digest(const char *name)
{
	return (uint32_t)hash_of(name, strlen(name)).low;
}

bool tree_scan(struct tree *tree, const struct tree_scan *scan, tree_scan_visitor *visit,
	void *context, struct error *err)
{
	return scan->folder_count == 0 || tree->ops->scan(tree, scan, visit, context, err);
}

bool tree_describe(
	struct tree *tree, struct tree_description *items, size_t count, struct error *err)
{
	return count == 0 || tree->ops->describe(tree, items, count, err);
}

bool tree_produce(struct tree *tree, const struct tree_fetch *fetches, size_t count,
	const struct tree_sink *sink, struct error *err)
{
	return count == 0 || tree->ops->produce(tree, fetches, count, sink, err);
}

static bool restricts_folder(const struct change *change)
{
	return change->kind == CHANGE_ATTRS && change_sets_mode(change) &&
		change->expect.type == STAMP_FOLDER &&
		(change->expect.mode & ~policy_existing_mode(change, &change->expect, 0) & 077) !=
		0;
}

/* Modes are set last, but a folder that turns private must do so before anything is put in it. */
static bool restrict_folders_first(
	struct tree *tree, const struct tree_apply *apply, struct error *err)
{
	struct changes restricting = {0};
	bool fills = false;

	for (size_t i = 0; i < apply->count; i++) {
		const struct change *change = &apply->changes[i];

		fills = fills || (change->kind >= CHANGE_COPY && change->kind <= CHANGE_FILE);
		if (fills && restricts_folder(change)) {
			*ARRAY_PUSH(&restricting) = *change;
			restricting.items[restricting.count - 1].mode |= S_IRWXU;
		}
	}

	const struct tree_apply first = {.changes = restricting.items,
		.count = restricting.count,
		.run = apply->run,
		.lease = apply->lease};
	const bool ok = restricting.count == 0 || tree->ops->apply(tree, &first, err);
	free(restricting.items);
	return ok;
}

static bool depends_on_umask(const struct change *change)
{
	const bool makes = change->kind == CHANGE_MKDIR ||
		((change->kind == CHANGE_FILE || change->kind == CHANGE_COPY) &&
			change->expect.type != STAMP_FILE);
	const bool has_mode = makes || change->kind == CHANGE_FILE || change->kind == CHANGE_COPY ||
		change->kind == CHANGE_MOVE || change->kind == CHANGE_ATTRS;

	return has_mode && change->mode_rule != CHANGE_MODE_EXACT &&
		(makes || change_sets_mode(change));
}

/* Finding the umask may take time, so a batch that needs none does not ask. */
static bool apply_masked(struct tree *tree, const struct tree_apply *apply, struct error *err)
{
	uint16_t *modes = xcalloc(apply->count, sizeof(*modes));
	bool needed = false;
	mode_t mask = 0;

	for (size_t i = 0; i < apply->count; i++) {
		modes[i] = apply->changes[i].mode;
		needed = needed || depends_on_umask(&apply->changes[i]);
	}

	bool ok = !needed || tree->find_umask == NULL ||
		tree->find_umask(tree->umask_context, &mask, err);
	for (size_t i = 0; i < apply->count; i++)
		if (apply->changes[i].mode_rule != CHANGE_MODE_EXACT)
			apply->changes[i].mode &= (uint16_t)~mask;
	ok = ok && restrict_folders_first(tree, apply, err) && tree->ops->apply(tree, apply, err);
	for (size_t i = 0; i < apply->count; i++)
		apply->changes[i].mode = modes[i];
	free(modes);
	return ok;
}

bool tree_apply(struct tree *tree, const struct tree_apply *apply, struct error *err)
{
	for (size_t i = 0; i < apply->count; i++)
		apply->changes[i].fault = FAULT_SKIPPED;
	return (apply->count == 0 && apply->lease == NULL) || apply_masked(tree, apply, err);
}

bool tree_locate(struct tree *tree, struct tree_place *places, size_t count, struct error *err)
{
	return count == 0 || tree->ops->locate(tree, places, count, err);
}

struct tree_run_id tree_new_run(void)
{
	struct tree_run_id run;
	uint32_t number = 0;

	platform_random(&number, sizeof(number));
	(void)snprintf(run.text, sizeof(run.text), "%08" PRIx32, number);
	return run;
}

char *tree_temporary_name(const char *path, const char *run)
{
	const char *name = path_name(path);

	return xasprintf("%.*s" TEMPORARY_PREFIX "%s-%016" PRIx64 TEMPORARY_SUFFIX,
		(int)(name - path), path, run, hash_of(name, strlen(name)).low);
}

bool tree_is_temporary_name(const char *name)
{
	return text_starts_with(name, TEMPORARY_PREFIX) && text_ends_with(name, TEMPORARY_SUFFIX);
}
