/* For each path, what both sides held at the last sync, and what each was last seen to hold. */
#pragma once

#include "ccsync/tree/listing.h"

/* While the stamp stays the same, the hash holds. */
struct seen {
	struct stamp stamp;
	struct hash hash;
	const char *link; /* not stored */
	enum fault fault; /* not stored */
	bool hashed;
	bool followed; /* not stored */
};

/* The version that both sides had. ENTRY_ABSENT: they never agreed. */
struct base {
	struct hash hash;
	uint64_t size;
	enum entry_type type;
	uint16_t mode[SIDE_COUNT];
};

enum row_flag {
	ROW_MADE_HERE = 1 << 0, /* which side made the base version; neither, if it was adopted */
	ROW_MADE_THERE = 1 << 1,
	ROW_FOLLOWED_HERE = 1 << 2, /* a link that was named to push, and stays followed */
	ROW_FOLLOWED_THERE = 1 << 3,
	ROW_SENT = 1 << 4,  /* push sent it, or adopted it while git tracked it, so may remove it */
	ROW_NAMED = 1 << 5, /* sent only because it was named: kept up to date, never removed */
	ROW_PUSHED = 1 << 6, /* the last push looked at it, so the next will ask about it at once */
	ROW_DISPUTED = 1 << 7, /* another checkout has pushed since the sides last agreed on it */
	ROW_HELD = 1 << 8,     /* its removal waits for --delete or --keep */
	ROW_PULLED_THROUGH = 1 << 9, /* a link on one side, which the last pull of it followed */
	ROW_UNBARRED = 1 << 10,      /* .ccsyncignore hid it already when it was named */
	ROW_STORED_FLAGS = (1 << 11) - 1,
	/* For one run. */
	ROW_ACTIVE = 1 << 16,  /* the run looks at it on both sides; its parents are active too */
	ROW_TRACKED = 1 << 17, /* by git */
	ROW_RESULT = 1 << 18,  /* an untracked file that pull created */
	ROW_LIFTED = 1 << 19,  /* only naming brings it into the push */
	ROW_SCANNED = 1 << 20, /* the scan of the project found it, or found it gone */
	ROW_IGNORED = 1 << 21, /* since it was last pushed */
	ROW_STUCK = 1 << 22,   /* a removed folder that is not empty there */
	ROW_FORGOTTEN = 1 << 23,
	ROW_ON_THE_WAY = 1 << 24, /* not part of the push: only a path below it is */
	ROW_OCCUPIED = 1 << 25,   /* the target's folder holds something that has no active row */
};

struct record_row {
	const char *path;
	struct base base;
	struct seen seen[SIDE_COUNT];
	uint32_t flags;
	uint32_t parent; /* the index of its folder's row; set by record_link */
};

/* What a push moved to the trash. */
struct record_removal {
	int64_t time;
	uint64_t files, bytes;
};

struct record {
	struct record_row *items; /* sorted, but for those added since the last record_sort */
	size_t count, capacity, sorted;
	struct {
		struct record_removal *items; /* of the last day */
		size_t count, capacity;
	} removals;
	struct hash rival;    /* the last push by another checkout that has been allowed for */
	int64_t sweep_at;     /* when something in a trash will next be due to go; 0: not known */
	struct hash checksum; /* as loaded or last saved; zero if it is new */
	struct arena strings;
};

/* A record that is missing, damaged or made for another `address` is empty. */
bool record_load(struct record *record, const char *path, const char *address, struct error *err);
/* False if the bytes after the file's first line are damaged. */
bool record_parse(struct record *record, struct reader body, const char *address);
/* Writes it if it changed. Forgotten rows, and those with nothing worth keeping, are left out. */
bool record_save(struct record *record, const char *path, const char *address, struct error *err);
bool record_keeps(const struct record_row *row);
void record_free(struct record *record);

/* Among the sorted rows; or NULL. */
struct record_row *record_find(const struct record *record, const char *path);
/*
 * The path's row, which is added if need be and is valid until the next addition. Paths must be
 * given in order between calls to record_sort; `cursor` starts at 0 for each such series.
 */
struct record_row *record_row(struct record *record, const char *path, size_t *cursor);
void record_sort(struct record *record);
/* Adds and activates the parents of active rows, "" included, and sets their `parent`. */
void record_link(struct record *record);

/* Takes in what a tree says now, keeping the old hash if that still holds. */
void record_observe(struct record *record, struct seen *seen, const struct entry *entry);
/* The ROW_FOLLOWED_ flags for what was seen. */
uint32_t record_followed(const struct record_row *row);
/* True if sending it in this run earns it ROW_NAMED. */
bool record_is_named(const struct record_row *row);
/* What was seen, as the past for tree_stat. It borrows the path. */
struct entry record_entry(const struct record_row *row, enum side side);
/* Makes what `maker` was seen to hold the base version. SIDE_COUNT: both held it already. */
void record_agree(struct record_row *row, enum side maker);
