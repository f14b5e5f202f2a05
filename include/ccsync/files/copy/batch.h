/* The steps of copying sources that share a tree. Only src/sync/copy uses them. */
#pragma once

#include "ccsync/files/copy.h"
#include "ccsync/files/copy/plan.h"

/* One source, with patterns expanded. */
struct copy_operand {
	struct remote *remote;
	struct rooted at;
	bool named; /* false for "." and the like, whose content is copied in their place */
	bool wants_folder;
};

struct copy_batch {
	const struct copy_request *request;
	const struct copy_operand *operands;
	size_t operand_count;
	bool several; /* the whole copy has more than one operand, so the target must be a folder */
	struct copy_report *report;
	struct meter meter;
	/* Filled in by the steps. */
	struct tree *source, *target;
	struct copy_policy policy;
	struct copy_items items;
	struct listing found; /* owns each item's `from` */
	struct arena strings; /* owns each item's `to` */
};

/* Takes all the steps, on a copy of the batch. */
bool copy_batch_run(const struct copy_batch *wanted, struct error *err);

/* Opens the source tree and adds an item for all that it has to copy, with `to` as in a folder. */
bool copy_gather(struct copy_batch *batch, struct error *err);
/* Settles where the items go, opens the target tree there, and notes what is in their way. */
bool copy_survey(struct copy_batch *batch, struct error *err);
/* Sets `same` where it holds and is worth finding out. */
bool copy_compare(struct copy_batch *batch, struct error *err);
/* True if the one item is a file, and the target is a pipe or a device on this machine. */
bool copy_can_pour(const struct copy_batch *batch);
/* Writes that item to the target as it arrives, in place of all steps after the gathering. */
bool copy_pour(struct copy_batch *batch, struct error *err);
/* Adds the items' verdicts to the report. */
void copy_report_plan(const struct copy_batch *batch);
/* Adds what became of the transfer's changes. */
void copy_report_transfer(struct copy_report *report, const struct transfer *transfer);

/* A meter that holds a batch's traffic to the request's rate, and passes on to the request's. */
struct copy_pace {
	const struct copy_batch *batch;
	uint64_t counted; /* bytes on the link so far */
	double due;       /* when they will have been paid for */
};

/* Open the batch's trees first. */
struct meter copy_pace_start(struct copy_pace *pace, const struct copy_batch *batch);
