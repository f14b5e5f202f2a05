/* Looks at the target, in one round trip, and applies scp's rules for where the sources go. */
#include "files/copy/target.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "files/async_stat.h"
#include "files/copy/state.h"

/* Past this many paths, a round trip to learn that none can exist is cheaper than asking. */
enum { STATS_AT_ONCE_MAX = 2000 };

struct placement {
	const struct copy_request *request;
	const struct tree *source;
	bool several;
	struct copy_items *items;
	struct location_parts at; /* the target, in its parent */
	struct async_stat there;  /* in the parent */
};

/* Makes the only source the target itself, instead of an entry in it. */
static void drop_first_name(const struct placement *p)
{
	const size_t len = strlen(p->items->items[0].to);

	for (size_t i = 0; i < p->items->count; i++) {
		const char **to = &p->items->items[i].to;

		*to += len + ((*to)[len] == '/');
	}
}

static void add_target_folder(const struct placement *p)
{
	const uint16_t mode =
		p->source->host == NULL ? p->items->items[0].source.mode | S_IRWXU : 0777;

	*ARRAY_PUSH(p->items) = (struct copy_item){.from = "",
		.to = "",
		.source = {.type = STAMP_FOLDER, .mode = mode},
		.top = true,
		.implied = true};
}

/* If the first run made the target, scp's rule would have this one copy into it once more. */
static void recall_interrupted_run(const struct placement *p)
{
	const struct copy_item *first = &p->items->items[0];
	struct copy_route route = {.source = p->source,
		.from = p->several ? "" : first->from,
		.target = &p->request->target,
		.to = ""};
	bool any = false;

	if (p->several && copy_is_unfinished(&route))
		add_target_folder(p);
	else if (first->source.type == STAMP_FOLDER && copy_is_unfinished(&route))
		drop_first_name(p);
	for (size_t i = 0; i < p->items->count; i++) {
		struct copy_item *item = &p->items->items[i];

		route.from = item->from;
		route.to = item->to;
		item->resumed = item->top && item->source.type == STAMP_FOLDER &&
			copy_is_unfinished(&route);
		any |= item->resumed;
	}
	if (any)
		log_note("continuing an interrupted copy");
}

static const struct listing_entry *look_up(const struct placement *p, const char *to)
{
	char *path = path_join(p->at.path, to);
	const struct listing_entry *entry = listing_find(&p->there.found, path);

	free(path);
	return entry;
}

static bool send_stat(struct placement *p, bool tops_only, struct error *err)
{
	const struct location *target = &p->request->target;
	const struct copy_items *items = p->items;

	listing_free(&p->there.found);
	listing_add_path(&p->there.found, "");
	listing_add_path(&p->there.found, p->at.path);
	for (size_t i = 0; i < items->count; i++) {
		if (tops_only && !items->items[i].top)
			continue;

		char *path = path_join(p->at.path, items->items[i].to);
		const bool safe = path_is_safe(path) ||
			location_error(target, FAULT_TOO_LONG, "write below", err);

		listing_add_path(&p->there.found, path);
		free(path);
		if (!safe)
			return false;
	}
	listing_sort(&p->there.found);
	return async_stat_send(&p->there, &(struct location){target->remote, p->at.root},
		LOCATION_LINKS_FOLLOWED, err);
}

static bool any_top_is_folder(const struct placement *p)
{
	const struct copy_items *items = p->items;

	for (size_t i = 0; i < items->count; i++)
		if (items->items[i].top &&
			look_up(p, items->items[i].to)->stamp.type == STAMP_FOLDER)
			return true;
	return false;
}

static bool has_folder(const struct copy_items *items)
{
	for (size_t i = 0; i < items->count; i++)
		if (!items->items[i].implied && items->items[i].source.type == STAMP_FOLDER)
			return true;
	return false;
}

static bool check_target(const struct placement *p, struct error *err)
{
	const struct location_check *check = &p->request->check;
	char *path = path_join(p->at.root, p->at.path);
	const bool ok = check->target == NULL ||
		check->target(check->context, path, has_folder(p->items), err);

	free(path);
	return ok;
}

static bool stat_target(struct placement *p, struct error *err)
{
	const bool many = p->items->count > STATS_AT_ONCE_MAX;
	const bool allowed = send_stat(p, many, err) && check_target(p, err);

	if (!async_stat_wait(&p->there, allowed, err))
		return false;
	return !many || !any_top_is_folder(p) ||
		async_stat_wait(&p->there, send_stat(p, false, err), err);
}

