/* The course of a copy: expand the operands; then for each source tree list, compare, plan, apply.
 */
#include "ccsync/files/copy.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/sync/trash.h"
#include "ccsync/transfer/space_needed.h"
#include "ccsync/tree/glob.h"
#include "files/copy/clashes.h"
#include "files/copy/compare.h"
#include "files/copy/sources.h"
#include "files/copy/state.h"
#include "files/copy/target.h"
#include "files/copy/to_stream.h"

struct operand_list {
	struct copy_operand *items;
	size_t count, capacity;
};

/* The length of the folder from which the filter sees the source, within its tree. */
static size_t base_len(const char *typed, bool glob)
{
	struct location_parts at = location_split_at_top(typed);

	if (glob)
		at.path[tree_glob_plain_len(at.path)] = '\0';

	const size_t len =
		glob || location_has_name(typed) ? path_parent_len(at.path) : strlen(at.path);
	location_parts_free(&at);
	return len;
}

static bool add_operands(const struct copy_request *request, const struct location *source,
	struct operand_list *operands, struct error *err)
{
	const bool glob = request->globs && source->remote != NULL && tree_is_glob(source->path);
	struct listing found = {0};
	const bool ok = !glob ||
		wildcards_match_filtered(
			source, LOCATION_LINKS_FOLLOWED, request->filter, &found, err);

	if (found.count == 0)
		(void)listing_add_path(&found, source->path);
	for (size_t i = 0; i < found.count; i++) {
		const char *path = found.items[i].path;

		*ARRAY_PUSH(operands) = (struct copy_operand){
			.remote = source->remote,
			.at = location_split_at_top(path),
			.base_len = base_len(source->path, glob),
			.named = location_has_name(path),
			.wants_folder = location_wants_folder(path),
			.unmatched = glob && tree_glob_has_wildcard(source->path) &&
				found.items[i].stamp.type == STAMP_ABSENT,
		};
	}
	listing_free(&found);
	return ok;
}

/* If nothing else is to be copied they stay, and are then found to be missing. */
static void drop_unmatched(struct operand_list *operands)
{
	size_t kept = 0;
	bool any = false;

	for (size_t i = 0; i < operands->count; i++)
		any = any || !operands->items[i].unmatched;
	for (size_t i = 0; i < operands->count; i++) {
		struct copy_operand *operand = &operands->items[i];

		if (any && operand->unmatched) {
			char *path = path_join(operand->at.root, operand->at.path);

			log_note("nothing on %s matches %s", remote_label(operand->remote), path);
			location_parts_free(&operand->at);
			free(path);
		} else {
			operands->items[kept++] = *operand;
		}
	}
	operands->count = kept;
}

/* Operands that share a tree, and are copied together. */
struct batch {
	const struct copy_request *request;
	const struct copy_operand *operands;
	size_t operand_count;
	bool several; /* the whole copy has more than one operand */
	struct copy_report *report;
	/* The report's counts before this batch: each try finds its problems afresh. */
	size_t earlier_problems;
	uint64_t earlier_failures;
};

static void mark_new_folders(
	const struct copy_sources *sources, const struct location *root, bool unfinished)
{
	for (size_t i = 0; i < sources->items.count; i++) {
		const struct copy_item *item = &sources->items.items[i];
		const struct copy_route route = {.source = sources->tree,
			.from = item->from,
			.target = root,
			.to = item->to};

		if (item->top && item->source.type == STAMP_FOLDER &&
			(item->resumed || item->verdict == COPY_WRITE))
			copy_mark_unfinished(&route, unfinished);
	}
}

static bool was_cut_short(const struct changes *changes)
{
	for (size_t i = 0; i < changes->count; i++)
		if (changes->items[i].fault == FAULT_SKIPPED ||
			fault_is_full(changes->items[i].fault))
			return true;
	return false;
}

/* What an interrupted copy has sent would count twice, so its continuation is not checked. */
static bool check_room(const struct location_check *check, const struct location *root,
	const struct changes *changes, struct error *err)
{
	const struct space_needed needed = space_needed_of(changes, NULL);

	return check->room == NULL || copy_has_leftovers(root->remote, root->path) ||
		check->room(check->context, root->path, needed.bytes, needed.files, err);
}

/* The source's root as an absolute path, if the target can copy from there; or else NULL. */
static char *find_source_folder(
	const struct batch *batch, const struct tree *source, const struct tree *target)
{
	const struct copy_request *request = batch->request;
	const bool can_copy = target->copies_in_place || (target->splices && !request->read_back);

	if (request->same_account == NULL || request->same_account != batch->operands[0].remote ||
		!can_copy)
		return NULL;
	return path_from(request->home, source->root);
}

static void keep_on_host(
	struct changes *changes, const struct copy_policy *policy, struct arena *strings)
{
	for (size_t i = 0; i < changes->count; i++) {
		struct change *change = &changes->items[i];

		if (change->kind != CHANGE_FILE ||
			!copy_stays_on_host(&change->from_expect, policy))
			continue;

		char *from = path_join(policy->source_folder, change->from);
		change->kind = CHANGE_COPY;
		change->from = arena_copy(strings, from, strlen(from));
		free(from);
	}
}

