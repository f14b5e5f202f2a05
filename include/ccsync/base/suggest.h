/* "Did you mean": the known word that is nearest to a mistyped one. */
#pragma once

#include <stddef.h>

/* One of `choices`, or NULL if none is near enough to be what was meant. Case is ignored. */
const char *suggest_closest(const char *typed, const char *const *choices, size_t count);
