/* Examines and scans the operands of a copy, in one round trip. */
#include "files/copy/sources.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/missing.h"
#include "ccsync/tree/query.h"
#include "files/async_stat.h"

static enum fault operand_fault(
	const struct copy_operand *operand, const struct listing_entry *entry)
{
	const enum stamp_type type = entry->stamp.type;

	if (entry->fault != FAULT_NONE)
		return entry->fault;
	if (type == STAMP_ABSENT || type == STAMP_LINK)
		return FAULT_MISSING;
	return operand->wants_folder && type != STAMP_FOLDER ? FAULT_NOT_FOLDER : FAULT_NONE;
}

static bool check_operand(const struct tree *tree, bool recursive,
	const struct copy_operand *operand, const struct listing_entry *entry, struct error *err)
{
	const enum fault fault = operand_fault(operand, entry);

	if (fault != FAULT_NONE)
		return tree_error(tree, fault, "copy", entry->path, err);
	if (entry->stamp.type != STAMP_FOLDER || recursive)
		return true;

	char *shown = tree_display(tree, entry->path);
	(void)error_set(err, ERROR_FAILED, "add -r to copy folders",
		"cannot copy %s: it is a folder", shown[0] != '\0' ? shown : ".");
	free(shown);
	return false;
}

static void add_items(struct copy_sources *sources, const struct copy_operand *operand,
	const struct listing_entry *top)
{
	const char *folder = operand->named ? path_name(top->path) : "";
	const struct listing_entry *end = sources->found.items + sources->found.count;

	for (const struct listing_entry *entry = top; entry < end; entry++) {
		const char *below = path_below(entry->path, top->path);

		if (below == NULL)
			break;
		if (entry != top && tree_is_temporary_name(path_name(below)))
			continue;

		char *to = path_join(folder, below);
		*ARRAY_PUSH(&sources->items) = (struct copy_item){
			.from = entry->path,
			.to = arena_copy(&sources->items.strings, to, strlen(to)),
			.source = entry->stamp,
			.atime = entry->atime,
			.fault = entry->fault,
			.top = entry == top,
		};
		free(to);
	}
}

/* A recursive copy scans every operand at once, on the chance that it is a folder. */
static bool stat_and_scan(struct copy_sources *sources, const struct copy_operand *operands,
	size_t count, bool recursive, const struct filter *filter, struct async_stat *tops,
	struct error *err)
{
	const struct location root = {operands[0].remote, operands[0].at.root};
	const char **paths = xcalloc(count, sizeof(*paths));
	struct tree_scan scan = {.folders = paths, .filter = filter};
	bool ok = location_tree(&root, &sources->tree, err);

	if (ok)
		sources->tree->follow_all = true;
	for (size_t i = 0; ok && i < count; i++) {
		const char *path = operands[i].at.path;

		if (recursive && filter_judge(filter, path, true) != FILTER_OUT)
			paths[scan.folder_count++] = path;
		listing_add_path(&tops->found, path);
		ok = path_is_safe(path) ||
			tree_error(sources->tree, FAULT_TOO_LONG, "copy", path, err);
	}
	ok = ok && async_stat_send(tops, &root, LOCATION_LINKS_FOLLOWED, err) &&
		tree_list(sources->tree, &scan, &sources->found, err);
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

size_t copy_sources_batch(const struct copy_operand *operands, size_t count)
{
	size_t same = 1;

	while (same < count && operands[same].remote == operands[0].remote &&
		strcmp(operands[same].at.root, operands[0].at.root) == 0)
		same++;
	return same;
}

static struct filter filter_for(
	const struct copy_request *request, const struct copy_operand *operands, size_t count)
{
	struct filter filter = {0};

	if (request->filter == NULL)
		return filter;
	(void)filter_add_lines(&filter, &request->filter->lines);
	for (size_t i = 0; i < count; i++) {
		char *base = xstrndup(operands[i].at.path, operands[i].base_len);

		if (!map_get(&filter.bases, base, strlen(base), NULL))
			(void)filter_add(&filter, FILTER_BASE, base);
		free(base);
	}
	return filter;
}

/* A folder that is only passed through is no mistake in a copy of files alone. */
static bool is_left_out(
	const struct filter *filter, const struct listing_entry *top, bool recursive)
{
	const enum filter_verdict verdict =
		filter_judge(filter, top->path, top->stamp.type == STAMP_FOLDER);

	return top->stamp.type != STAMP_ABSENT && top->stamp.type != STAMP_UNKNOWN &&
		verdict < (recursive ? FILTER_PASS : FILTER_IN);
}

bool copy_sources_list(struct copy_sources *sources, const struct copy_operand *operands,
	size_t count, const struct copy_request *request, struct copy_report *report,
	struct error *err)
{
	const bool recursive = request->recursive;
	struct filter filter = filter_for(request, operands, count);
	struct async_stat query = {0};
	const struct listing *tops = &query.found;
	const bool ok = stat_and_scan(sources, operands, count, recursive, &filter, &query, err);

	forget_scans_of_files(&sources->found);
	for (size_t i = 0; ok && i < tops->count; i++) {
		struct listing_entry *top = &tops->items[i];
		struct error problem;

		if (is_left_out(&filter, top, recursive))
			continue;
		if (check_operand(sources->tree, recursive, &operands[i], top, &problem)) {
			listing_add(&sources->found, top);
			continue;
		}
		if (problem.fault == FAULT_MISSING && report->problems.count == 0)
			(void)missing_hint(sources->tree, top->path, &problem);
		copy_report_failure(report, &problem);
		report->problems.items[report->problems.count - 1].needs_recursion =
			problem.fault == FAULT_NONE;
		top->stamp.type = STAMP_ABSENT;
	}
	listing_sort(&sources->found);
	filter_listing(&filter, &sources->found);
	for (size_t i = 0; ok && i < tops->count; i++) {
		const struct listing_entry *top =
			listing_find(&sources->found, tops->items[i].path);

		if (tops->items[i].stamp.type != STAMP_ABSENT && top != NULL)
			add_items(sources, &operands[i], top);
	}
	filter_free(&filter);
	async_stat_free(&query);
	return ok;
}

void copy_sources_free(struct copy_sources *sources)
{
	tree_free(sources->tree);
	listing_free(&sources->found);
	free(sources->items.items);
	arena_free(&sources->items.strings);
}
