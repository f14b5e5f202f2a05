/* Allocation that ends the program when memory runs out, and arrays that grow. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define MAX_OF(a, b) ((a) > (b) ? (a) : (b))

/* Returns `allocated`, a library's fresh object, or ends the program if it is NULL. */
__attribute__((returns_nonnull)) void *xcheck(void *allocated);
__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *old, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t max);
__attribute__((returns_nonnull)) PRINTF_LIKE(1, 2) char *xasprintf(const char *format, ...);
__attribute__((returns_nonnull, nonnull(1)))
PRINTF_LIKE(1, 0) char *xvasprintf(const char *format, va_list ap);

/* Makes room for item number `count`, and zeroes it. Use it through ARRAY_PUSH. */
__attribute__((returns_nonnull)) void *array_grow(
	void *items, size_t count, size_t *capacity, size_t size);

/* Appends a zeroed item to a struct with `items`, `count` and `capacity`; yields its address. */
#define ARRAY_PUSH(array)                                                                          \
	((array)->items = array_grow(                                                              \
		 (array)->items, (array)->count, &(array)->capacity, sizeof(*(array)->items)),     \
		&(array)->items[(array)->count++])

/* qsort that accepts an empty array. */
void array_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

/* Many small strings that are freed together. */
struct arena {
	struct arena_block *newest;
	size_t left;
};

/* Copies `len` bytes and a terminator. The copy lives until arena_free. */
const char *arena_copy(struct arena *arena, const char *text, size_t len);
void arena_free(struct arena *arena);
