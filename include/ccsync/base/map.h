/* A hash table from byte strings, which it borrows, to numbers such as array indexes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

/* Adds the key, or replaces its value. */
void map_put(struct map *map, const void *key, size_t len, size_t value);
/* `value` may be NULL. */
bool map_get(const struct map *map, const void *key, size_t len, size_t *value);
void map_free(struct map *map);
