/* Operands as scp reads them: PATH, [USER@]HOST:PATH or scp://[USER@]HOST[:PORT][/PATH]. */
#pragma once

#include <stdint.h>

#include "ccsync/base/error.h"

enum address_kind {
	ADDRESS_LOCAL,   /* no colon comes before the first slash */
	ADDRESS_HOST,    /* HOST:PATH or a URI */
	ADDRESS_PROJECT, /* :PATH */
};

struct address {
	enum address_kind kind;
	char *host;    /* [USER@]HOST, without the brackets of an IPv6 address; or NULL */
	uint16_t port; /* from a URI, or 0 */
	char *home_of; /* NAME in HOST:~NAME/PATH, or NULL */
	char *path;    /* on a host: absolute, or relative to the home folder, which is "" */
};

/* Fails with ERROR_USAGE. Free the address even then. */
bool address_parse(struct address *address, const char *text, struct error *err);
/* A number from 1 to 65535. */
bool address_parse_port(const char *text, uint16_t *port);
void address_free(struct address *address);
