/* The hosts that the user's ssh configuration names. `ssh -G` cannot list them. */
#pragma once

#include "ccsync/base/strlist.h"

/* Adds those that are not patterns, from $CCSYNC_SSH_CONFIG or ~/.ssh/config and its includes. */
void aliases_list(struct strlist *hosts);
