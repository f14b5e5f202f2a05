/* Putting paths into a snapshot's folder, each file in the cheapest way that works. */
#pragma once

#include "ccsync/jobs/cluster.h"
#include "ccsync/jobs/snapshot/catalog.h"
#include "ccsync/transfer/meter.h"

/* Old content that the laptop has kept. `file` has the path, the hash and the size. */
struct fill_stored {
	bool (*read)(void *context, const struct listing_entry *file, struct buf *content);
	void *context;
};

/* A path to make, and where a file's content can be had if no other snapshot has it. */
struct fill_path {
	struct catalog_row *row; /* gets the stamp of what was made */
	struct stamp replaces;
	const char *copy_folder;          /* on the cluster, and resolved; holds `copy` */
	const struct listing_entry *copy; /* or NULL */
	bool on_laptop;                   /* at the same path in the project */
};

struct fill {
	const struct cluster *cluster;
	const struct catalog *catalog; /* with its rows and its lock */
	const char *destination;       /* resolved */
	const char *folder;            /* the snapshot's */
	const char *existing;          /* a folder above it, below which all may be missing */
	struct {
		struct fill_path *items;
		size_t count, capacity;
	} paths;
	struct fill_stored stored; /* may be empty */
	struct meter meter;        /* likewise */
	/* Results. */
	struct strlist lost; /* the files whose content is nowhere to be had */
	size_t sent;         /* from the laptop */
};

/*
 * Makes the folder and the paths. A file may be made writable for having been edited in an earlier
 * snapshot. Refuses what will not fit, and fails on any fault; lost files are no failure.
 */
bool fill_run(struct fill *fill, struct error *err);
void fill_free(struct fill *fill);
