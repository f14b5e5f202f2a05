/* Looks at the target, in one round trip, and applies scp's rules for where the sources go. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/files/async_stat.h"
#include "ccsync/files/copy/batch.h"
#include "ccsync/files/copy/state.h"

/* Past this many paths, a round trip to learn that none can exist is cheaper than asking. */
enum { BLIND_STATS_MAX = 2000 };

struct layout {
	struct copy_batch *batch;
	struct rooted at;        /* the target, in its parent */
	struct async_stat there; /* in the parent */
};

/* Makes the only source the target itself, instead of an entry in it. */
static void drop_first_name(struct copy_batch *batch)
{
	const size_t len = strlen(batch->items.items[0].to);

	for (size_t i = 0; i < batch->items.count; i++) {
		const char **to = &batch->items.items[i].to;

		*to += len + ((*to)[len] == '/');
	}
}

static void add_target_folder(struct copy_batch *batch)
{
	const uint16_t mode = batch->operands[0].remote == NULL
		? batch->items.items[0].source.mode | S_IRWXU
		: 0777;

	*ARRAY_PUSH(&batch->items) = (struct copy_item){.from = "",
		.to = "",
		.source = {.type = ENTRY_FOLDER, .mode = mode},
		.top = true,
		.implied = true};
}

/* If the first run made the target, scp's rule would have this one copy into it once more. */
static void recall_interrupted_run(struct copy_batch *batch)
{
	const struct copy_item *first = &batch->items.items[0];
	struct copy_route route = {
		batch->source, batch->several ? "" : first->from, &batch->request->target, ""};
	bool any = false;

	if (batch->several && copy_is_unfinished(&route))
		add_target_folder(batch);
	else if (first->source.type == ENTRY_FOLDER && copy_is_unfinished(&route))
		drop_first_name(batch);
	for (size_t i = 0; i < batch->items.count; i++) {
		struct copy_item *item = &batch->items.items[i];

		route.from = item->from;
		route.to = item->to;
		item->resumed = item->top && item->source.type == ENTRY_FOLDER &&
			copy_is_unfinished(&route);
		any |= item->resumed;
	}
	if (any)
		log_note("continuing an interrupted copy");
}

static const struct entry *look_up(const struct layout *survey, const char *to)
{
	char *path = path_join(survey->at.path, to);
	const struct entry *entry = listing_find(&survey->there.found, path);

	free(path);
	return entry;
}

static bool ask_items(struct layout *survey, bool tops_only, struct error *err)
{
	const struct location *target = &survey->batch->request->target;
	const struct copy_items *items = &survey->batch->items;

	listing_free(&survey->there.found);
	listing_add_path(&survey->there.found, "");
	listing_add_path(&survey->there.found, survey->at.path);
	for (size_t i = 0; i < items->count; i++) {
		if (tops_only && !items->items[i].top)
			continue;

		char *path = path_join(survey->at.path, items->items[i].to);
		const bool safe = path_is_safe(path) ||
			location_error(target, FAULT_TOO_LONG, "write below", err);

		listing_add_path(&survey->there.found, path);
		free(path);
		if (!safe)
			return false;
	}
	listing_sort(&survey->there.found);
	return async_stat_send(&survey->there, &(struct location){target->remote, survey->at.root},
		LINKS_FOLLOWED, err);
}

static bool any_top_is_folder(const struct layout *survey)
{
	const struct copy_items *items = &survey->batch->items;

	for (size_t i = 0; i < items->count; i++)
		if (items->items[i].top &&
			look_up(survey, items->items[i].to)->stamp.type == ENTRY_FOLDER)
			return true;
	return false;
}

static bool has_folder(const struct copy_items *items)
{
	for (size_t i = 0; i < items->count; i++)
		if (!items->items[i].implied && items->items[i].source.type == ENTRY_FOLDER)
			return true;
	return false;
}

static bool admit(const struct layout *survey, struct error *err)
{
	const struct copy_request *request = survey->batch->request;
	char *path = path_join(survey->at.root, survey->at.path);
	const bool ok = request->admit == NULL ||
		request->admit(
			request->admit_context, path, has_folder(&survey->batch->items), err);

	free(path);
	return ok;
}

