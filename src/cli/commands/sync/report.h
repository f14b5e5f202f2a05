/* A push's or pull's result, as the user sees it. An int that is returned is the exit status. */
#pragma once

#include "ccsync/ops/push.h"
#include "cli/invocation.h"

enum report_direction { REPORT_PUSH, REPORT_PULL };

/* On standard error: what was left alone or failed and the next step, then the summary or error. */
int report_result(const struct session *session, const struct sync_result *result,
	enum report_direction direction);
/* For a dry run: one line for each item on standard output, or the JSON. */
int report_preview(const struct session *session, const struct sync_result *result,
	enum report_direction direction);
/* Only the paths that failed. True if there were any. */
bool report_failures(const struct sync_report *report);
/* With --json, prints the object that docs/reference/json.md describes. */
void report_json(const struct session *session, const struct sync_result *result);

/* push_dry_run, and then report_preview. */
int report_dry_run(const struct invocation *call, const struct session *session,
	const struct sync_options *options);
/*
 * Runs a push with a progress bar, and then report_result. If jobs hold it, --update-jobs or an
 * answer on the terminal lets it go on; a push for a snapshot just gives way. The caller frees the
 * result.
 */
int report_push(const struct invocation *call, const struct session *session,
	const struct sync_options *options, struct sync_result *result);
/* After --force: says where the versions that it replaced went. */
void report_replaced(const struct session *session, const struct sync_report *report,
	enum report_direction direction);
