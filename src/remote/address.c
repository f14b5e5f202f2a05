/* Tells local paths from remote ones, and takes the remote ones apart. */
#include "ccsync/remote/address.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/text.h"

#define URI_PREFIX "scp://"

/* The first of `stops` that is not between the brackets of an IPv6 address, or the end. */
static const char *end_of_host(const char *text, const char *stops)
{
	const char *at = text;

	for (; *at != '\0' && strchr(stops, *at) == NULL; at++) {
		if (*at == '[' && (at == text || at[-1] == '@')) {
			at += strcspn(at, "]/");
			if (*at != ']')
				break;
		}
	}
	return at;
}

/* NULL if an escape is malformed or stands for the zero byte. */
static char *percent_decode(const char *text, size_t len)
{
	struct buf out = {0};

	for (size_t i = 0; i < len; i++) {
		uint8_t byte = text[i] == '+' ? ' ' : (uint8_t)text[i];

		if (text[i] == '%') {
			const bool whole = len - i > 2 && isxdigit((unsigned char)text[i + 1]) &&
				isxdigit((unsigned char)text[i + 2]);

			byte = whole ? (uint8_t)strtoul(
					       (char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16)
				     : 0;
			i += 2;
		}
		if (byte == 0) {
			buf_free(&out);
			return NULL;
		}
		buf_u8(&out, byte);
	}
	return buf_detach(&out);
}

/* Takes over `login`. A leading dash would be an option to ssh. */
static bool set_host(struct address *address, char *login)
{
	const char *at = strrchr(login, '@');
	char *host = at != NULL ? login + (at - login) + 1 : login;
	const size_t len = strlen(host);

	if (len >= 2 && host[0] == '[' && host[len - 1] == ']') {
		memmove(host, host + 1, len - 2);
		host[len - 2] = '\0';
	}
	address->kind = ADDRESS_HOST;
	address->host = login;
	return host[0] != '\0' && host[0] != '-' && login[0] != '-' && at != login;
}

static void set_remote_path(struct address *address, const char *typed)
{
	const char *path = typed;

	if (path[0] == '~') {
		const size_t len = strcspn(path, "/");

		if (len > 1)
			address->home_of = xstrndup(path + 1, len - 1);
		path += len + strspn(path + len, "/");
	}
	/* After "~/", a dollar sign starts no variable. */
	address->path = xasprintf("%s%s", path != typed && path[0] == '$' ? "./" : "", path);
}

bool address_parse_port(const char *text, uint16_t *port)
{
	uint64_t number = 0;

	if (!text_parse_u64(text, &number) || number == 0 || number > UINT16_MAX)
		return false;
	*port = (uint16_t)number;
	return true;
}

static bool parse_uri(struct address *address, const char *rest)
{
	const char *host_end = end_of_host(rest, ":/");
	const char *slash = host_end + strcspn(host_end, "/");
	const char *encoded = slash + (*slash == '/');
	char *login = percent_decode(rest, (size_t)(host_end - rest));
	char *port = xstrndup(host_end, (size_t)(slash - host_end));
	char *path = percent_decode(encoded, strlen(encoded));
	const bool ok = login != NULL && set_host(address, login) && path != NULL &&
		(strlen(port) <= 1 || address_parse_port(port + 1, &address->port));

	if (ok)
		set_remote_path(address, path);
	free(path);
	free(port);
	return ok;
}

bool address_parse(struct address *address, const char *text, struct error *err)
{
	const char *colon = end_of_host(text, ":/");

	*address = (struct address){0};
	if (text[0] == '\0')
		return error_set(err, ERROR_USAGE, "write . for this folder", "a path is empty");
	if (text_starts_with(text, URI_PREFIX))
		return parse_uri(address, text + strlen(URI_PREFIX)) ||
			error_set(err, ERROR_USAGE, "write scp://[USER@]HOST[:PORT][/PATH]",
				"%s is not a valid URI", text);
	if (*colon != ':') {
		address->path = xstrdup(text);
	} else if (colon == text) {
		address->kind = ADDRESS_PROJECT;
		address->path = xstrdup(text + 1);
	} else if (set_host(address, xstrndup(text, (size_t)(colon - text)))) {
		set_remote_path(address, colon + 1);
	} else {
		return error_set(err, ERROR_USAGE,
			"write [USER@]HOST:PATH, or put ./ before a local name that has a colon",
			"%s does not start with a valid host", text);
	}
	return true;
}

void address_free(struct address *address)
{
	free(address->host);
	free(address->home_of);
	free(address->path);
	*address = (struct address){0};
}
