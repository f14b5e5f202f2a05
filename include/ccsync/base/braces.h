/* A shell's braces: "{a,b}", which may nest, and "{08..11}". Any other brace is plain text. */
#pragma once

#include "ccsync/base/error.h"
#include "ccsync/base/strlist.h"

/* The first pair that is not quoted by a backslash or inside "[...]", or NULL. Sets its length. */
const char *braces_find(const char *text, size_t *len);
/* Adds the words that the text spells, with their backslashes. Fails if they are too many. */
bool braces_expand(const char *text, struct strlist *words, struct error *err);
