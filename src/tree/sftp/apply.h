/* tree_apply over SFTP. */
#pragma once

#include "ccsync/tree/tree.h"

bool sftp_apply(struct tree *base, const struct tree_apply *apply, struct error *err);
