/* Allocation wrappers, growing arrays and arenas. */
#include "ccsync/base/alloc.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ARENA_BLOCK_BYTES = 64 * 1024 };

struct arena_block {
	struct arena_block *older;
	char bytes[];
};

void *xcheck(void *allocated)
{
	if (allocated == NULL) {
		(void)fputs("ccsync: out of memory\n", stderr);
		_exit(EXIT_FAILURE);
	}
	return allocated;
}

void *xmalloc(size_t size)
{
	return xcheck(malloc(size > 0 ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
	return xcheck(calloc(count > 0 ? count : 1, size));
}

void *xrealloc(void *old, size_t count, size_t size)
{
	size_t bytes = 0;

	if (__builtin_mul_overflow(count, size, &bytes))
		return xcheck(NULL);
	return xcheck(realloc(old, bytes > 0 ? bytes : 1));
}

char *xstrdup(const char *text)
{
	return xcheck(strdup(text));
}

char *xstrndup(const char *text, size_t max)
{
	return xcheck(strndup(text, max));
}

char *xvasprintf(const char *format, va_list ap)
{
	va_list again;

	va_copy(again, ap);
	const int len = vsnprintf(NULL, 0, format, again);
	va_end(again);

	char *text = xcheck(len < 0 ? NULL : malloc((size_t)len + 1));
	(void)vsnprintf(text, (size_t)len + 1, format, ap);
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list ap;

	va_start(ap, format);
	char *text = xvasprintf(format, ap);
	va_end(ap);
	return text;
}

void *array_grow(void *items, size_t count, size_t *capacity, size_t size)
{
	if (items == NULL || count >= *capacity) {
		*capacity = MAX_OF(count + count / 2, 8);
		items = xrealloc(items, *capacity, size);
	}
	memset((char *)items + count * size, 0, size);
	return items;
}

void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, size, compare);
}

const char *arena_copy(struct arena *arena, const char *text, size_t len)
{
	if (arena->left <= len) {
		const size_t size = MAX_OF(len + 1, (size_t)ARENA_BLOCK_BYTES);
		struct arena_block *block = xmalloc(sizeof(*block) + size);

		block->older = arena->newest;
		*arena = (struct arena){block, size};
	}
	arena->left -= len + 1;

	char *copy = arena->newest->bytes + arena->left;
	memcpy(copy, text, len);
	copy[len] = '\0';
	return copy;
}

void arena_free(struct arena *arena)
{
	while (arena->newest != NULL) {
		struct arena_block *older = arena->newest->older;

		free(arena->newest);
		arena->newest = older;
	}
	arena->left = 0;
}
