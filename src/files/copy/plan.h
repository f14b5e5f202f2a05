/* Decides what a copy does with each path. Nothing here touches a tree. */
#pragma once

#include "ccsync/tree/tree.h"

enum copy_verdict {
	COPY_WRITE,       /* a file is sent, or a folder is made */
	COPY_PRESENT,     /* it is there already */
	COPY_SPECIAL,     /* a FIFO, socket or device within a folder: skipped */
	COPY_STATE,       /* a .ccsync folder of the cluster: skipped */
	COPY_GUARDED,     /* the top of a local .git or .ccsync that would have changed */
	COPY_UNREADABLE,  /* `fault` is the source's */
	COPY_UNWRITABLE,  /* `fault` is the target's */
	COPY_WITH_PARENT, /* the verdict on a folder above it covers it */
};

struct copy_item {
	const char *from, *to; /* in the source tree and in the target tree */
	struct stamp source, target;
	int64_t atime;           /* the source's */
	struct hash target_hash; /* or zero */
	enum fault fault;        /* on entry, why the source cannot be read in full */
	enum fault target_fault; /* why the target could not be examined */
	bool top;                /* an operand, or a match of one */
	bool resumed;            /* a folder that an interrupted run of this copy made */
	bool implied; /* a folder that is made to hold the sources, and is no copy of one */
	bool leads_to_private; /* the target is a link into a .git or .ccsync */
	bool same;             /* both are files, and are known to have equal content */
	enum copy_verdict verdict;
};

struct copy_items {
	struct copy_item *items;
	size_t count, capacity;
	struct arena strings; /* owns each `to` */
};

struct copy_policy {
	bool preserve;
	bool download;      /* from a host to this machine */
	bool hash_in_place; /* neither tree must send a file to hash it */
	bool read_all;      /* no remembered hash is trusted */
	/* If the host can copy the files itself: the source's root, as an absolute path. */
	const char *source_folder;
};

/* Sorts by `to`. Keeps one item for each path: any other is the same file, or a folder too. */
void copy_items_sort(struct copy_items *items);

/* True if the two files may be equal, and finding out is likely to cost less than it saves. */
bool copy_worth_comparing(const struct copy_item *item, const struct copy_policy *policy);

/* True if the host can copy a source with this stamp, so that its content is not sent. */
bool copy_stays_on_host(const struct stamp *source, const struct copy_policy *policy);

/* Gives each of the sorted items its verdict, and adds the changes, which borrow their paths. */
void copy_plan(struct copy_items *items, const struct copy_policy *policy, struct changes *changes);
