/* A part of a project, as a short list of paths of which none lies below another. */
#pragma once

#include "ccsync/base/strlist.h"

/* Past this many paths, one pass over everything is the quicker way. */
enum { REGION_PATHS_MAX = 256 };

/* A list that would grow too long becomes "" alone. */
void region_add(struct strlist *region, const char *path);
void region_add_all(struct strlist *region, const struct strlist *paths);
bool region_is_everything(const struct strlist *region);
