/* The tree on this machine. The helper serves this same tree on the cluster. */
#pragma once

#include "ccsync/tree/tree.h"

/* The root need not exist yet. */
struct tree *local_tree_new(const char *root);
