/* The registry of the folders in which this user ran init. */
#pragma once

#include "ccsync/base/error.h"

/* Sets `*checkout` to the checkout's id, which the caller frees, or to NULL if it is not one. */
bool trust_find(const char *root, char **checkout, struct error *err);

/*
 * Makes .ccsync a private folder that git ignores, and registers it. A checkout that was moved, or
 * put back where it was, keeps its id; a copy gets a new one.
 */
bool trust_grant(const char *root, struct error *err);

/* Says that the .ccsync at `root` is not obeyed, and how to change that. Returns false. */
bool trust_refuse(const char *root, struct error *err);