static void remember_sent(struct known_hashes *known, const struct transfer *transfer)
{
	for (size_t i = 0; i < transfer->changes->count; i++) {
		const struct change *sent = &transfer->changes->items[i];

		if (sent->kind != CHANGE_FILE || sent->fault != FAULT_NONE)
			continue;
		known_hashes_add(
			known, transfer->source, sent->from, &sent->from_expect, sent->hash);
		known_hashes_add(known, transfer->target, sent->path, &sent->result, sent->hash);
	}
}

static bool plan_and_apply(const struct batch *batch, struct copy_sources *sources,
	struct tree *target, struct meter meter, struct error *err)
{
	const struct copy_request *request = batch->request;
	const struct location root = {request->target.remote, target->root};
	char *source_folder = find_source_folder(batch, sources->tree, target);
	const struct copy_policy policy = {
		.preserve = request->preserve,
		.download = batch->operands[0].remote != NULL && root.remote == NULL,
		.hash_in_place = sources->tree->hashes_in_place && target->hashes_in_place,
		.read_all = request->read_back,
		.source_folder = source_folder,
	};
	struct known_hashes known =
		known_hashes_load(copy_hashes_path(&(struct copy_route){.source = sources->tree,
			.from = batch->operands[0].at.path,
			.target = &request->target,
			.to = ""}));
	struct changes changes = {0};
	struct transfer transfer = {.source = sources->tree,
		.target = target,
		.changes = &changes,
		.meter = meter,
		.read_back = request->read_back,
		.durable = policy.download,
		.resend = true,
		.source_folder = source_folder};
	bool ok = copy_compare(sources->tree, target, &sources->items, &policy, &known, meter, err);

	if (ok)
		copy_plan(&sources->items, &policy, &changes);

	const bool keeps = request->project != NULL && strcmp(target->root, request->project) == 0;
	char *trash = keeps ? trash_new_batch() : NULL;
	transfer.trash = trash;
	for (size_t i = 0; keeps && i < changes.count; i++)
		changes.items[i].trash = changes.items[i].kind == CHANGE_FILE;
	keep_on_host(&changes, &policy, &sources->items.strings);
	ok = ok && check_room(&request->check, &root, &changes, err);
	if (ok) {
		mark_new_folders(sources, &root, true);
		ok = copy_transfer(&transfer, root.remote, err);
	}
	if (ok) {
		if (!was_cut_short(&changes))
			mark_new_folders(sources, &root, false);
		copy_report_plan(batch->report, sources->tree, target, &sources->items);
		copy_report_transfer(batch->report, &transfer);
		remember_sent(&known, &transfer);
		known_hashes_save(&known);
	}
	known_hashes_free(&known);
	free(source_folder);
	free(changes.items);
	free(trash);
	return ok;
}

static bool copy_listed(const struct batch *batch, struct copy_sources *sources, struct error *err)
{
	const struct copy_request *request = batch->request;
	const struct copy_item *first = &sources->items.items[0];
	struct meter_limit limit = {
		.source = sources->tree, .rate = request->rate, .next = request->meter};
	struct tree *target = NULL;

	if (request->target.remote == NULL && !batch->several && first->source.type == STAMP_FILE &&
		copy_to_stream_applies(request->target.path))
		return copy_to_stream(sources->tree, first, request->target.path,
			meter_limited(&limit), batch->report, err);
	if (!copy_target_open(
		    &target, request, sources->tree, batch->several, &sources->items, err))
		return false;
	limit.target = target;

	const bool ok = plan_and_apply(batch, sources, target, meter_limited(&limit), err);
	tree_free(target);
	return ok;
}

static bool try_batch(struct remote *remote, void *context, struct error *err)
{
	const struct batch *batch = context;
	struct copy_sources sources = {0};

	(void)remote;
	batch->report->problems.count = batch->earlier_problems;
	batch->report->failed = batch->earlier_failures;

	const bool ok = copy_sources_list(&sources, batch->operands, batch->operand_count,
				batch->request, batch->report, err) &&
		(sources.items.count == 0 || copy_listed(batch, &sources, err));
	copy_sources_free(&sources);
	return ok;
}

/* The batch is tried again if the link to either host drops. */
static bool persist_with_source(struct remote *target, void *context, struct error *err)
{
	struct batch *batch = context;
	struct remote *source = batch->operands[0].remote;

	return source != NULL ? remote_retry(source, try_batch, batch, err)
			      : try_batch(target, batch, err);
}

bool copy_run(const struct copy_request *request, struct copy_report *report, struct error *err)
{
	struct operand_list operands = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < request->source_count; i++)
		ok = add_operands(request, &request->sources[i], &operands, err);

	const bool several = operands.count > 1;
	drop_unmatched(&operands);
	ok = ok && copy_clashes_check(request, operands.items, operands.count, err);
	for (size_t at = 0; ok && at < operands.count && report->full == FAULT_NONE;) {
		struct batch batch = {
			.request = request,
			.operands = &operands.items[at],
			.operand_count =
				copy_sources_batch(&operands.items[at], operands.count - at),
			.several = several,
			.report = report,
			.earlier_problems = report->problems.count,
			.earlier_failures = report->failed,
		};

		at += batch.operand_count;
		ok = request->target.remote != NULL
			? remote_retry(request->target.remote, persist_with_source, &batch, err)
			: persist_with_source(NULL, &batch, err);
	}
	for (size_t i = 0; i < operands.count; i++)
		location_parts_free(&operands.items[i].at);
	free(operands.items);
	return ok;
}
