/* Open addressing on XXH3, at most half full. */
#include "ccsync/base/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "ccsync/base/alloc.h"

struct map_slot {
	const void *key;
	size_t len, value;
};

static struct map_slot *find_slot(const struct map *map, const void *key, size_t len)
{
	for (size_t i = (size_t)XXH3_64bits(key, len);; i++) {
		struct map_slot *slot = &map->slots[i & (map->capacity - 1)];

		if (slot->key == NULL || (slot->len == len && memcmp(slot->key, key, len) == 0))
			return slot;
	}
}

static void grow(struct map *map)
{
	const struct map old = *map;

	map->capacity = MAX_OF(old.capacity * 2, 16);
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].key != NULL)
			*find_slot(map, old.slots[i].key, old.slots[i].len) = old.slots[i];
	free(old.slots);
}

void map_put(struct map *map, const void *key, size_t len, size_t value)
{
	if (map->count * 2 >= map->capacity)
		grow(map);

	struct map_slot *slot = find_slot(map, key, len);
	if (slot->key == NULL)
		map->count++;
	*slot = (struct map_slot){.key = key, .len = len, .value = value};
}

bool map_get(const struct map *map, const void *key, size_t len, size_t *value)
{
	const struct map_slot *slot = map->count > 0 ? find_slot(map, key, len) : NULL;

	if (slot == NULL || slot->key == NULL)
		return false;
	if (value != NULL)
		*value = slot->value;
	return true;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){0};
}
