/* Where a push or a copy may write: not on nearline, and on scratch only with a warning. */
#pragma once

#include "ccsync/storage/path_info.h"

/* Refuses nearline, and a whole home, group or scratch folder. `shown` is for the message. */
bool write_check_destination(
	const struct layout *layout, const char *shown, const char *resolved, struct error *err);

/*
 * Refuses a destination on nearline or in place of a home folder, and warns of one on scratch.
 * When today's warning has been given already, `brief` gets a few words for the summary line, and
 * is empty otherwise. Costs no round trip, unless the destination was never looked at.
 */
bool write_check_before_push(
	const struct storage_context *storage, struct short_text *brief, struct error *err);

/* Looks at the destination now. If it is in another area than before, as write_check_before_push.
 */
bool write_check_again(
	const struct storage_context *storage, struct short_text *brief, struct error *err);

/*
 * Looks at the destination again if that was last done a day ago, or if `moved` says that it may be
 * another folder now (files were missing there). Call it once the summary has been printed.
 */
void write_check_after_push(const struct storage_context *storage, bool moved);

/*
 * Like write_check_before_push, for any path that is about to be written: absolute or relative to
 * the home folder, existing or not. Only a `whole_tree` is refused on nearline. One round trip, in
 * which it fills `info`; the caller frees that.
 */
bool write_check_path(const struct storage_context *storage, const char *path, bool whole_tree,
	struct path_info *info, struct short_text *brief, struct error *err);
