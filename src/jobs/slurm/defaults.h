/* Default options for sbatch, which give way to a job's own. Nothing here does I/O. */
#pragma once

#include "ccsync/base/error.h"
#include "ccsync/base/strlist.h"

/* Splits the setting `sbatch`, which may be NULL. Fails if it holds anything but options. */
bool defaults_read(struct strlist *defaults, const char *setting, struct error *err);

/* Drops those that one of the `given` options sets, or rules out. */
void defaults_drop_given(struct strlist *defaults, const struct strlist *given);
