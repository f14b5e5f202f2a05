/* Files that hold passwords, tokens and keys. Paths are relative to the project at `root`. */
#pragma once

#include <stdbool.h>

/* True for a file that opens an account: .netrc, a private key and the like. Thread-safe. */
bool secrets_is_credential(const char *root, const char *path);
/* True for those, and for files that a job needs but nobody else should read, such as .env. */
bool secrets_is_private(const char *root, const char *path);
