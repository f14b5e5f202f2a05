/* What to type instead: the known word that is nearest to a mistyped one, or a whole command. */
#pragma once

#include <stddef.h>

#include "ccsync/base/error.h"

/* One of `choices`, or NULL if none is near enough to be what was meant. Case is ignored. */
const char *suggest_closest(const char *typed, const char *const *choices, size_t count);

/*
 * Makes the error's hint "PURPOSE, run `LINE`", and returns false. A line that would be cut short,
 * and so do something else, leaves the hint as it is.
 */
bool suggest_command(struct error *err, const char *purpose, const char *line);
