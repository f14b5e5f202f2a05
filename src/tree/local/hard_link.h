/* Second names for files of the local tree that are as the caller knows them. Thread-safe. */
#pragma once

#include "tree/local/at_path.h"

/* CHANGE_HARD_LINK and CHANGE_LINK_FILES. */
enum fault local_hard_link_file(const struct at_path_root *root, const struct change *change);
enum fault local_hard_link_files(const struct at_path_root *root, const struct change *change);
