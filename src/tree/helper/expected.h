/*
 * The listing that the next push will ask about, kept in the destination under its digest. With
 * it, a push names thousands of paths in 16 bytes, and hears only of those that differ.
 */
#pragma once

#include "ccsync/tree/tree.h"

struct hash expected_digest(const struct listing *listing);

/* False, with `listing` empty, unless the stored listing has this digest. */
bool expected_load(const char *root, struct hash digest, struct listing *listing);
/* Does nothing where the root has no TREE_STATE, or cannot be written. */
void expected_store(const char *root, const struct listing *listing);
