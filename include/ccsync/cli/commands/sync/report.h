/* A push's or pull's report, as the user sees it. */
#pragma once

#include "ccsync/cli/session.h"

/* One line for each item, on standard output. */
void report_list(const struct sync_report *report, enum direction direction);
/*
 * On standard error: what was left alone or failed, with the next step. A full disk is one error,
 * however many paths met it: `full`, or if that is NULL the first one's.
 */
void report_explain(const struct session *session, const struct sync_report *report,
	enum direction direction, const struct error *full);
/* Of that, only what a first or named push leaves out. */
void report_left_out(const struct sync_report *report);
/* Of that, only how to settle held removals, conflicts and kept edits. */
void report_advise(const struct sync_report *report, enum direction direction);
/* Of that, only the failures. True if there were any. */
bool report_failures(const struct sync_report *report);
/* The summary line. A negative time is left out. `aside` is a few more words, or empty. */
void report_summarise(const struct session *session, const struct sync_report *report,
	double seconds, const char *aside);
/* Prints the object that docs/json.md describes, with --json. `status` is the exit status. */
void report_json(const struct session *session, const struct sync_report *report, int status);

/* True if anything was written. */
bool report_changed(const struct sync_report *report);
/* The exit status that the items call for. */
int report_status(const struct sync_report *report);
