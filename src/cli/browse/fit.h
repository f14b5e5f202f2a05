/* Text measured in a terminal's columns, by the locale. It must have been escaped already. */
#pragma once

#include <stddef.h>

size_t fit_width(const char *text);
/* How many bytes from the start fit in `width` columns. */
size_t fit_prefix(const char *text, size_t width);

enum fit_rule {
	FIT_CLIP,      /* drop what does not fit */
	FIT_KEEP_ENDS, /* drop the middle, and mark the gap */
	FIT_KEEP_TAIL, /* drop the start, and mark the gap */
};

/* Exactly `width` columns of text, padded with spaces. The caller frees it. */
char *fit_text(const char *text, size_t width, enum fit_rule rule);
