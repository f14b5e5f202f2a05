/* Lists of owned strings. */
#include "ccsync/base/strlist.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/buf.h"

void strlist_take(struct strlist *list, char *text)
{
	list->items = array_grow(list->items, list->count + 1, &list->capacity, sizeof(char *));
	list->items[list->count++] = text;
}

void strlist_add(struct strlist *list, const char *text)
{
	strlist_take(list, xstrdup(text));
}

void strlist_add_all(struct strlist *list, const struct strlist *more)
{
	for (size_t i = 0; i < more->count; i++)
		strlist_add(list, more->items[i]);
}

bool strlist_has(const struct strlist *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcmp(list->items[i], text) == 0)
			return true;
	return false;
}

char *strlist_join(const struct strlist *list, const char *separator)
{
	struct buf out = {0};

	for (size_t i = 0; i < list->count; i++)
		buf_printf(&out, "%s%s", i > 0 ? separator : "", list->items[i]);
	return buf_detach(&out);
}

void strlist_free(struct strlist *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct strlist){0};
}
