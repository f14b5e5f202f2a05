/*
 * One interface to a file tree, wherever it is: on this machine, behind the helper, or behind SFTP.
 *
 * Every call takes a batch and pipelines it. A call returns false only when the whole of it failed
 * (the link broke, the lease is taken); how each path fared is in its `fault`. Paths are
 * relative to the root and pass path_is_safe; "" is the root. A tree serves one call at a time.
 *
 * Links in the root's own path are followed. Below it, nothing is read, written or removed through
 * a link, unless `follow` or `follow_all` says so: such a path acts as what it leads to, or as the
 * link itself if it leads nowhere.
 */
#pragma once

#include <sys/types.h>

#include "ccsync/base/buf.h"
#include "ccsync/base/strlist.h"
#include "ccsync/os/stream.h"
#include "ccsync/tree/change.h"
#include "ccsync/tree/filter.h"
#include "ccsync/tree/listing.h"
#include "ccsync/tree/op.h"

/* What ccsync keeps in a synced tree. */
#define TREE_STATE ".ccsync"
#define TREE_LEASE TREE_STATE "/lease" /* a link whose text names the checkout that is writing */
#define TREE_OWNER TREE_STATE "/owner" /* the last writer's lease, renamed when it finished */
#define TREE_TRASH TREE_STATE "/trash"
#define TREE_PREVIOUS TREE_STATE "/previous" /* the short-lived part of the trash */

#define TREE_WHOLE_FILE UINT64_MAX

/* ---- Scanning ---- */

struct tree_scan {
	const char *const *folders; /* what to look into; those that are missing give nothing */
	size_t folder_count;
	unsigned depth;              /* 1: only their own entries. 0: no limit */
	const char *name_glob;       /* if set, only entries of such a name are reported */
	size_t limit;                /* stop after reporting this many entries. 0: no limit */
	bool skip_private;           /* neither report nor enter .git and .ccsync */
	const struct filter *filter; /* the same for what it judges FILTER_OUT; or NULL */
	/*
	 * With depth 1, or NULL: for each folder, the sum of tree_name_digest over the names that
	 * the caller knows. If those are all that the scan would give of it, it need give none.
	 */
	const uint32_t *known;
};

uint32_t tree_name_digest(const char *name);

/*
 * Gets each entry in no fixed order, from one thread at a time; the entry is only lent. A folder
 * that cannot be read in full is reported with `fault` set, and only then is one of `folders`
 * itself reported. It may also have been reported without the fault; listing_sort keeps the fault.
 */
typedef void tree_scan_visitor(void *context, const struct listing_entry *entry);

/* ---- Describing a basis ---- */

enum tree_basis_kind {
	TREE_BASIS_NONE,      /* only the hash */
	TREE_BASIS_SIGNATURE, /* librsync's */
	TREE_BASIS_CHUNKS,    /* content-defined chunks */
	TREE_BASIS_KIND_COUNT,
};

struct tree_basis {
	enum tree_basis_kind kind;
	struct buf data;
};

struct tree_description {
	const char *path;
	uint64_t offset, length; /* the range; 0 and TREE_WHOLE_FILE for all of it */
	struct tree_basis basis; /* in: `kind`. Out: `data`, which the caller frees */
	bool seen_as_file;       /* as in struct tree_fetch */
	/* Results. */
	enum fault fault;
	struct hash hash;
	uint64_t size; /* of what was hashed */
};

/* ---- Producing content ---- */

struct tree_sink {
	bool (*put)(void *context, const struct op *op, struct error *err);
	void *context;
};

struct tree_fetch {
	const char *path;
	uint64_t size;   /* as last seen; only a hint for reading ahead */
	uint64_t offset; /* the receiver has the bytes before this one */
	/*
	 * TREE_WHOLE_FILE: up to the size that the file has when it is opened. A file that only
	 * grows meanwhile arrives as a true prefix; one that is rewritten fails with
	 * FAULT_UNSTABLE. Anything else: a plain range, whose OP_END speaks of that range alone.
	 */
	uint64_t length;
	/* With TREE_WHOLE_FILE and an offset, a tree without `hashes_in_place` continues this hash.
	 */
	const struct hasher *before_offset;
	const struct tree_basis *basis; /* or NULL. Only for a tree that `makes_deltas` */
	bool seen_as_file; /* a moment ago, so it can be opened without a look for a FIFO first */
	bool want_chunks;
	bool guess_growth; /* with chunks: spare their hashes if the file seems only to have grown
			    */
};

