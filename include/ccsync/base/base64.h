/* Base 64, as in SSH's key files. */
#pragma once

#include "ccsync/base/buf.h"

/* With padding. The caller frees it. */
char *base64_encode(const void *bytes, size_t n);
/* Appends what `text` spells, skipping white space, up to its first other foreign character. */
void base64_decode(struct buf *out, const char *text);
