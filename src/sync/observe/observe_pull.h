/* What a pull looks at: the named paths and the matches of its globs, and all below them. */
#pragma once

#include "sync/observe/observe.h"

/* Activates those rows, examines both sides of each, and links the record. */
bool observe_pull(struct observation *o, struct error *err);