/* ---- Applying changes ---- */

/* What has reached the disk, and would outlive a loss of power. */
enum tree_durability {
	TREE_DURABLE_NOTHING,
	TREE_DURABLE_REPLACEMENTS, /* content, before it replaces anything */
	TREE_DURABLE_ALL,          /* all content and names, on return; needs `copies_in_place` */
	TREE_DURABLE_COUNT,
};

/* What must be so for an apply to begin. Otherwise it succeeds with each change FAULT_SKIPPED. */
struct tree_condition {
	const char *resolved;   /* an absolute path that exists and has no link in it; or NULL */
	struct listing entries; /* each has this type and hash, and a file this mode */
};

struct tree_apply {
	struct change *changes; /* sorted by changes_sort; no path twice in one kind */
	size_t count;
	const char *run;   /* a short word that no other run uses, for temporary names */
	const char *trash; /* the folder of this run's trash, which is made private on first use */
	/* From previous_version_new_run, or NULL: where changes without `trash` keep what they
	 * replace. */
	const char *previous;
	/*
	 * If set, make the root if need be and take TREE_LEASE with this text first, renew it while
	 * working, and rename it to TREE_OWNER at the end. A lease with the same text, or an
	 * expired one, is taken over; any other fails the call with ERROR_CONFLICT, and so does
	 * losing the lease, which stops the work.
	 */
	const char *lease;
	enum tree_durability durable;
	bool read_back; /* a tree without `hashes_in_place` downloads each file before its rename */
	/*
	 * Called once if there is a CHANGE_FILE, to put content into `sink` in the order of the
	 * changes, with each one's index. A change that gets none ends as FAULT_SKIPPED. When the
	 * disk is full the sink may fail, to stop the feed; the call then still succeeds, with the
	 * cause in the faults. If the link or the feed breaks, a large temporary file is left for
	 * resuming.
	 */
	bool (*feed)(void *context, const struct tree_sink *sink, struct error *err);
	void *context;
};

/* ---- The tree ---- */

struct tree_place {
	const char *path; /* any path, relative to the root or absolute */
	/* Results. */
	enum fault fault;
	char *resolved; /* absolute, without links; the caller frees it */
	bool has_space; /* the rest is known */
	uint64_t bytes_free, bytes_total, files_free, files_total;
};

struct tree;

struct tree_ops {
	bool (*stat_send)(struct tree *, struct listing *, struct error *); /* may be NULL */
	bool (*stat_wait)(struct tree *, struct listing *, struct error *);
	bool (*remember)(struct tree *, const struct listing *, const struct listing *,
		struct error *); /* may be NULL */
	bool (*scan)(struct tree *, const struct tree_scan *, tree_scan_visitor *, void *,
		struct error *);
	bool (*describe)(struct tree *, struct tree_description *, size_t, struct error *);
	bool (*produce)(struct tree *, const struct tree_fetch *, size_t, const struct tree_sink *,
		struct error *);
	bool (*apply)(struct tree *, const struct tree_apply *, struct error *);
	bool (*locate)(struct tree *, struct tree_place *, size_t, struct error *);
	void (*free)(struct tree *);
};

