/* Reading, writing and naming small files of state. */
#include "ccsync/project/memo.h"

#include <stdlib.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/file.h"
#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/userdirs.h"
#include "ccsync/delta/hash.h"

bool memo_read(
	const struct stored_format *format, const char *path, struct buf *body, struct error *err)
{
	struct buf raw = {0};
	struct reader r;
	const bool ok = stored_read(path, format, &raw, &r, err);

	if (ok && r.next != NULL)
		buf_add(body, r.next, r.left);
	buf_free(&raw);
	return ok;
}

void memo_recall(const struct stored_format *format, const char *path, struct buf *body)
{
	struct error err;

	if (!memo_read(format, path, body, &err))
		log_verbose("%s", err.message);
}

bool memo_write(const struct stored_format *format, const char *path, const struct buf *body,
	struct error *err)
{
	char *folder = path_parent(path);
	struct buf raw = {0};

	stored_begin(&raw, format);
	buf_add(&raw, body->data, body->len);

	const bool ok =
		file_make_folders(folder, 0700, err) && file_replace(path, &raw, WRITE_QUICK, err);
	buf_free(&raw);
	free(folder);
	return ok;
}

char *memo_user_path(const char *folder, const void *key, size_t len)
{
	char *name = path_join(folder, hash_hex(hash_of(key, len)).text);
	char *path = userdirs_state(name);

	free(name);
	return path;
}

bool memo_is_fresh(int64_t seconds)
{
	const int64_t now = clock_wall_seconds();

	return seconds > now - SECONDS_PER_DAY && seconds < now + SECONDS_PER_DAY;
}
