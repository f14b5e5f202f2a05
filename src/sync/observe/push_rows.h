/* Which rows of the record a push covers. */
#pragma once

#include "sync/observe/push_scan.h"

/*
 * Once the record has taken in the scan: sets each row's `run`, examines on this machine what the
 * scan did not give, and links the record.
 */
bool push_rows_classify(struct push_scan *push, struct error *err);
