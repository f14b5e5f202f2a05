/* The host's variables in a typed path. */
#pragma once

#include "ccsync/files/location.h"

/*
 * Joins `typed` to `base`, which may be "". A $NAME or ${NAME} at its start is that variable of a
 * login, which must hold an absolute path and then takes the place of `base`. A later name that is
 * $USER is the account's. After "./" both are plain text. Refuses a variable whose text is also a
 * file's name. The caller frees `*path`, which is set only on success.
 */
bool variables_expand(
	struct remote *remote, const char *base, const char *typed, char **path, struct error *err);
