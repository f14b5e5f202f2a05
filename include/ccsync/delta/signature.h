/* Deltas for mid-sized files, held in memory, through librsync. Nothing here is verified. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/delta/delta.h"

/* The largest basis, and the largest new content. */
enum { SIGNATURE_CONTENT_MAX = 4 << 20 };

void signature_make(struct reader basis, struct buf *signature);

/* A bad signature gives one literal. False only if `out` stopped it. */
bool signature_delta(
	struct reader signature, struct reader content, const struct delta_output *out);
