/* Recognising what another checkout pushed as a version that this one has had through git. */
#pragma once

#include "sync/observe/observe.h"

/* Sets `run.known_version` on conflicts that are disputed or were never synced, if git has that. */
bool known_versions_find(const struct observation *o, struct error *err);
