/*
 * What runs that did not finish had meant to write to one tree. It lets the next run resume their
 * temporary files, remove them, and recognize content that had arrived.
 */
#pragma once

#include "ccsync/tree/tree.h"

enum journal_note_kind {
	JOURNAL_TEMPORARY, /* `run` may have a temporary file for `path`; `stamp` is the source's */
	JOURNAL_CHECKPOINT, /* that file's first `stamp.size` bytes should have `hash` */
	JOURNAL_INTENT, /* `path` was about to get `hash`, and the type, size and mode in `stamp` */
	JOURNAL_KIND_COUNT,
};

struct journal_note {
	enum journal_note_kind kind;
	const char *path;
	struct tree_run_id run;
	struct stamp stamp;
	struct hash hash;
	int64_t time;
	bool covered; /* this run decides about its path, so no later one will resume it */
	bool settled; /* it is of no more use */
};

struct journal {
	struct journal_note
		*items; /* those of earlier runs, by path and then in the order written */
	size_t count, capacity;
	struct arena strings;
	char *path;
	int fd;
	uint64_t whole_bytes; /* of the file, without a half-written last note */
	struct buf unwritten;
};

/* Reads the file if there is one. Whoever writes makes sure that nobody else does. */
bool journal_open(struct journal **journal, const char *path, struct error *err);
/* The first note for the path, or the place where it would be. */
size_t journal_find(const struct journal *journal, const char *path);
/* True if there is a note at `index`, and it is for the path. */
bool journal_is_about(const struct journal *journal, size_t index, const char *path);

/* A note counts once it is flushed. */
void journal_add(struct journal *journal, const struct journal_note *note);
bool journal_flush(struct journal *journal, struct error *err);

/*
 * Forgets all intents, and all that was added, once transfer_run has succeeded and the caller has
 * stored its outcome. Earlier temporary files that are still there stay known.
 */
bool journal_settle(struct journal *journal, struct error *err);
void journal_free(struct journal *journal);