static bool leads_to_private(const struct placement *p, const struct listing_entry *link)
{
	struct tree_place place = {.path = link->path};
	struct error ignored;
	const bool harmless = tree_locate(p->there.tree, &place, 1, &ignored) &&
		place.fault == FAULT_NONE && !path_is_private(place.resolved);

	free(place.resolved);
	return !harmless;
}

static void note_targets(const struct placement *p)
{
	const bool download = p->source->host != NULL && p->request->target.remote == NULL;

	for (size_t i = 0; i < p->items->count; i++) {
		struct copy_item *item = &p->items->items[i];
		const struct listing_entry *entry = look_up(p, item->to);

		if (entry == NULL)
			continue;
		item->target = entry->stamp;
		if (entry->stamp.type == STAMP_UNKNOWN)
			item->target_fault = entry->fault;
		item->leads_to_private = download && entry->followed && item->to[0] != '\0' &&
			leads_to_private(p, entry);
	}
}

/* scp makes a missing folder for the matches of a pattern, and for several uploads. */
static bool may_make_folder(const struct placement *p)
{
	return p->request->source_count == 1 ||
		(p->source->host == NULL && p->request->target.remote != NULL);
}

/* Rearranges the items for a target that is not a folder, or says why they cannot go there. */
static enum fault fit_to_non_folder(const struct placement *p, const struct listing_entry *target)
{
	const char *typed = p->request->target.path;
	const bool absent = target->stamp.type == STAMP_ABSENT;
	const bool one_file = !p->several && p->items->items[0].source.type != STAMP_FOLDER;

	if (target->stamp.type == STAMP_UNKNOWN)
		return target->fault;
	if (p->there.found.items[0].stamp.type != STAMP_FOLDER)
		return FAULT_MISSING;
	if (!location_has_name(typed) || (one_file && location_wants_folder(typed)) ||
		(p->several && !(absent && may_make_folder(p))))
		return absent ? FAULT_MISSING : FAULT_NOT_FOLDER;
	if (!one_file && !absent)
		return FAULT_NOT_FOLDER;
	if (p->several)
		add_target_folder(p);
	else
		drop_first_name(p);
	return FAULT_NONE;
}

/*
 * The root is the folder that is written into, since new files take the root's group, or else the
 * project whose trash is used. A target that
 * this copy makes lies in its parent, also when the copy is continued: the journal is the root's.
 */
static bool open_tree(const struct placement *p, struct tree **tree, struct error *err)
{
	const struct copy_item *first = &p->items->items[0];
	const bool in_parent =
		first->to[0] == '\0' && (first->target.type != STAMP_FOLDER || first->resumed);
	char *root = path_join(p->at.root, in_parent ? "" : p->at.path);
	const char *project = p->request->project;
	const char *inside = project != NULL ? path_below(root, project) : NULL;
	char *above = path_join(inside != NULL ? inside : "", in_parent ? p->at.path : "");
	const bool ok = location_tree(
		&(struct location){p->request->target.remote, inside != NULL ? project : root},
		tree, err);

	for (size_t i = 0; above[0] != '\0' && i < p->items->count; i++) {
		char *to = path_join(above, p->items->items[i].to);

		p->items->items[i].to = arena_copy(&p->items->strings, to, strlen(to));
		free(to);
	}
	if (ok)
		(*tree)->follow_all = true;
	free(above);
	free(root);
	return ok;
}

bool copy_target_open(struct tree **tree, const struct copy_request *request,
	const struct tree *source, bool several, struct copy_items *items, struct error *err)
{
	const struct location *target = &request->target;
	struct placement p = {.request = request,
		.source = source,
		.several = several,
		.items = items,
		.at = location_split_at_parent(target->path)};

	recall_interrupted_run(&p);

	bool ok = stat_target(&p, err);
	if (ok && look_up(&p, "")->stamp.type != STAMP_FOLDER) {
		const enum fault fault = fit_to_non_folder(&p, look_up(&p, ""));

		ok = fault == FAULT_NONE || location_error(target, fault, "copy to", err);
		if (fault == FAULT_MISSING)
			(void)location_hint_mkdir(several || location_wants_folder(target->path)
					? target
					: &(struct location){target->remote, p.at.root},
				err);
	}
	if (ok) {
		note_targets(&p);
		copy_items_sort(items);
		ok = open_tree(&p, tree, err);
	}
	async_stat_free(&p.there);
	location_parts_free(&p.at);
	return ok;
}
