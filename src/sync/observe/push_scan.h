/* Scanning the project for a push, with the folders and links that earlier runs brought into it. */
#pragma once

#include "ccsync/select/selection.h"
#include "sync/observe/observe.h"

struct push_scan {
	struct observation *observation;
	const struct strlist *paths, *only; /* NULL for no limit */
	struct selection selection;
	struct strlist named;    /* to be sent, whatever hides them */
	struct strlist folders;  /* that earlier pushes named, and that are part of the project */
	struct strlist links;    /* of this machine, that a push or pull followed */
	struct strlist released; /* named to --delete or --keep, and outside the project */
};

/* Knows only its limits so far. */
struct push_scan push_scan_new(struct observation *o);
/* Fills in all but `released`. The record has yet to take in the selection. */
bool push_scan_project(struct push_scan *push, struct error *err);
/* Takes the paths of the option `also` into the record, if the selection lacks one. */
bool push_scan_also(const struct push_scan *push, struct error *err);
void push_scan_free(struct push_scan *push);

/* A result that push has sent is an ordinary file on that remote. */
bool push_scan_is_result(const struct push_scan *push, const struct record_row *row);
/* The way to stop keeping a named path up to date is to list it in .ccsyncignore. */
bool push_scan_newly_ignored(const struct push_scan *push, const struct record_row *row);
/* True if the path is now a link on this machine. */
bool push_scan_is_link(const struct push_scan *push, const char *path, bool to_folder);
/* True at or below one of `links`, unless that has been removed and so hides nothing. */
bool push_scan_behind_link(const struct push_scan *push, const char *path);
/* Has this machine's tree follow the link. */
void push_scan_follow(const struct push_scan *push, const char *path);
