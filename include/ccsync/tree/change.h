/* One change to a tree, and the order in which changes are carried out. */
#pragma once

#include "ccsync/tree/listing.h"

/* In the order in which they are carried out. */
enum __attribute__((packed)) change_kind {
	CHANGE_REMOVE, /* a file or link; with `trash`, also a whole folder */
	CHANGE_CLEAR,  /* CHANGE_RMDIR, early: the folder makes way for something else */
	CHANGE_MKDIR,  /* a folder may be there already. On "", makes the root and its parents */
	CHANGE_COPY,   /* from the file `from` in this tree, if that has `hash` */
	CHANGE_MOVE,   /* rename `from`, of any type, if it still matches `from_expect` */
	CHANGE_LINK,   /* `from` is the text */
	/*
	 * A second name, where there is none, for the file `from`. FAULT_MISMATCH unless that is
	 * still `from_expect` by stamp_same_content and by its mode. It has no `result`.
	 */
	CHANGE_HARD_LINK,
	/*
	 * The same in the folder `path`, for each read-only file of the folder `from`, or for none.
	 * FAULT_MISMATCH unless there are `size` of them, and change_add_linked makes `hash` of
	 * them. It needs `copies_in_place`.
	 */
	CHANGE_LINK_FILES,
	CHANGE_FILE,  /* the content comes from the feed; OP_COPY reads the file at `path` */
	CHANGE_RMDIR, /* an empty folder, or FAULT_NOT_EMPTY */
	CHANGE_ATTRS, /* the mode, times or group of a file or folder */
	CHANGE_KIND_COUNT,
};

enum __attribute__((packed)) change_mode_rule {
	/* A path that exists keeps its mode, but for `mode_changed`; a new one is as the next. */
	CHANGE_MODE_KEEP,
	CHANGE_MODE_MASKED, /* `mode` less the tree's umask */
	CHANGE_MODE_EXACT,  /* `mode` */
	CHANGE_MODE_COUNT,
};

enum __attribute__((packed)) change_time_rule {
	CHANGE_TIME_ARRIVAL, /* now, by the tree's clock; files only. CHANGE_ATTRS leaves the times
			      */
	CHANGE_TIME_SOURCE,  /* `atime`, and OP_END's mtime or else `mtime_ns`; moves keep theirs */
	CHANGE_TIME_COUNT,
};

/*
 * A file is written beside its path under tree_temporary_name, never with wider permissions than
 * it will have, and is renamed into place only once it is whole. Below a setgid root, all that is
 * made takes the root's group. A folder never loses setgid. A file that replaces a file takes its
 * group and its ACL, and where it cannot, it gets a narrower mode.
 */
struct change {
	const char *path;
	/*
	 * Where the content comes from. CHANGE_FILE: a path in the source tree, or NULL for `path`.
	 * CHANGE_COPY, CHANGE_MOVE and CHANGE_HARD_LINK: a path in this tree. CHANGE_LINK: the
	 * text.
	 */
	const char *from;
	struct stamp expect; /* what must be at `path`, or it is left alone with FAULT_STALE */
	/* As last seen: the stamp of `from`, and the hash and size of the new content. */
	struct stamp from_expect;
	struct hash hash;
	uint64_t size;
	/*
	 * CHANGE_FILE: if not 0, `partial` is an earlier temporary file that starts with this many
	 * bytes of the content. It is taken over, and the feed brings the rest.
	 */
	uint64_t resume;
	const char *partial;
	struct hash expect_hash; /* of what is at `path` now, or zero */
	int64_t mtime_ns, atime;
	uint32_t gid; /* with `set_group` */
	uint16_t mode;
	uint16_t mode_changed; /* with CHANGE_MODE_KEEP: the bits that are as CHANGE_MODE_MASKED */
	enum change_kind kind;
	enum change_mode_rule mode_rule;
	enum change_time_rule time_rule;
	bool set_group; /* CHANGE_ATTRS; the only attribute that a link takes */
	bool trash;     /* what is removed or replaced goes to the trash */
	/*
	 * CHANGE_FILE, on this machine only: if the content proves to start with all of the file at
	 * `path`, and that has no other hard link, the rest is added to it in place. Until that is
	 * done, the temporary file holds those bytes at the same offsets.
	 */
	bool may_append;
	/* CHANGE_FILE, without `hashes_in_place`: FAULT_STALE unless `expect_hash` proves true. */
	bool check_hash;
	/* Results. */
	bool source_fault; /* the fault came from the feed; set by whoever feeds */
	bool narrowed;     /* fewer users have access, as the old group or ACL could not be kept */
	enum fault fault;
	struct stamp result;
};

struct changes {
	struct change *items;
	size_t count, capacity;
};

/* By kind, then by path. */
void changes_sort(struct changes *changes);
int changes_compare(const void *left, const void *right);
/* True if `from` is a path in the same tree. */
bool change_has_source(const struct change *change);
/*
 * True for a CHANGE_COPY whose `from` is an absolute path, which only a tree with `follow_all`
 * takes. It has no `hash`: the file must be the one that `from_expect` names.
 */
bool change_copies_from_outside(const struct change *change);
/* True if CHANGE_HARD_LINK may link to a file with this stamp. */
bool change_may_link(const struct change *change, const struct stamp *found);
/* Adds a file to the `size` and `hash` of a CHANGE_LINK_FILES. The order plays no part. */
void change_add_linked(struct change *change, const char *name, const struct stamp *stamp);
/* False if a path that exists keeps its whole mode. */
bool change_sets_mode(const struct change *change);
/* True if it replaces a file or link that does not go to the trash. See tree/previous_version.h. */
bool change_keeps_previous(const struct change *change);
/* For "cannot VERB PATH". */
const char *change_verb(enum change_kind kind);
/* True for the kinds in which what a folder holds comes before the folder. */
bool change_is_children_first(enum change_kind kind);
/* How many of these sorted changes, of which there is at least one, are of the first one's kind. */
size_t changes_count_same_kind(const struct change *changes, size_t count);
