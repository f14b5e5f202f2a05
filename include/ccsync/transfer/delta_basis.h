/* What each file's delta is made against, and the chunk lists that are kept between runs. */
#pragma once

#include "ccsync/transfer/transfer.h"

struct delta_basis_list {
	struct tree_basis *items;
	size_t count;
};

/* From this size a kept chunk list saves more than the round trip that asking for one costs. */
enum { DELTA_BASIS_KEPT_BYTES_MIN = 64 * 1024 };

/* True if the chunk list of a file of this size is to be kept for its next transfer. */
bool delta_basis_keeps_chunks(const struct transfer *transfer, uint64_t size);
/*
 * Sets the `basis` of the fetch of each file that is worth a delta. They point into `bases`, which
 * the caller frees even after a failure.
 */
bool delta_basis_choose(struct delta_basis_list *bases, const struct transfer *transfer,
	const struct change *files, struct tree_fetch *fetches, size_t count, struct error *err);
void delta_basis_list_free(struct delta_basis_list *bases);

/* Keeps a file's chunk list for the next time it is sent; an empty list drops the kept one. */
void delta_basis_store_chunks(
	const char *folder, const char *path, struct hash content, struct reader chunks);
/*
 * After a file whose list was stored has been applied. A target that only `splices` cannot verify a
 * delta, so it gets one only against a file that arrived, and was dated, as noted here.
 */
void delta_basis_note_arrival(const struct transfer *transfer, const struct change *change);
