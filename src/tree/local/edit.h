/* The changes to the local tree that need no content from the feed. */
#pragma once

#include "tree/local/install.h"

/* Carries out any change but CHANGE_FILE. Thread-safe. */
enum fault local_edit_apply(const struct local_install_context *context, struct change *change);
