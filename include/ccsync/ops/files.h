/*
 * cp, mkdir, mv and rm, with the checks that need a host's settings: they warn of a target on
 * scratch, keep a tree off nearline, and protect home, group and scratch folders. When today's
 * scratch warning has been given already, `note` gets a few words for the summary line.
 */
#pragma once

#include "ccsync/base/text.h"
#include "ccsync/files/copy.h"
#include "ccsync/files/remove.h"
#include "ccsync/ops/files/endpoints.h"

/* copy_run with those checks. `host` is the target's, or NULL for this machine. */
bool files_copy(const struct copy_request *request, const struct endpoint *host,
	struct copy_report *report, struct short_text *note, struct error *err);
/* Sets `err` to one of the report's problems. After a full disk, asks the host for the limit. */
void files_copy_problem(const struct copy_report *report, size_t number,
	const struct endpoint_operand *target, struct error *err);

/* Moves what the other operands match to the last one. `moved` gets their paths. */
bool files_move(const struct endpoints *endpoints, bool replace, struct strlist *moved,
	struct short_text *note, struct error *err);
/* Removes what the operands match. It supplies `how.protected_paths`. */
bool files_remove(const struct endpoints *endpoints, struct remove_options how, struct error *err);
/* Makes the folders that the operands spell, in turn. `made` gets their paths. */
bool files_make_folders(
	const struct endpoints *endpoints, bool parents, struct strlist *made, struct error *err);
