/* "ccsync NAME VERSION\n". */
#include "ccsync/sync/stored.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/file.h"
#include "ccsync/base/text.h"

void stored_begin(struct buf *b, const struct stored_format *format)
{
	buf_printf(b, "ccsync %s %u\n", format->name, format->version);
}

bool stored_read(const char *path, const struct stored_format *format, struct buf *raw,
	struct reader *body, struct error *err)
{
	bool found = false;

	*body = (struct reader){0};
	if (!file_read(raw, path, STORED_BYTES_MAX, &found, err))
		return false;

	char *start = xasprintf("ccsync %s ", format->name);
	char *line = xstrndup(buf_string(raw), strcspn(buf_string(raw), "\n"));
	const size_t len = strlen(line) + 1;
	uint64_t version = 0;

	if (len <= raw->len && text_starts_with(line, start) &&
		text_parse_u64(line + strlen(start), &version) && version == format->version)
		*body = (struct reader){raw->data + len, raw->len - len};
	free(line);
	free(start);
	return version <= format->version ||
		error_set(err, ERROR_USAGE, "upgrade ccsync; nothing was changed",
			"%s was written by a newer version of ccsync", path);
}

void stored_sweep(const char *folder, const char *glob)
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
