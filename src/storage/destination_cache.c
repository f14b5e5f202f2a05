/* The file .ccsync/storage/NAME. */
#include "ccsync/storage/destination_cache.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/state_file.h"

static const struct state_file_format format = {.name = "storage", .version = 1};

static char *file_of(const char *root, const struct destination *destination)
{
	return xasprintf("%s/" TREE_STATE "/storage/%s", root, destination->name);
}

void destination_cache_load(
	struct destination_cache *cache, const char *root, const struct destination *destination)
{
	char *file = file_of(root, destination);
	struct buf body = {0};
	struct hash account = {0};
	const char *path = NULL, *resolved = NULL, *site = NULL;
	uint8_t area = 0;

	state_file_load_cache(&format, file, &body);

	struct reader r = reader_of(&body);
	if (reader_i64(&r, &cache->taken) && hash_read(&r, &account) && reader_text(&r, &path) &&
		reader_text(&r, &resolved) && reader_text(&r, &site) &&
		reader_below(&r, LAYOUT_AREA_COUNT, &area) &&
		hash_equal(account, destination_account(destination)) &&
		strcmp(path, destination->path) == 0) {
		cache->resolved = xstrdup(resolved);
		cache->site = xstrdup(site);
		cache->area = (enum layout_area)area;
	}
	buf_free(&body);
	free(file);
}

void destination_cache_save(const struct layout *layout, const char *resolved, const char *root,
	const struct destination *destination)
{
	char *file = file_of(root, destination);
	struct buf body = {0};
	struct error err;

	buf_u64(&body, (uint64_t)clock_wall_seconds());
	hash_write(&body, destination_account(destination));
	buf_text(&body, destination->path);
	buf_text(&body, resolved);
	buf_text(&body, layout->site.name);
	buf_u8(&body, (uint8_t)layout_area(layout, resolved));
	if (!state_file_save(&format, file, &body, &err))
		log_verbose("%s", err.message);
	buf_free(&body);
	free(file);
}

void destination_cache_free(struct destination_cache *cache)
{
	free(cache->resolved);
	free(cache->site);
	*cache = (struct destination_cache){0};
}
