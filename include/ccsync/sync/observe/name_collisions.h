/* Names that a disk takes for one, since it ignores case or how an accent is composed. */
#pragma once

#include "ccsync/sync/round.h"

/*
 * Finds the active rows that reach another name's file on the target. While the source has both
 * names, such a row is reported as a conflict and taken out of the round, whatever the options.
 * Otherwise it is the other's new spelling, and inherits its past.
 */
bool twins_settle(struct round *round, struct error *err);
