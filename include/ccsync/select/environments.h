/* Folders of installed packages, which work only on the machine that made them. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/tree/filter.h"

/* The type of `name` in a folder, or STAMP_ABSENT. */
typedef enum stamp_type environments_probe(
	const void *context, const char *folder, const char *name);

/* Ignore rules for what `python -m venv .` mixes into the project itself. */
extern const char environments_in_root[];
extern const char environments_python[];

/* The kind of environment that the folder is, such as `environments_python`; or NULL. */
const char *environments_kind(const char *folder, environments_probe *probe, const void *context);

/*
 * Takes the environments out of a sorted listing, but for those that are `named`. Adds
 * "PATH/ (KIND)" to `dropped` for each.
 */
void environments_drop(
	struct listing *listing, const struct strlist *named, struct strlist *dropped);
/* Makes a scan through the filter report the names by which environments are known. */
void environments_let_through(struct filter *filter);
