/* Small edits that travel with a push's first question, and so save it a round trip. */
#pragma once

#include "sync/observe/observe.h"

/*
 * Call it after the scan, while the rows still say what the destination last held. If the push has
 * nothing to do but replace a few small files, this sends them, and adds their changes to `sent`.
 * The destination writes nothing unless the answer would have led to the same changes.
 */
bool early_edits_send(const struct observation *o, struct changes *sent, struct error *err);
/*
 * Call it once the answer is in the record. It reports and records the files that arrived, leaves
 * the others to the plan, and frees `sent`.
 */
void early_edits_finish(const struct observation *o, struct changes *sent);
