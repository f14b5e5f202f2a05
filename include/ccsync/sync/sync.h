/* Push and pull: scan, plan and apply between a project and its destination, with a record. */
#pragma once

#include "ccsync/sync/project_files.h"
#include "ccsync/sync/retention.h"
#include "ccsync/transfer/transfer.h"

/* One project and one destination. */
struct sync_pair {
	const char *root;     /* the project's folder */
	const char *name;     /* the remote's name; its state is in .ccsync/remotes/NAME/ */
	const char *checkout; /* this checkout's id */
	const char *address;  /* host and destination; a record made for another is not used */
	struct tree *remote;  /* the destination */
	/*
	 * For a pull: a resolved folder that is written in place of the project, or NULL. It has a
	 * record of its own, and shares the project's trash.
	 */
	const char *into;
	/* Adds when the project's jobs ran there. Only called when its trash is tidied. */
	void (*list_jobs)(const void *context, struct retention_jobs *jobs);
	const void *context;
};

/* What a push would take away from jobs on the cluster. */
struct sync_impact {
	struct strlist paths; /* that it would replace, move or remove */
	size_t folders;       /* that it would remove */
	bool other_checkout;  /* pushed last, and may have submitted jobs that this one lacks */
};

struct sync_ruling {
	bool hold; /* the push is to change nothing */
	bool keep_folders;
};

struct sync_job_options {
	/* If set, is asked before each round of a push that has any impact, or follows another
	 * checkout's. `ruling` starts empty.
	 */
	bool (*check)(void *context, const struct sync_impact *impact, struct sync_ruling *ruling,
		struct error *err);
	void *context;
	/* These are for that check. */
	bool update;          /* --update-jobs */
	bool ledger_only;     /* Slurm was asked a moment ago */
	int64_t held_seconds; /* for how long jobs have held a watch, or 0 */
};

/* Which of a pull's paths may be missing on the cluster. */
enum sync_missing {
	SYNC_MISSING_PATTERN, /* a pattern, if anything else is there */
	SYNC_MISSING_SOME,    /* any, if another is there */
	SYNC_MISSING_ALL,
};

struct sync_options {
	const struct strlist *paths; /* relative to the project; for pull, also globs. NULL: all */
	const struct strlist *also;  /* push: named as well, in a push of everything. Or NULL */
	/*
	 * Look at these alone, without naming them; or NULL. A pull enters no folder among them,
	 * passes over those that are gone, and uses `paths` only to choose the links to follow.
	 */
	const struct strlist *only;
	const struct filter *filter; /* pull; or NULL */
	/* If set, a pull takes only those of the cluster's files and links for which it is true. */
	bool (*wanted)(const void *context, const struct listing_entry *entry);
	const void *wanted_context;
	/* For pull_run: folders in place of the project and, with that, of the destination. Or
	 * NULL. */
	const char *into, *from;
	const struct strlist *on_scratch; /* the destination's links to its places there; or NULL */
	enum sync_missing missing;
	bool dry_run;
	bool force;
	bool checksum;       /* trust no stamp, and read back what SFTP uploads */
	bool delete_held;    /* --delete */
	bool keep_held;      /* --keep */
	bool defer_removals; /* leave removals for a later push, but still make moves */
	uint64_t max_size;   /* pull: skip larger files. 0: no limit */
	struct meter meter;
	struct sync_job_options jobs;
	struct project_files
		*seen; /* a push of everything fills it in, even if it is held; or NULL */
	/* If set, is called before each plan. If it changes the target, it asks to look `again`. */
	bool (*prepare)(void *context, bool *again, struct error *err);
	/* If set, is told beforehand what the writes will add to a folder's disk, and may refuse.
	 */
	bool (*admit)(void *context, const char *folder, uint64_t bytes, uint64_t files,
		struct error *err);
	/*
	 * If set, says whether edits may be sent before the destination has answered, and so with
	 * no call of those two or of `jobs.check`. It may give the `resolved` of a tree_condition.
	 * A yes also means that no job will hold the push, on which hash_put_off relies.
	 */
	bool (*may_send_early)(void *context, const char **resolved);
	void *context; /* of those three */
};

/* True for --delete and --keep, whose paths say what to settle, and are not named to be sent. */
static inline bool sync_options_settle(const struct sync_options *options)
{
	return options->delete_held || options->keep_held;
}

