/* The cause and the next step for each way in which a path can fail. */
#pragma once

#include <stdbool.h>

#include "ccsync/base/error.h"

enum fault fault_from_errno(int number);
const char *fault_text(enum fault fault);
const char *fault_hint(enum fault fault);

/* True for a full disk or quota, after which further writes are pointless. */
bool fault_is_full(enum fault fault);

/* Sets "cannot VERB PATH: cause" with the fault's next step. Both return false. */
bool fault_error(struct error *err, enum fault fault, const char *verb, const char *path);
bool fault_errno_error(struct error *err, const char *verb, const char *path);
