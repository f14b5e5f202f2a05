/* Names with accents, which a Mac stores as separate characters and most text spells as one. */
#pragma once

#include <stdbool.h>

/* The text in Unicode's form NFC, which the caller frees. NULL if it is so already, or not UTF-8.
 */
char *unicode_compose(const char *text);

/* The same for a path in the open `folder`, but NULL if only its given spelling reaches a file. */
char *unicode_compose_path(int folder, const char *path);