enum __attribute__((packed)) sync_outcome {
	SYNC_NEW,
	SYNC_UPDATED,
	SYNC_RESTORED, /* it was missing on the target, and was sent again */
	SYNC_MOVED,
	SYNC_MODE,
	SYNC_REMOVED,
	SYNC_ADOPTED,  /* both sides had the same content */
	SYNC_EDITED,   /* only the target changed it; the edit was kept */
	SYNC_LEFT,     /* removed here, and left there */
	SYNC_SKIPPED,  /* a special file, or one over the size limit */
	SYNC_WAITING,  /* a change that was not made, since jobs have yet to start */
	SYNC_HELD,     /* a removal, a newly ignored edit or a purged file waits for the user */
	SYNC_CONFLICT, /* both sides were left as they are */
	SYNC_FAILED,
	SYNC_OUTCOME_COUNT,
};

/* Which commands would settle an item. */
enum __attribute__((packed)) sync_remedy {
	SYNC_REMEDY_NONE,
	SYNC_REMEDY_REMOVAL, /* --delete or --keep */
	SYNC_REMEDY_IGNORED, /* those, or naming it */
	SYNC_REMEDY_PURGED,  /* naming its folder on scratch */
	SYNC_REMEDY_CHOOSE,  /* --force, in either direction */
	SYNC_REMEDY_RESEND,  /* push --force, since the cluster has nothing to pull */
	SYNC_REMEDY_LINKED,  /* naming a folder that is now a link on the cluster */
	SYNC_REMEDY_FOLLOW,  /* naming it, which goes through the link */
	SYNC_REMEDY_EDIT,    /* the other direction, or --force */
	SYNC_REMEDY_RETRY,   /* the same again, since the target kept changing */
	SYNC_REMEDY_RENAME,  /* on the source, since the target takes two names for one */
	SYNC_REMEDY_COUNT,
};

/* A first push has one for each file, so the fields are in the order that wastes no room. */
struct sync_item {
	const char *path;
	const char *detail; /* a move's old path, or a few words on why; may be NULL */
	uint64_t size;
	enum stamp_type type;
	enum fault fault;  /* for SYNC_FAILED; `detail` is then the whole message */
	uint16_t gone_len; /* held: the outermost removed or purged folder is this much of `path` */
	enum sync_outcome outcome;
	bool trashed; /* the target's version went to its trash */
	bool ignored; /* held or left: it is outside the project, and need not have been removed */
	bool pushed;  /* a push has sent it, so it is no result */
	enum sync_remedy remedy;
};

/* What was done, or in a dry run what would be. Paths that were in step are not listed. */
struct sync_report {
	struct sync_item *items; /* sorted by path */
	size_t count, capacity;
	size_t totals[SYNC_OUTCOME_COUNT]; /* folders that were made or removed are not counted */
	size_t untried;                    /* changes that an error kept from being tried */
	uint64_t content_bytes, wire_bytes;
	struct strlist left_out;        /* of a first or named push: "data/ (.gitignore)" */
	const char *sendable;           /* the first of those that naming would send, or NULL */
	struct strlist ignored_folders; /* the folders among those that naming would send */
	struct strlist
		named; /* after a whole push: what is kept up to date only since it was named */
	struct strlist followed;  /* the links that were followed, on either side */
	struct strlist unmatched; /* a pull's paths that are missing on the cluster */
	const char
		*pull_words; /* if a pull wrote elsewhere, the options that do so again, quoted */
	bool all_filtered;   /* the filter let no file through */
	bool first;          /* the first push of the whole project */
	bool in_part;        /* a push looked at some paths alone */
	bool other_checkout; /* another checkout had pushed last */
	bool held_for_jobs;  /* the check of jobs stopped it, or in a dry run would */
	struct arena strings;
};

/* Each fills in the report even when paths conflict or fail; false means the run as a whole did. */
bool sync_push(const struct sync_pair *pair, const struct sync_options *options,
	struct sync_report *report, struct error *err);
bool sync_pull(const struct sync_pair *pair, const struct sync_options *options,
	struct sync_report *report, struct error *err);
void sync_report_free(struct sync_report *report);

/* Has the project's tree follow the links to folders that earlier pushes and pulls went through. */
bool sync_follow_as_before(const struct sync_pair *pair, struct tree *local, struct error *err);
