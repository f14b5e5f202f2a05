/* What a copy did, and the words for what it did not. */
#pragma once

#include "ccsync/transfer/transfer.h"

struct copy_items;

/* A path that was not copied. */
struct copy_problem {
	enum error_kind kind; /* ERROR_FAILED, or ERROR_CONFLICT if it was left alone on purpose */
	const char *message, *hint;
	bool needs_recursion; /* it is a folder, in a copy of files alone */
};

struct copy_report {
	uint64_t copied, unchanged, failed; /* files */
	uint64_t content_bytes, wire_bytes;
	enum fault full; /* the fault_is_full fault that stopped the writing, if one did */
	struct {
		struct copy_problem *items;
		size_t count, capacity;
	} problems;
	struct arena strings;
};

/* Adds a path that was not copied, and counts it. */
void copy_report_failure(struct copy_report *report, const struct error *problem);
/* Adds the items that the plan found to be there already, or refused. */
void copy_report_plan(struct copy_report *report, const struct tree *source,
	const struct tree *target, const struct copy_items *items);
/* Adds what became of the transfer's changes. */
void copy_report_transfer(struct copy_report *report, const struct transfer *transfer);
void copy_report_free(struct copy_report *report);
