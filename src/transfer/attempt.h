/* One pass over some changes: the source's content is piped into the target. */
#pragma once

#include "ccsync/transfer/transfer.h"

enum attempt_kind {
	ATTEMPT_FIRST,  /* resumes files, sends deltas, and guesses which files only grew */
	ATTEMPT_DELTAS, /* sends deltas, after a wrong guess */
	ATTEMPT_RETRY,  /* sends every file whole */
};

/* Sorts the changes and applies them, in place of the transfer's own. */
bool attempt_run(const struct transfer *transfer, struct changes *changes, enum attempt_kind kind,
	struct error *err);
