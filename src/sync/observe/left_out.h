/* What a push says of the paths that it leaves out. */
#pragma once

#include "sync/observe/push_scan.h"

/* Reports what the user may expect to be sent, and is not. Before the record takes in the scan. */
void left_out_report(const struct push_scan *push);
/* Once it has: a mistyped path stops the whole push. A watch that has begun goes on without one
 * that went. */
bool left_out_check_named(const struct push_scan *push, struct error *err);
/* Once the rows are classified: a first push also names the results that this remote did not give,
 * which may well be code. */
void left_out_report_results(const struct push_scan *push);
