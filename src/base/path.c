/* Path arithmetic. Nothing here touches a disk. */
#include "ccsync/base/path.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/buf.h"

char *path_join(const char *folder, const char *name)
{
	struct buf out = {0};

	buf_add_text(&out, folder);
	if (out.len > 0 && name[0] != '\0' && folder[out.len - 1] != '/')
		buf_u8(&out, '/');
	buf_add_text(&out, name);
	return buf_detach(&out);
}

char *path_from(const char *folder, const char *path)
{
	return path_join(path[0] == '/' ? "" : folder, path);
}

size_t path_parent_len(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (slash == NULL)
		return 0;
	return slash == path ? 1 : (size_t)(slash - path);
}

char *path_parent(const char *path)
{
	return xstrndup(path, path_parent_len(path));
}

bool path_to_parent(char *path)
{
	const size_t len = path_parent_len(path);
	const bool has_parent = path[len] != '\0';

	path[len] = '\0';
	return has_parent;
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

static bool name_is(const char *name, size_t len, const char *word)
{
	return len == strlen(word) && strncasecmp(name, word, len) == 0;
}

char *path_tidy(const char *path)
{
	struct buf out = {0};

	if (path[0] == '/')
		buf_u8(&out, '/');
	for (const char *name = path; *name != '\0'; name += strspn(name, "/")) {
		const size_t len = strcspn(name, "/");
		const char *so_far = buf_string(&out);

		if (name_is(name, len, "..") && out.len > 0 &&
			strcmp(path_name(so_far), "..") != 0) {
			out.len = path_parent_len(so_far);
		} else if (len > 0 && !name_is(name, len, ".")) {
			if (out.len > 0 && so_far[out.len - 1] != '/')
				buf_u8(&out, '/');
			buf_add(&out, name, len);
		}
		name += len;
	}
	return buf_detach(&out);
}

char *path_from_tidy(const char *folder, const char *path)
{
	char *joined = path_from(folder, path), *tidy = path_tidy(joined);

	free(joined);
	return tidy;
}

const char *path_below(const char *path, const char *folder)
{
	const size_t len = strlen(folder);

	if (strncmp(path, folder, len) != 0)
		return NULL;
	if (len == 0 || path[len] == '\0' || folder[len - 1] == '/')
		return path + len;
	return path[len] == '/' ? path + len + 1 : NULL;
}

bool path_below_any(const char *path, const struct strlist *folders)
{
	for (size_t i = 0; i < folders->count; i++)
		if (path_below(path, folders->items[i]) != NULL)
			return true;
	return false;
}

static int sort_rank(char c)
{
	if (c == '\0')
		return 0;
	return c == '/' ? 1 : (unsigned char)c + 1;
}

int path_compare(const char *a, const char *b)
{
	const size_t a_len = strlen(a), shorter = strnlen(b, a_len);
	size_t at = 0;

	/* Neighbours share most of their length. */
	while (at + 8 <= shorter && memcmp(a + at, b + at, 8) == 0)
		at += 8;
	while (at < shorter && a[at] == b[at])
		at++;
	return sort_rank(a[at]) - sort_rank(b[at]);
}

bool path_is_safe(const char *path)
{
	const char *name = path;

	if (path[0] == '\0')
		return true;
	for (size_t depth = 0; depth < PATH_DEPTH_MAX; depth++) {
		const char *slash = strchr(name, '/');
		const size_t len = slash != NULL ? (size_t)(slash - name) : strlen(name);

		if (len == 0 || (len <= 2 && name[0] == '.' && name[len - 1] == '.'))
			return false;
		if (name[len] == '\0')
			return name + len - path < PATH_BYTES_MAX;
		name += len + 1;
	}
	return false;
}

bool path_is_private(const char *path)
{
	for (const char *name = path; *name != '\0'; name += strspn(name, "/")) {
		const size_t len = strcspn(name, "/");

		if (name[0] == '.' && (name_is(name, len, ".git") || name_is(name, len, ".ccsync")))
			return true;
		name += len;
	}
	return false;
}
