/* Checks on the words that reach ssh, the file system and the settings file. */
#include "ccsync/config/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "ccsync/base/path.h"
#include "ccsync/base/suggest.h"
#include "ccsync/base/text.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum { HOST_MAX = 320, REMOTE_NAME_MAX = 32, FOLDER_NAME_MAX = 255 };

static const char remote_letters[] = ALPHANUMERIC "._-";

static bool has_control(const char *text)
{
	for (; *text != '\0'; text++)
		if ((unsigned char)*text < ' ' || *text == 0x7f)
			return true;
	return false;
}

const char *names_bare_host(const char *host)
{
	const char *at = strrchr(host, '@');

	return at != NULL ? at + 1 : host;
}

bool names_check_host(const char *host, struct error *err)
{
	const char *bare = names_bare_host(host), *colon = strchr(bare, ':');

	/* An IPv6 address has at least two colons. */
	if (colon != NULL && strchr(colon + 1, ':') == NULL)
		return error_set(err, ERROR_USAGE,
			"give a folder with `init --dest`, and a port in ~/.ssh/config",
			"`%.320s` is more than a host: leave out the colon and what follows", host);
	if (host[0] == '-' || host[0] == '@' || bare[0] == '-' || bare[0] == '\0' ||
		strlen(host) > HOST_MAX || has_control(host) ||
		strpbrk(host, " '\"`$;&|<>(){}*?!/,") != NULL)
		return error_set(err, ERROR_USAGE,
			"write [USER@]HOST, where HOST is an ssh alias, a host name or a site",
			"`%.320s` is not a host", host);
	return true;
}

bool names_check_remote(const char *name, struct error *err)
{
	const size_t len = strspn(name, remote_letters);

	if (len > 0 && len <= REMOTE_NAME_MAX && name[len] == '\0' && name[0] != '.' &&
		name[0] != '-')
		return true;
	(void)error_set(err, ERROR_USAGE, NULL, "`%.100s` cannot be a remote's name", name);
	return error_hint(err,
		"use up to %d letters, digits, dots, dashes and underscores, a letter first",
		REMOTE_NAME_MAX);
}

bool names_check_folder(const char *what, const char *name, struct error *err)
{
	if (name[0] != '\0' && strlen(name) <= FOLDER_NAME_MAX && strchr(name, '/') == NULL &&
		path_is_safe(name) && !path_is_private(name) && !has_control(name))
		return true;
	(void)error_set(err, ERROR_USAGE, NULL, "`%.300s` cannot be a folder's name", name);
	return error_hint(err, "give one plain name with %s, or a whole path with --dest", what);
}

/* The first label that says more than "login", or all of an address. */
static char *first_useful_label(const char *bare)
{
	if (isdigit((unsigned char)bare[0]))
		return xstrndup(bare, REMOTE_NAME_MAX);

	const char *dot = strchr(bare, '.');
	if (dot != NULL && strncasecmp(bare, "login", strlen("login")) == 0)
		bare = dot + 1;
	return xstrndup(bare, MIN_OF(strcspn(bare, "."), (size_t)REMOTE_NAME_MAX));
}

char *names_remote_for(const char *host, const char *site)
{
	const char *bare = names_bare_host(host);
	char *name = first_useful_label(bare);

	if (site != NULL && strchr(bare, '.') != NULL && !text_starts_with(name, site)) {
		free(name);
		name = xstrndup(site, REMOTE_NAME_MAX);
	}
	for (char *at = name; *at != '\0'; at++)
		if (strchr(at == name ? ALPHANUMERIC : remote_letters, *at) == NULL)
			*at = '_';
	return name;
}

static const char *without_home(const char *written)
{
	static const char *const homes[] = {"~", "$HOME", "${HOME}"};

	for (size_t i = 0; i < COUNT_OF(homes); i++) {
		const char *rest = path_below(written, homes[i]);

		if (rest != NULL)
			return rest + strspn(rest, "/");
	}
	return written;
}

bool names_parse_path(const char *written, char **path, struct error *err)
{
	const char *rest = without_home(written);

	if (rest == written && (rest[0] == '~' || rest[0] == '$'))
		return error_set(err, ERROR_USAGE, "write the path in full, or start it with ~/",
			"`%.300s` starts with something that ccsync does not expand", written);
	if (has_control(rest) || strlen(rest) >= PATH_BYTES_MAX)
		return error_set(err, ERROR_USAGE, "choose another folder",
			"the path `%.300s` is too long, or holds a control character", written);

	char *tidy = path_tidy(rest);
	const char *names = tidy + (tidy[0] == '/');
	if (names[0] == '\0' || !path_is_safe(names)) {
		free(tidy);
		return error_set(err, ERROR_USAGE, "name a folder for this project alone",
			"`%.300s` cannot be a destination: it is a whole home folder, or above it",
			written);
	}
	*path = tidy;
	return true;
}

char *names_show_path(const char *path)
{
	return path_from("~", path);
}

bool names_suggest(const char *word, const char *const *choices, size_t count, struct error *err)
{
	const char *closest = suggest_closest(word, choices, count);
	struct buf all = {0};

	if (closest != NULL)
		return error_hint(err, "did you mean `%s`?", closest);
	for (size_t i = 0; i < count; i++)
		buf_printf(&all, "%s%s", i > 0 ? ", " : "", choices[i]);
	(void)error_hint(err, "use one of: %s", buf_string(&all));
	buf_free(&all);
	return false;
}
