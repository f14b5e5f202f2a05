/* The condition of an apply: how it travels, and how the helper checks it. */
#pragma once

#include "ccsync/tree/tree.h"

void condition_write(struct buf *b, const struct tree_condition *condition);
/* Takes the rest of `r`. Free the entries even if it fails; they own all strings. */
bool condition_read(struct reader *r, struct tree_condition *condition);
/* True if it is met, as an empty one always is. */
bool condition_holds(struct tree *tree, const struct tree_condition *condition);
