/*
 * What the laptop knows of one remote's snapshots, in .ccsync/snapshots/REMOTE/. Snapshots are
 * numbered, and each version of a path has one row for a whole run of them, so the catalog grows
 * with the edits and not with the project. Reading needs no lock.
 */
#pragma once

#include "ccsync/config/project.h"

/* The folder of the destination that has a link for each snapshot job. */
#define CATALOG_RUNS "slurm-runs"

enum catalog_origin {
	CATALOG_PROJECT, /* the laptop's */
	CATALOG_SHARED,  /* a link to the destination's own */
	CATALOG_LOOSE,   /* a copy of the destination's own; `hash` is of that file's path and stamp
			  */
	CATALOG_ORIGIN_COUNT,
};

struct catalog_row {
	const char *path;
	const char *link; /* a link's text, or "" */
	struct hash hash;
	struct stamp stamp;   /* as it was made on the cluster, with no ctime or inode */
	uint32_t first, last; /* the snapshots that have it */
	enum catalog_origin origin;
	bool writable; /* a file that shares its inode with no other snapshot */
	bool edited;   /* the cluster has been seen to change this path */
};

struct catalog_rows {
	struct catalog_row *items;
	size_t count, capacity;
};

enum catalog_state {
	CATALOG_UNFINISHED, /* it is being filled, so no job has run there */
	CATALOG_WHOLE,
	CATALOG_CLEARED,
	CATALOG_STATE_COUNT,
};

struct catalog_snapshot {
	const char *folder; /* absolute and resolved */
	int64_t used;       /* no job was submitted there later */
	uint32_t number;    /* 0 while it is unfinished */
	enum catalog_state state;
};

struct catalog {
	char *folder;
	int lock;
	struct {
		struct catalog_snapshot *items;
		size_t count, capacity;
	} snapshots;
	struct catalog_rows rows; /* after catalog_load_rows; later versions come later */
	struct arena strings;
};

enum catalog_access { CATALOG_READ, CATALOG_WRITE, CATALOG_WRITE_IF_FREE };

/*
 * Reads the list of snapshots. CATALOG_WRITE waits for the lock; with CATALOG_WRITE_IF_FREE the
 * list is empty if another command has it. Close the catalog even after a failure.
 */
bool catalog_open(struct catalog *catalog, const struct project *project, const char *remote,
	enum catalog_access access, struct error *err);
bool catalog_load_rows(struct catalog *catalog, struct error *err);
void catalog_close(struct catalog *catalog);

/* Each reads what follows a file's first line. False, with nothing added, if that is damaged. */
bool catalog_parse_snapshots(struct catalog *catalog, struct reader body);
bool catalog_parse_rows(struct catalog *catalog, struct reader body);

/* The snapshot whose folder holds the absolute path, or NULL. */
struct catalog_snapshot *catalog_find(const struct catalog *catalog, const char *path);
/* Adds an unfinished one. Pointers to the others become invalid, as they do in catalog_drop. */
struct catalog_snapshot *catalog_add(struct catalog *catalog, const char *folder);
void catalog_drop(struct catalog *catalog, struct catalog_snapshot *snapshot);
/* Saves the list alone. */
bool catalog_save(const struct catalog *catalog, struct error *err);

/* A snapshot's rows, sorted by path. The caller frees the array; its texts are the catalog's. */
struct catalog_rows catalog_rows_of(
	const struct catalog *catalog, const struct catalog_snapshot *snapshot);
void catalog_rows_sort(struct catalog_rows *rows);
/* In sorted rows; or NULL. */
struct catalog_row *catalog_rows_find(const struct catalog_rows *rows, const char *path);
/* True if what was found at the row's path is what was put there. Its mode plays no part. */
bool catalog_row_is_intact(const struct catalog_row *row, const struct listing_entry *found);

/* Saves that the snapshot is whole, was used just now, and holds these rows. */
bool catalog_commit(struct catalog *catalog, struct catalog_snapshot *snapshot,
	const struct catalog_rows *rows, struct error *err);