struct tree {
	const struct tree_ops *ops;
	char *root;            /* absolute, or relative to the home (if remote) or current folder */
	char *host;            /* for messages; NULL on this machine */
	struct strlist follow; /* links to follow; the caller may add to it */
	bool follow_all; /* follow every link, as scp does; a scan reports loops as FAULT_LOOP */
	bool hashes_in_place; /* it hashes a file without a download */
	bool makes_deltas;    /* it describes bases, and makes and takes OP_COPY */
	/* Without that, it may still take OP_COPY from a chunk list, but checks only samples. */
	bool splices;
	bool copies_in_place; /* CHANGE_COPY always works, and checks the hash */
	/* If set, gives permissions that new paths lack, beyond those that the tree's umask hides.
	 */
	bool (*find_umask)(void *context, mode_t *mask, struct error *err);
	void *umask_context;
	/* On this machine only: if set, that tree's trash is used, with `trash_prefix` before
	 * paths. */
	struct tree *trash_tree;
	const char *trash_prefix;
	/* Behind the helper only: if set, each apply depends on it. */
	const struct tree_condition *condition;
	/* To a remote tree's host, or from the helper's own tree to its client; or else NULL. */
	const struct stream *stream;
};

/* For implementations: fills in the common fields, copying the strings. */
void tree_init(struct tree *tree, const struct tree_ops *ops, const char *host, const char *root);
/* For implementations that run next to the files: turns on all three abilities. */
void tree_set_in_place(struct tree *tree);
void tree_free(struct tree *tree);
bool tree_follows(const struct tree *tree, const char *path);
enum side tree_side(const struct tree *tree);
/* "host:root/path" or "root/path", for messages. The caller frees it. */
char *tree_display(const struct tree *tree, const char *path);
/* fault_error, naming the path as tree_display does. */
bool tree_error(const struct tree *tree, enum fault fault, const char *verb, const char *path,
	struct error *err);
/* For implementations: op_in_order for what a feed brings, which may only be for a CHANGE_FILE. */
bool tree_accept_op(const struct tree_apply *apply, struct op_order *order, const struct op *op,
	struct error *err);
/* For implementations: the ERROR_CONFLICT for a lease that another checkout holds. */
bool tree_lease_error(const struct tree *tree, struct error *err);

/*
 * Fills in each entry of the listing from its path, links with their text and hash. An entry whose
 * parent is a link may describe what lies behind it: list the parents too, where that matters.
 *
 * On entry, a file's stamp and hash may say what it was last time. The hash is then kept if the
 * stamp was not racy and still matches; otherwise a tree that `hashes_in_place` hashes the file
 * again if its size is the same. In a listing with `hashed` entries, which must be sorted, `uid`,
 * `gid` and `atime` may be left unset.
 */
bool tree_stat(struct tree *tree, struct listing *listing, struct error *err);
/*
 * The same in two halves, so that several listings share a round trip. Wait in sending order.
 * Any call that sends no content may come between the two, on any tree of that machine, and behind
 * the helper one with little content too. It shares the round trip, and a remote tree carries it
 * out after the stat, unless the listing is `remembered`.
 */
bool tree_stat_send(struct tree *tree, struct listing *listing, struct error *err);
bool tree_stat_wait(struct tree *tree, struct listing *listing, struct error *err);
/*
 * Says that the sorted listing which the next command will stat, marked `remembered`, is no longer
 * `before` but `after`, so that it need not be sent. Does not wait.
 */
bool tree_remember(struct tree *tree, const struct listing *before, const struct listing *after,
	struct error *err);

bool tree_scan(struct tree *tree, const struct tree_scan *scan, tree_scan_visitor *visit,
	void *context, struct error *err);
/* A basis needs `makes_deltas`. Without `hashes_in_place`, each file costs a download. */
bool tree_describe(
	struct tree *tree, struct tree_description *items, size_t count, struct error *err);
/* Puts every fetch into the sink, in order, with its position as the index. */
bool tree_produce(struct tree *tree, const struct tree_fetch *fetches, size_t count,
	const struct tree_sink *sink, struct error *err);
/* When it fails, a change whose outcome is unknown has FAULT_SKIPPED. */
bool tree_apply(struct tree *tree, const struct tree_apply *apply, struct error *err);
/* realpath and statvfs. */
bool tree_locate(struct tree *tree, struct tree_place *places, size_t count, struct error *err);

/* A run's word: eight random hexadecimal digits. */
struct tree_run_id {
	char text[9];
};

struct tree_run_id tree_new_run(void);
/* ".ccsync-RUN-HASH.part" in the folder of `path`. The caller frees it. */
char *tree_temporary_name(const char *path, const char *run);
bool tree_is_temporary_name(const char *name);
