/* Keeps what comes from a cluster out of .git and .ccsync, whose hooks and settings get obeyed. */
#pragma once

#include "ccsync/base/error.h"

/* True if the local path, which need not exist, is in such a folder or leads into one. */
bool private_paths_contain(const char *path);

/*
 * Refuses to copy a host's `source` to the local `target`, by scp's rules, if it would be or lie in
 * such a folder. What is found below a source is the copy's own concern.
 */
bool private_paths_check_download(const char *source, const char *target, struct error *err);
