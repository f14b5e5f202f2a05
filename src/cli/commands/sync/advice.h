/* The commands that settle what a push or pull left alone, ready to be pasted. */
#pragma once

#include "ccsync/ops/session.h"

/* One line for each remedy that the report's items have, with at most `limit` paths in a command.
 */
void advice_give(
	const struct session *session, const struct sync_report *report, bool push, size_t limit);
