/* What to say about a typed path that does not exist. */
#pragma once

#include "ccsync/tree/tree.h"

/*
 * Makes the error's hint a name that is near the missing one, or the folder above it that is
 * missing. False, with the hint as it was, if there is neither. It costs a scan of one folder for
 * each missing level, so it is only for a command that is about to fail.
 */
bool missing_hint(struct tree *tree, const char *path, struct error *err);
