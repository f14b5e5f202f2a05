/* Reading, writing and naming state files. */
#include "ccsync/os/state_file.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/hash.h"
#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/userdirs.h"

void state_file_begin(struct buf *b, const struct state_file_format *format)
{
	buf_printf(b, "ccsync %s %u\n", format->name, format->version);
}

bool state_file_newer_error(const char *path, struct error *err)
{
	return error_set(err, ERROR_USAGE, "upgrade ccsync; nothing was changed",
		"%s was written by a newer version of ccsync", path);
}

struct reader state_file_body(const struct buf *raw, const struct state_file_format *format)
{
	struct buf line = {0};
	struct reader body = {0};

	state_file_begin(&line, format);
	if (raw->len >= line.len && memcmp(raw->data, line.data, line.len) == 0)
		body = (struct reader){raw->data + line.len, raw->len - line.len};
	buf_free(&line);
	return body;
}

bool state_file_read(const char *path, const struct state_file_format *format, struct buf *raw,
	struct reader *body, struct error *err)
{
	bool found = false;

	*body = (struct reader){0};
	if (!file_read(raw, path, STATE_FILE_BYTES_MAX, &found, err))
		return false;

	char *start = xasprintf("ccsync %s ", format->name);
	char *line = xstrndup(buf_string(raw), strcspn(buf_string(raw), "\n"));
	uint64_t version = 0;

	if (strlen(line) < raw->len && text_starts_with(line, start))
		(void)text_parse_u64(line + strlen(start), &version);
	*body = state_file_body(raw, format);
	free(line);
	free(start);
	return version <= format->version || state_file_newer_error(path, err);
}

bool state_file_load(const struct state_file_format *format, const char *path, struct buf *body,
	struct error *err)
{
	struct buf raw = {0};
	struct reader r;
	const bool ok = state_file_read(path, format, &raw, &r, err);

	if (ok && r.next != NULL)
		buf_add(body, r.next, r.left);
	buf_free(&raw);
	return ok;
}

void state_file_load_cache(
	const struct state_file_format *format, const char *path, struct buf *body)
{
	struct error err;

	if (!state_file_load(format, path, body, &err))
		log_verbose("%s", err.message);
}

bool state_file_save(const struct state_file_format *format, const char *path,
	const struct buf *body, struct error *err)
{
	struct buf raw = {0};

	state_file_begin(&raw, format);
	buf_add(&raw, body->data, body->len);

	const bool ok = file_make_parents(path, 0700, err) &&
		file_replace(path, &raw, FILE_WRITE_QUICK, err);
	buf_free(&raw);
	return ok;
}

char *state_file_user_path(const char *folder, const void *key, size_t len)
{
	char *name = path_join(folder, hash_hex(hash_of(key, len)).text);
	char *path = userdirs_state(name);

	free(name);
	return path;
}

void state_file_sweep(const char *folder, const char *glob)
{
	DIR *entries = opendir(folder);

	if (entries == NULL)
		return;

	char *unfinished = xasprintf("%s.??????", glob); /* as file_replace names them */
	for (const struct dirent *entry = NULL; (entry = readdir(entries)) != NULL;)
		if (fnmatch(unfinished, entry->d_name, 0) == 0)
			(void)unlinkat(dirfd(entries), entry->d_name, 0);
	free(unfinished);
	(void)closedir(entries);
}
