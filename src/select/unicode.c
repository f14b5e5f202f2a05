/* Composing with utf8proc. */
#include "select/unicode.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <utf8proc.h>

char *unicode_compose(const char *text)
{
	const unsigned char *at = (const unsigned char *)text;

	while (*at != '\0' && *at < 0x80)
		at++;

	char *composed = *at != '\0' ? (char *)utf8proc_NFC((const utf8proc_uint8_t *)text) : NULL;
	if (composed == NULL || strcmp(composed, text) != 0)
		return composed;
	free(composed);
	return NULL;
}

char *unicode_compose_path(int folder, const char *path)
{
	char *composed = unicode_compose(path);
	struct stat given, other;

	if (composed == NULL || fstatat(folder, path, &given, AT_SYMLINK_NOFOLLOW) != 0 ||
		(fstatat(folder, composed, &other, AT_SYMLINK_NOFOLLOW) == 0 &&
			other.st_ino == given.st_ino))
		return composed;
	free(composed);
	return NULL;
}
