/* zstd over a series of blocks, at a level that follows the speed of the connection. */
#pragma once

#include "ccsync/base/buf.h"

enum compress_kind {
	COMPRESS_NONE,
	COMPRESS_FIRST, /* starts a zstd stream */
	COMPRESS_NEXT,  /* carries it on */
	COMPRESS_KIND_COUNT,
};

struct compressor;

struct compressor *compressor_new(void);
/*
 * Appends the block to `out`, compressed, unless it returns COMPRESS_NONE. After the `last` block,
 * no later one depends on an earlier one.
 */
enum compress_kind compressor_pack(
	struct compressor *c, struct reader block, bool last, struct buf *out);
/* Reports that sending `bytes` held the sender up for `seconds`. */
void compressor_sent(struct compressor *c, size_t bytes, double seconds);
void compressor_free(struct compressor *c);

struct decompressor;

struct decompressor *decompressor_new(void);
/* Replaces `out` with the block. False unless that is well formed and has exactly `size` bytes. */
bool decompressor_unpack(struct decompressor *d, enum compress_kind packing, struct reader packed,
	size_t size, struct buf *out);
void decompressor_free(struct decompressor *d);
