/* The code that a job was submitted with: recording it, and getting it back. All is local. */
#pragma once

#include "ccsync/config/project.h"
#include "ccsync/jobs/job.h"
#include "ccsync/sync/code_files.h"

/* Of a larger file only the hash is kept. */
enum { CODE_FILE_BYTES_MAX = 1 << 20 };

/* code_files_pushed and code_files_scan, for one of the project's destinations. */
bool code_list_pushed(const struct project *project, const struct destination *destination,
	struct listing *files, struct error *err);
bool code_list_here(const struct project *project, const struct destination *destination,
	const struct listing *also, enum code_files_view view, struct listing *files,
	struct error *err);

/* What a job's record holds of its code. */
struct code_version {
	char *name;   /* of the list of its files; NULL if that could not be stored */
	char *commit; /* git's, or NULL */
	bool dirty;   /* the files are not the commit's */
};

/*
 * Stores the list of `files`, which are sorted and hashed, and the content that git lacks.
 * `as_here` is false if they may differ from the laptop's. A failure is only a warning.
 */
void code_record(
	const char *root, const struct listing *files, bool as_here, struct code_version *version);
/* The version that the job has. */
struct code_version code_version_of(const struct job *job);
void code_version_free(struct code_version *version);

struct code {
	struct listing files; /* sorted; each has its type, size, hash and the owner's x bit */
	char *root, *commit;
	struct code_store *store;
};

/* Fails if the job's code was not recorded, or its list is lost. Close it even then. */
bool code_open(struct code *code, const char *root, const struct job *job, struct error *err);
void code_close(struct code *code);

/*
 * Replaces `content` with that of a file, or a link's text: from the history, the laptop or git.
 * False if none has it.
 */
bool code_read(const struct code *code, const struct listing_entry *file, struct buf *content);

/* A path that differs between two versions. The side that lacks it is NULL. */
struct code_change {
	const char *path;
	const struct listing_entry *old, *new;
};

struct code_changes {
	struct code_change *items;
	size_t count, capacity;
};

/* Adds the differences between two sorted listings, and borrows from them. */
void code_compare(
	const struct listing *old, const struct listing *new, struct code_changes *changes);
/* True if the laptop's code is known to be these very files. */
bool code_is_as_here(const struct project *project, const struct destination *destination,
	const struct listing *files);
/* True if both sides have the same content, so that only the x bit differs. */
bool code_change_is_of_mode(const struct code_change *change);
