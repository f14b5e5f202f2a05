/* Finds all that a batch has to copy. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/files/async_stat.h"
#include "ccsync/files/copy/batch.h"
#include "ccsync/tree/query.h"

static enum fault operand_fault(const struct copy_operand *operand, const struct entry *entry)
{
	const enum entry_type type = entry->stamp.type;

	if (entry->fault != FAULT_NONE)
		return entry->fault;
	if (type == ENTRY_ABSENT || type == ENTRY_LINK)
		return FAULT_MISSING;
	return operand->wants_folder && type != ENTRY_FOLDER ? FAULT_NOT_FOLDER : FAULT_NONE;
}

static bool admit_operand(const struct copy_batch *batch, const struct copy_operand *operand,
	const struct entry *entry, struct error *err)
{
	const enum fault fault = operand_fault(operand, entry);

	if (fault != FAULT_NONE)
		return tree_error(batch->source, fault, "copy", entry->path, err);
	if (entry->stamp.type != ENTRY_FOLDER || batch->request->recursive)
		return true;

	char *shown = tree_display(batch->source, entry->path);
	(void)error_set(err, ERROR_FAILED, "add -r to copy folders",
		"cannot copy %s: it is a folder", shown[0] != '\0' ? shown : ".");
	free(shown);
	return false;
}

static void add_items(struct copy_batch *batch, size_t order, const struct entry *top)
{
	const struct copy_operand *operand = &batch->operands[order];
	const char *folder = operand->named ? path_name(top->path) : "";
	const struct entry *end = batch->found.items + batch->found.count;

	for (const struct entry *entry = top; entry < end; entry++) {
		const char *below = path_below(entry->path, top->path);

		if (below == NULL)
			break;
		if (entry != top && tree_is_temporary_name(path_name(below)))
			continue;

		char *to = path_join(folder, below);
		*ARRAY_PUSH(&batch->items) = (struct copy_item){
			.from = entry->path,
			.to = arena_copy(&batch->strings, to, strlen(to)),
			.source = entry->stamp,
			.atime = entry->atime,
			.fault = entry->fault,
			.order = order,
			.top = entry == top,
		};
		free(to);
	}
}

/* A recursive copy scans every operand at once, on the chance that it is a folder. */
static bool look(struct copy_batch *batch, struct async_stat *tops, struct error *err)
{
	const struct location root = {batch->operands[0].remote, batch->operands[0].at.root};
	const char **paths = xcalloc(batch->operand_count, sizeof(*paths));
	const struct scan scan = {paths, batch->request->recursive ? batch->operand_count : 0};
	bool ok = location_tree(&root, &batch->source, err);

	if (ok)
		batch->source->follow_all = true;
	for (size_t i = 0; ok && i < batch->operand_count; i++) {
		paths[i] = batch->operands[i].at.path;
		listing_add_path(&tops->found, paths[i]);
		ok = path_is_safe(paths[i]) ||
			tree_error(batch->source, FAULT_TOO_LONG, "copy", paths[i], err);
	}
	ok = ok && async_stat_send(tops, &root, LINKS_FOLLOWED, err) &&
		tree_list(batch->source, &scan, &batch->found, err);
	free(paths);
	return async_stat_wait(tops, ok, err);
}

/* That a file could not be scanned is no fault of the file. */
static void forget_scans_of_files(struct listing *found)
{
	size_t kept = 0;

	for (size_t i = 0; i < found->count; i++)
		if (found->items[i].fault != FAULT_NOT_FOLDER)
			found->items[kept++] = found->items[i];
	found->count = kept;
}

bool copy_gather(struct copy_batch *batch, struct error *err)
{
	struct async_stat glance = {0};
	const struct listing *tops = &glance.found;
	const bool ok = look(batch, &glance, err);

	forget_scans_of_files(&batch->found);
	for (size_t i = 0; ok && i < tops->count; i++) {
		struct entry *top = &tops->items[i];
		struct error problem;

		if (admit_operand(batch, &batch->operands[i], top, &problem)) {
			listing_add(&batch->found, top);
			continue;
		}
		copy_report_add(batch->report, &problem);
		batch->report->failed++;
		top->stamp.type = ENTRY_ABSENT;
	}
	listing_sort(&batch->found);
	for (size_t i = 0; ok && i < tops->count; i++)
		if (tops->items[i].stamp.type != ENTRY_ABSENT)
			add_items(batch, i, listing_find(&batch->found, tops->items[i].path));
	async_stat_free(&glance);
	return ok;
}
