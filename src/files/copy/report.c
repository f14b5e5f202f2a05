/* Counts what a copy did, and puts into words what it did not. */
#include "ccsync/files/copy/report.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "files/copy/plan.h"

static void add_problem(struct copy_report *report, const struct error *problem)
{
	*ARRAY_PUSH(&report->problems) = (struct copy_problem){
		.kind = problem->kind,
		.message = arena_copy(&report->strings, problem->message, strlen(problem->message)),
		.hint = arena_copy(&report->strings, problem->hint, strlen(problem->hint)),
	};
}

void copy_report_failure(struct copy_report *report, const struct error *problem)
{
	add_problem(report, problem);
	report->failed++;
}

void copy_report_free(struct copy_report *report)
{
	free(report->problems.items);
	arena_free(&report->strings);
	*report = (struct copy_report){0};
}

static void explain_unwritable(const struct copy_item *item, const char *to, struct error *problem)
{
	if (item->target.type == STAMP_LINK)
		(void)error_set(problem, ERROR_FAILED, "remove the symlink, or choose another name",
			"cannot write %s: it is a symlink that leads nowhere", to);
	else if (item->fault == FAULT_DENIED && item->target.type == STAMP_FILE)
		(void)error_set(problem, ERROR_FAILED, "make it writable, or remove it first",
			"cannot replace %s: it is read-only", to);
	else
		(void)fault_error(problem, item->fault, "write", to);
}

static void report_refusal(struct copy_report *report, const struct tree *source,
	const struct tree *target, const struct copy_item *item)
{
	char *from = tree_display(source, item->from);
	char *to = tree_display(target, item->to);
	struct error problem;

	if (item->verdict == COPY_SPECIAL) {
		log_note("skipped %s: it is not a regular file", from);
	} else if (item->verdict == COPY_STATE) {
		log_note("skipped %s: it is ccsync's own state", from);
	} else {
		if (item->verdict == COPY_GUARDED)
			(void)error_set(&problem, ERROR_CONFLICT,
				"copy to a new folder, and take what you need from there",
				"left %s alone: a download may not change a .git or .ccsync here",
				to);
		else if (item->verdict == COPY_UNREADABLE)
			(void)fault_error(&problem, item->fault, "copy", from);
		else
			explain_unwritable(item, to, &problem);
		copy_report_failure(report, &problem);
	}
	free(to);
	free(from);
}

void copy_report_plan(struct copy_report *report, const struct tree *source,
	const struct tree *target, const struct copy_items *items)
{
	for (size_t i = 0; i < items->count; i++) {
		const struct copy_item *item = &items->items[i];

		if (item->verdict == COPY_PRESENT)
			report->unchanged += item->source.type == STAMP_FILE;
		else if (item->verdict != COPY_WRITE && item->verdict != COPY_WITH_PARENT)
			report_refusal(report, source, target, item);
	}
}

static void report_written(
	struct copy_report *report, const struct tree *target, const struct change *change)
{
	char *shown = tree_display(target, change->path);

	log_verbose("copied %s", shown);
	report->copied++;
	free(shown);
}

void copy_report_transfer(struct copy_report *report, const struct transfer *transfer)
{
	struct strlist unmade = {0}; /* what fails below these needs no message of its own */

	for (size_t i = 0; i < transfer->changes->count; i++) {
		const struct change *change = &transfer->changes->items[i];
		const bool is_file = change->kind == CHANGE_FILE || change->kind == CHANGE_COPY;
		struct error problem;

		if (change->fault == FAULT_NONE) {
			if (is_file)
				report_written(report, transfer->target, change);
			continue;
		}
		report->failed += is_file;
		if (report->full != FAULT_NONE || change->fault == FAULT_SKIPPED ||
			path_below_any(change->path, &unmade))
			continue;
		(void)transfer_error(transfer, change, &problem);
		add_problem(report, &problem);
		if (change->kind == CHANGE_MKDIR)
			strlist_add(&unmade, change->path);
		if (fault_is_full(change->fault))
			report->full = change->fault;
	}
	report->content_bytes += transfer->content_bytes;
	report->wire_bytes += transfer->wire_bytes;
	strlist_free(&unmade);
}
