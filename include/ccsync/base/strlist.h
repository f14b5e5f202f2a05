/* A list of strings that it owns. Once it is not empty, `items` ends with NULL, like argv. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct strlist {
	char **items;
	size_t count, capacity;
};

void strlist_add(struct strlist *list, const char *text);
void strlist_add_all(struct strlist *list, const struct strlist *more);
/* Adds an allocated string and takes it over. */
void strlist_take(struct strlist *list, char *text);
bool strlist_has(const struct strlist *list, const char *text);
/* The items with `separator` between them. The caller frees it. */
char *strlist_join(const struct strlist *list, const char *separator);
void strlist_free(struct strlist *list);
