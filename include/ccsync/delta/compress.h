/* zstd over a series of blocks, at a level that follows the speed of the link. */
#pragma once

#include "ccsync/base/buf.h"

enum packing {
	PACKING_PLAIN,
	PACKING_FIRST, /* starts a zstd stream */
	PACKING_NEXT,  /* carries it on */
	PACKING_COUNT,
};

struct compressor;

struct compressor *compressor_new(void);
/*
 * Appends the block to `out`, compressed, unless it returns PACKING_PLAIN. After the `last` block,
 * no later one depends on an earlier one.
 */
enum packing compressor_pack(struct compressor *c, struct reader block, bool last, struct buf *out);
/* Reports that sending `bytes` held the sender up for `seconds`. */
void compressor_sent(struct compressor *c, size_t bytes, double seconds);
void compressor_free(struct compressor *c);

struct decompressor;

struct decompressor *decompressor_new(void);
/* Replaces `out` with the block. False unless that is well formed and has exactly `size` bytes. */
bool decompressor_unpack(struct decompressor *d, enum packing packing, struct reader packed,
	size_t size, struct buf *out);
void decompressor_free(struct decompressor *d);
