/* The project as a push saw it on the laptop, for making a copy of it elsewhere. Pure. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/tree/listing.h"

struct record;

/* Every listing is sorted. */
struct project_files {
	/* Its files, links and folders, less all of `shared`. A new file may lack its hash. */
	struct listing own;
	/* Data that is only pushed for having been named, and folders that are links there. */
	struct listing shared;
	struct listing removed; /* on the laptop; the destination may still have them */
	struct listing edited;  /* those of `own` whose content the cluster has changed */
	struct listing
		there; /* what the destination has of `own` and `removed`; some have hashes */
	struct listing pulled; /* the unedited files that came from there, which no push sends */
	struct listing pulled_there; /* what the destination has of those; some have hashes */
};

/* From this size, a file that was named to push counts as data. */
enum { PROJECT_FILES_LARGE_BYTES = 1000 * 1000 };

/* Replaces `files` with what a round of a push of everything has left in the record. */
void project_files_take(struct project_files *files, const struct record *record);
/* The path of `shared` that is or holds this one, or NULL. */
const char *project_files_shared_above(const struct project_files *files, const char *path);
/* True if a pulled file counts as code, which only its name and size can tell. */
bool project_files_is_source(const struct listing_entry *file);
/* Adds the files and links of `own`, and the source files of `pulled`. */
void project_files_list_code(const struct project_files *files, struct listing *code);
void project_files_free(struct project_files *files);