static bool stat_target(struct layout *survey, struct error *err)
{
	const bool many = survey->batch->items.count > BLIND_STATS_MAX;
	const bool admitted = ask_items(survey, many, err) && admit(survey, err);

	if (!async_stat_wait(&survey->there, admitted, err))
		return false;
	return !many || !any_top_is_folder(survey) ||
		async_stat_wait(&survey->there, ask_items(survey, false, err), err);
}

static bool leads_to_private(const struct layout *survey, const struct entry *link)
{
	struct place place = {.path = link->path};
	struct error ignored;
	const bool harmless = tree_locate(survey->there.tree, &place, 1, &ignored) &&
		place.fault == FAULT_NONE && !path_is_private(place.resolved);

	free(place.resolved);
	return !harmless;
}

static void note_targets(const struct layout *survey)
{
	struct copy_batch *batch = survey->batch;

	for (size_t i = 0; i < batch->items.count; i++) {
		struct copy_item *item = &batch->items.items[i];
		const struct entry *entry = look_up(survey, item->to);

		if (entry == NULL)
			continue;
		item->target = entry->stamp;
		if (entry->stamp.type == ENTRY_UNKNOWN)
			item->target_fault = entry->fault;
		item->leads_to_private = batch->policy.download && entry->followed &&
			item->to[0] != '\0' && leads_to_private(survey, entry);
	}
}

/* scp makes a missing folder for the matches of a pattern, and for several uploads. */
static bool may_make_folder(const struct copy_batch *batch)
{
	return batch->request->source_count == 1 ||
		(batch->operands[0].remote == NULL && batch->request->target.remote != NULL);
}

/* Rearranges the items for a target that is not a folder, or says why they cannot go there. */
static enum fault shape_for(const struct layout *survey, const struct entry *target)
{
	struct copy_batch *batch = survey->batch;
	const char *typed = batch->request->target.path;
	const bool absent = target->stamp.type == ENTRY_ABSENT;
	const bool one_file = !batch->several && batch->items.items[0].source.type != ENTRY_FOLDER;

	if (target->stamp.type == ENTRY_UNKNOWN)
		return target->fault;
	if (survey->there.found.items[0].stamp.type != ENTRY_FOLDER)
		return FAULT_MISSING;
	if (!location_has_name(typed) || (one_file && location_wants_folder(typed)) ||
		(batch->several && !(absent && may_make_folder(batch))))
		return absent ? FAULT_MISSING : FAULT_NOT_FOLDER;
	if (!one_file && !absent)
		return FAULT_NOT_FOLDER;
	if (batch->several)
		add_target_folder(batch);
	else
		drop_first_name(batch);
	return FAULT_NONE;
}

/*
 * The root is the folder that is written into, since new files take the root's group. A target that
 * this copy makes lies in its parent, also when the copy is continued: the journal is the root's.
 */
static bool open_target(const struct layout *survey, struct error *err)
{
	struct copy_batch *batch = survey->batch;
	const struct copy_item *first = &batch->items.items[0];
	const bool in_parent =
		first->to[0] == '\0' && (first->target.type != ENTRY_FOLDER || first->resumed);
	char *root = path_join(survey->at.root, in_parent ? "" : survey->at.path);
	const bool ok = location_tree(
		&(struct location){batch->request->target.remote, root}, &batch->target, err);

	for (size_t i = 0; in_parent && i < batch->items.count; i++) {
		char *to = path_join(survey->at.path, batch->items.items[i].to);

		batch->items.items[i].to = arena_copy(&batch->strings, to, strlen(to));
		free(to);
	}
	if (ok)
		batch->target->follow_all = true;
	free(root);
	return ok;
}

bool copy_survey(struct copy_batch *batch, struct error *err)
{
	const struct location *target = &batch->request->target;
	struct layout survey = {.batch = batch, .at = rooted_at_parent(target->path)};

	recall_interrupted_run(batch);

	bool ok = stat_target(&survey, err);
	if (ok && look_up(&survey, "")->stamp.type != ENTRY_FOLDER) {
		const enum fault fault = shape_for(&survey, look_up(&survey, ""));

		ok = fault == FAULT_NONE || location_error(target, fault, "copy to", err);
	}
	if (ok) {
		note_targets(&survey);
		copy_items_sort(&batch->items);
		ok = open_target(&survey, err);
	}
	async_stat_free(&survey.there);
	rooted_free(&survey.at);
	return ok;
}
