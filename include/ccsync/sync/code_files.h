/*
 * The files and links that make up the project's code: all that a push sends, but for named
 * folders, and the source files that were pulled. Each listing is sorted and has every hash.
 * Nothing here asks the cluster, so `pair->remote` may be NULL.
 */
#pragma once

#include "ccsync/sync/sync.h"

/* As the last push left them in the destination, edits made there included. Times are the laptop's.
 */
bool code_files_pushed(const struct sync_pair *pair, struct listing *files, struct error *err);

enum code_files_view {
	CODE_FILES_HERE,
	CODE_FILES_AFTER_PUSH, /* a known edit on the cluster stands, if there is none here */
};

/* As they are on the laptop now. The paths of `also` count even if a rule hides them. */
bool code_files_scan(const struct sync_pair *pair, const struct listing *also,
	enum code_files_view view, struct listing *files, struct error *err);
