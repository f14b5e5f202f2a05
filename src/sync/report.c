/* The items of a report, across the rounds of one run. */
#include "sync/report.h"

#include <string.h>

#include "ccsync/base/path.h"

void sync_report_add_borrowed(struct sync_report *report, struct sync_item item)
{
	if (item.detail != NULL)
		item.detail = arena_copy(&report->strings, item.detail, strlen(item.detail));
	*ARRAY_PUSH(report) = item;
}

void sync_report_own_paths(struct sync_report *report, size_t first)
{
	for (size_t i = first; i < report->count; i++) {
		struct sync_item *item = &report->items[i];

		item->path = arena_copy(&report->strings, item->path, strlen(item->path));
	}
}

void sync_report_add(struct sync_report *report, struct sync_item item)
{
	sync_report_add_borrowed(report, item);
	sync_report_own_paths(report, report->count - 1);
}

void sync_report_fault(struct sync_report *report, const struct tree *tree, enum fault fault,
	const char *verb, const char *path)
{
	struct error why;

	(void)tree_error(tree, fault, verb, path, &why);
	sync_report_add(report,
		(struct sync_item){.outcome = SYNC_FAILED,
			.path = path,
			.detail = why.message,
			.fault = fault});
}

void sync_report_start_round(struct sync_report *report)
{
	size_t kept = 0;

	for (size_t i = 0; i < report->count; i++)
		if (report->items[i].outcome <= SYNC_ADOPTED ||
			report->items[i].outcome == SYNC_LEFT)
			report->items[kept++] = report->items[i];
	report->count = kept;
	report->untried = 0;
	strlist_free(&report->left_out);
	strlist_free(&report->ignored_folders);
	strlist_free(&report->named);
	strlist_free(&report->unmatched);
}

void sync_report_mark_waiting(struct sync_report *report, size_t first)
{
	size_t kept = first;

	for (size_t i = first; i < report->count; i++) {
		struct sync_item item = report->items[i];

		if (item.outcome == SYNC_UPDATED ||
			(item.outcome <= SYNC_REMOVED && item.type != STAMP_FOLDER))
			item = (struct sync_item){.outcome = SYNC_WAITING,
				.path = item.path,
				.type = item.type,
				.size = item.size};
		if (item.outcome > SYNC_ADOPTED && item.outcome != SYNC_LEFT)
			report->items[kept++] = item;
	}
	report->count = kept;
}

static int compare_items(const void *left, const void *right)
{
	const struct sync_item *a = left, *b = right;
	const int order = path_compare(a->path, b->path);

	return order != 0 ? order : (int)a->outcome - (int)b->outcome;
}

void sync_report_finish(struct sync_report *report)
{
	array_sort(report->items, report->count, sizeof(struct sync_item), compare_items);
	memset(report->totals, 0, sizeof(report->totals));
	for (size_t i = 0; i < report->count; i++) {
		const struct sync_item *item = &report->items[i];

		if (item->type != STAMP_FOLDER || item->outcome > SYNC_REMOVED ||
			item->outcome == SYNC_MODE)
			report->totals[item->outcome]++;
	}
}
