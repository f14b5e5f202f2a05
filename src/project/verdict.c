/* The file .ccsync/storage/NAME. */
#include "ccsync/project/verdict.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/log.h"
#include "ccsync/project/destination.h"
#include "ccsync/project/memo.h"

static const struct stored_format format = {"storage", 1};

static char *file_of(const char *root, const struct destination *destination)
{
	return xasprintf("%s/" TREE_STATE "/storage/%s", root, destination->name);
}

void verdict_load(struct verdict *verdict, const char *root, const struct destination *destination)
{
	char *file = file_of(root, destination);
	struct buf body = {0};
	struct hash account = {0};
	const char *path = NULL, *resolved = NULL, *site = NULL;
	uint8_t area = 0;

	memo_recall(&format, file, &body);

	struct reader r = reader_of(&body);
	if (reader_i64(&r, &verdict->taken) && hash_read(&r, &account) && reader_text(&r, &path) &&
		reader_text(&r, &resolved) && reader_text(&r, &site) &&
		reader_below(&r, AREA_COUNT, &area) &&
		hash_equal(account, destination_account(destination)) &&
		strcmp(path, destination->path) == 0) {
		verdict->resolved = xstrdup(resolved);
		verdict->site = xstrdup(site);
		verdict->area = (enum area)area;
	}
	buf_free(&body);
	free(file);
}

void verdict_keep(const struct survey *survey, const char *resolved, const char *root,
	const struct destination *destination)
{
	char *file = file_of(root, destination);
	struct buf body = {0};
	struct error err;

	buf_u64(&body, (uint64_t)clock_wall_seconds());
	hash_write(&body, destination_account(destination));
	buf_text(&body, destination->path);
	buf_text(&body, resolved);
	buf_text(&body, survey->site.name);
	buf_u8(&body, (uint8_t)survey_area(survey, resolved));
	if (!memo_write(&format, file, &body, &err))
		log_verbose("%s", err.message);
	buf_free(&body);
	free(file);
}

void verdict_free(struct verdict *verdict)
{
	free(verdict->resolved);
	free(verdict->site);
	*verdict = (struct verdict){0};
}
