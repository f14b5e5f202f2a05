/* What the parts of the executor share: one attempt at some changes, and the files among them. */
#pragma once

#include "ccsync/transfer/journal.h"
#include "ccsync/transfer/transfer.h"

/* From this size a file has a chunk list, and can be resumed. */
enum { LARGE_FILE_BYTES = 1 << 20 };

/* What a file needs beyond its fetch. Most have none of it. */
struct head_start {
	struct basis basis;
	char *partial;         /* the earlier temporary file that is resumed */
	struct hasher *hasher; /* of that, for a source that cannot hash it in place */
};

struct shipment {
	const struct transfer *transfer;
	struct change *changes;
	size_t count;
	struct change *files; /* the CHANGE_FILEs among them */
	size_t file_count;
	struct fetch *fetches;           /* one for each file */
	struct head_start **head_starts; /* likewise; NULL for none */
	struct run_id run;
};

/* Makes the file's head start if it has none. */
struct head_start *shipment_head_start(struct shipment *shipment, size_t file);

/* Finds a basis for each file that is worth a delta. */
bool bases_choose(struct shipment *shipment, struct error *err);
/* Keeps a file's chunk list for the next time it is sent; an empty list drops the kept one. */
void bases_keep(const char *folder, const char *path, struct hash content, struct reader chunks);

/* Lets files carry on from verified earlier temporary files, and removes the others. */
bool resume_prepare(struct shipment *shipment, struct error *err);
/* Marks the temporary files that the shipment took over as gone. */
void resume_conclude(const struct shipment *shipment);

/* Applies the changes, piping the source's content into the target. */
bool shipment_run(struct shipment *shipment, struct error *err);
