/* One path's row in the record, and the events that change what is stored of it. Pure. */
#pragma once

#include "ccsync/tree/tree.h"

/* What one side was last seen to hold. While the stamp stays the same, the hash holds. */
struct record_seen {
	struct stamp stamp;
	struct hash hash;
	const char *link; /* not stored */
	enum fault fault; /* not stored */
	bool followed;    /* not stored */
	bool hashed;
	bool had_base;      /* not stored: the base version was last seen with this same stamp */
	bool presumed_base; /* not stored: it is unhashed, and is checked as it is replaced */
};

/* The version that both sides had. STAMP_ABSENT: they never agreed. */
struct record_base {
	struct hash hash;
	uint64_t size;
	enum stamp_type type;
	uint16_t mode[SIDE_COUNT];
};

/* The side that made the base version. */
enum __attribute__((packed)) record_maker {
	RECORD_MAKER_NONE, /* both held it already */
	RECORD_MAKER_LOCAL,
	RECORD_MAKER_REMOTE,
};

/* What earlier runs did with the path. */
struct record_history {
	enum record_maker maker : 2;
	bool followed_local : 1; /* a link that was named to push, and stays followed */
	bool followed_remote : 1;
	bool sent : 1;     /* push sent it, or adopted it while git tracked it, so may remove it */
	bool named : 1;    /* sent only because it, or a folder above it, was named */
	bool pushed : 1;   /* the last push looked at it, so the next will ask about it at once */
	bool disputed : 1; /* another checkout has pushed since the sides last agreed on it */
	bool held : 1;     /* its removal waits for --delete or --keep */
	bool pulled_through : 1;   /* a link on one side, which the last pull of it followed */
	bool overrides_ignore : 1; /* .ccsyncignore hid it already when it was named */
	bool joined : 1;  /* a named folder: it is part of the project, with all that it comes to
			     hold */
	bool ignored : 1; /* it was in the project, until a rule hid it */
};

/* What this round has found out about the path. */
struct record_run {
	bool active : 1;           /* it is looked at on both sides; its parents are active too */
	bool tracked : 1;          /* by git */
	bool result : 1;           /* an untracked file that pull created */
	bool active_if_edited : 1; /* a result, or a file that became ignored */
	bool wants_hash : 1;       /* for hash_wanted */
	bool joins : 1;            /* it is a named folder */
	bool in_named_folder : 1;  /* or it is one */
	bool named_link : 1;       /* a hidden link that this push names, and does not follow */
	bool unwanted : 1;         /* it is outside the project, and --delete names it */
	bool known_version : 1;    /* the cluster holds a version that this checkout has had */
	bool needs_naming : 1;     /* only naming brings it into the push */
	bool scanned : 1;          /* the scan of the project found it, or found it gone */
	bool ignored : 1;          /* since it was last pushed */
	bool parent_only : 1;      /* not part of the push: only a path below it is */
	bool occupied : 1;         /* the target's folder holds something that has no active row */
	bool forgotten : 1;        /* it will not be stored. Only an event changes this */
};

struct record_row {
	const char *path;
	/* Stored. Only record_row_update changes these. */
	struct record_base base;
	struct record_seen seen[SIDE_COUNT];
	struct record_history history;
	/* For one round. */
	struct record_run run;
	uint32_t parent; /* the index of its folder's row; set by record_link */
};

/* Each comment starts with the fields of the event that are read. */
enum record_event_kind {
	/* While observing. */
	RECORD_SEEN,          /* side, entry: what the tree says now; the row borrows its link */
	RECORD_SEEN_ABSENT,   /* side */
	RECORD_HASHED,        /* side, entry: its `hash`, `hashed` and `fault` */
	RECORD_PRESUMED,      /* side: it is taken to hold the base version */
	RECORD_SELECTED,      /* in_ignore_file: the scan of a push gave the path */
	RECORD_NAMED_CHECKED, /* a push looked here for a path that was named earlier */
	RECORD_LEFT,          /* push no longer looks after it, and the cluster keeps what it has */
	RECORD_DISPUTED,      /* another checkout has pushed */
	RECORD_RESPELLED,     /* source, other: it is the new spelling of that row's name */
	/* source, entry, moved: an interrupted run did write that version */
	RECORD_RECOVERED,
	/* Before a push is applied. */
	RECORD_WILL_SEND,
	RECORD_WILL_AGREE,
	/* Afterwards. */
	RECORD_PUSH_ENDED,
	RECORD_AGREED,    /* source: both sides held the same */
	RECORD_SENT,      /* source, change, other: the row that was to be moved here, or NULL */
	RECORD_MODE_SENT, /* source, change */
	RECORD_HELD,
	RECORD_FORGOTTEN,
};

struct record_event {
	enum record_event_kind kind;
	enum side side;
	enum side source; /* SIDE_LOCAL for a push */
	const struct listing_entry *entry;
	const struct change *change; /* one that succeeded */
	const struct record_row *other;
	bool in_ignore_file; /* .ccsyncignore hides it */
	bool moved;          /* by a rename on the target */
};

/* Makes the row what it is after the event. It reads and changes nothing else. */
void record_row_update(struct record_row *row, struct record_event event);

/* True if the side was seen to hold this version. */
bool record_row_holds(
	const struct record_row *row, enum side side, enum stamp_type type, struct hash hash);
bool record_row_holds_base(const struct record_row *row, enum side side);
bool record_row_made_by(const struct record_row *row, enum side side);
bool record_row_is_active(const struct record_row *row);
/* True if this round went through a link at the path, on either side. */
bool record_row_is_followed(const struct record_row *row);
/* False for a forgotten row, and for one with nothing worth keeping. */
bool record_row_is_stored(const struct record_row *row);
/* What was seen, as the past for tree_stat. It borrows the path. */
struct listing_entry record_row_entry(const struct record_row *row, enum side side);
