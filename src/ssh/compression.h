/*
 * Whether a login asks for SSH's compression. That is settled before anything is known of the
 * account or the link, so it follows what earlier logins found. `socket` is the keeper's.
 */
#pragma once

#include <stdbool.h>

bool compression_is_wanted(const char *socket);
void compression_remember(const char *socket, bool wanted);
