/*
 * Deltas for large files, from content-defined chunks. A file's chunk list can be kept from the
 * last time it was sent, so finding what changed takes one read and no word from the other side.
 */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/delta/delta.h"

/* No chunk is longer, so a caller that offers this much always makes progress. */
enum { CHUNKER_BYTES_MAX = 1 << 20 };

/* True if `list` is whole, describes `size` bytes, and has chunks of a fitting length for that. */
bool chunker_list_is_valid(struct reader list, uint64_t size);

struct chunker_chunk {
	uint64_t hash, offset;
	uint32_t len;
};

/* What follows a list's header, for chunker_list_next. It is empty if the header is bad. */
struct reader chunker_list_chunks(struct reader list);
/* Steps from one chunk, at first {0}, to the next. False at the end. */
bool chunker_list_next(struct reader *list, struct chunker_chunk *chunk);
bool chunker_chunk_matches(const struct chunker_chunk *chunk, struct reader bytes);
/* Appends the list to `out`, so altered that a delta never copies a long run of zeros from it. */
void chunker_list_hide_zeros(struct reader list, struct buf *out);

struct chunker;

/* For content of about `size` bytes. `basis` is a chunk list, or empty; a bad one is ignored. */
struct chunker *chunker_new(uint64_t size, struct reader basis);

/*
 * Before any content: if the file `fd` has both ends of the basis in their old places, all between
 * them is taken to be there too, unseen. The delta is wrong if it is not.
 */
void chunker_guess_growth(struct chunker *chunker, int fd);

/*
 * Consumes whole chunks from `input`, and puts them into `out`, which may be NULL. What is left
 * must be offered again with more behind it, unless this is the `last` of the content.
 */
bool chunker_feed(
	struct chunker *chunker, struct reader *input, bool last, const struct delta_output *out);

/* The list of all that was consumed; it lives as long as the chunker. */
struct reader chunker_list(const struct chunker *chunker);
void chunker_free(struct chunker *chunker);
