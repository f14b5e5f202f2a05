/* JSON whose strings may hold any bytes, as file names do. */
#pragma once

#include <jansson.h>

#include "ccsync/base/buf.h"
#include "ccsync/base/strlist.h"

/* A JSON string for any bytes, or null for NULL. */
json_t *json_text(const char *text);
/* An array of them. */
json_t *json_texts(const struct strlist *list);
/* Appends the value as one line of ASCII. Each byte that is not UTF-8 becomes \udc80 to \udcff. */
void json_write(struct buf *out, json_t *value);
