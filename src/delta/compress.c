/* Choosing how hard to compress, from how long the connection makes the sender wait. */
#include "ccsync/delta/compress.h"

#include <stdlib.h>
#include <zstd.h>

#include "ccsync/os/clock.h"

enum {
	WINDOW_LOG_MAX = 24,
	WORTH_PACKING_BYTES = 200,
	SAMPLE_BYTES_MIN = 32 * 1024,
	PAUSE_MAX = 16
};
/*
 * The level is reviewed after any of these. A slow connection takes a channel's window and its
 * buffers all at once, so only more bytes than that without a wait show a fast one.
 */
static const double REVIEW_WAITING_SECONDS = 0.2, REVIEW_PACKING_SECONDS = 1, REVIEW_BYTES = 4e6;

static const struct preset {
	double max_speed;      /* the fastest connection that it suits, in bytes a second */
	double min_wait_ratio; /* the waiting, for each second of packing, that pays for changing to
				  it */
	int level;
	bool long_range;
} presets[] = {
	{.max_speed = 1e12, .min_wait_ratio = 0, .level = -3},
	{.max_speed = 150e6, .min_wait_ratio = 0.4, .level = 1},
	{.max_speed = 60e6, .min_wait_ratio = 1, .level = 3},
	{.max_speed = 14e6, .min_wait_ratio = 2, .level = 6, .long_range = true},
	{.max_speed = 7e6, .min_wait_ratio = 2, .level = 9, .long_range = true},
};
enum { FIRST_PRESET = 2 };

struct compressor {
	ZSTD_CCtx *zstd;
	bool in_stream;
	size_t preset;
	unsigned pause, skip; /* in blocks, after one that did not shrink */
	double packing_seconds, waiting_seconds, sent_bytes;
};

struct compressor *compressor_new(void)
{
	struct compressor *c = xcalloc(1, sizeof(*c));

	c->zstd = xcheck(ZSTD_createCCtx());
	c->preset = FIRST_PRESET;
	return c;
}

static void start_stream(struct compressor *c)
{
	const struct preset *preset = &presets[c->preset];

	(void)ZSTD_CCtx_reset(c->zstd, ZSTD_reset_session_and_parameters);
	(void)ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_compressionLevel, preset->level);
	if (preset->long_range) {
		(void)ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_windowLog, WINDOW_LOG_MAX);
		(void)ZSTD_CCtx_setParameter(c->zstd, ZSTD_c_enableLongDistanceMatching, 1);
	}
}

static size_t compress_block(struct compressor *c, struct reader block, bool last, struct buf *out)
{
	ZSTD_inBuffer input = {.src = block.next, .size = block.left};
	const size_t start = out->len, room = ZSTD_compressBound(block.left);

	for (size_t pending = 1; pending > 0;) {
		ZSTD_outBuffer output = {.dst = buf_reserve(out, room), .size = room};

		pending = ZSTD_compressStream2(
			c->zstd, &output, &input, last ? ZSTD_e_end : ZSTD_e_flush);
		if (ZSTD_isError(pending))
			xcheck(NULL); /* with these parameters, only memory can run out */
		out->len += output.pos;
	}
	return out->len - start;
}

enum compress_kind compressor_pack(
	struct compressor *c, struct reader block, bool last, struct buf *out)
{
	enum compress_kind packing = COMPRESS_NONE;

	if (c->skip > 0) {
		c->skip--;
	} else if (block.left >= WORTH_PACKING_BYTES) {
		const double start = clock_elapsed();

		packing = c->in_stream ? COMPRESS_NEXT : COMPRESS_FIRST;
		if (!c->in_stream)
			start_stream(c);
		c->in_stream = true;

		const bool shrank =
			compress_block(c, block, last, out) < block.left - block.left / 32;
		/* A slow connection leaves time to try every block. */
		c->pause = shrank || block.left < SAMPLE_BYTES_MIN || presets[c->preset].long_range
			? 0
			: MIN_OF(c->pause * 2 + 1, PAUSE_MAX);
		c->skip = c->pause / 2;
		c->packing_seconds += clock_elapsed() - start;
	}
	if (last) {
		c->in_stream = false;
		c->pause = c->skip = 0;
	}
	return packing;
}

static size_t choose_preset(const struct compressor *c)
{
	const double speed = c->sent_bytes / (c->packing_seconds + c->waiting_seconds);
	size_t preset = c->preset;

	if (c->waiting_seconds < c->packing_seconds / 4)
		return preset > 0 ? preset - 1 : 0;
	while (preset + 1 < COUNT_OF(presets) && speed < presets[preset + 1].max_speed &&
		c->waiting_seconds > c->packing_seconds * presets[preset + 1].min_wait_ratio)
		preset++;
	return preset;
}

void compressor_sent(struct compressor *c, size_t bytes, double seconds)
{
	c->sent_bytes += (double)bytes;
	c->waiting_seconds += seconds;
	if (c->waiting_seconds < REVIEW_WAITING_SECONDS &&
		c->packing_seconds < REVIEW_PACKING_SECONDS && c->sent_bytes < REVIEW_BYTES)
		return;

	const size_t preset = choose_preset(c);
	/* zstd takes a new level only with a new stream. */
	c->in_stream = c->in_stream && preset == c->preset;
	c->preset = preset;
	c->packing_seconds = c->waiting_seconds = c->sent_bytes = 0;
}

void compressor_free(struct compressor *c)
{
	if (c != NULL)
		(void)ZSTD_freeCCtx(c->zstd);
	free(c);
}

struct decompressor *decompressor_new(void)
{
	ZSTD_DCtx *zstd = xcheck(ZSTD_createDCtx());

	(void)ZSTD_DCtx_setParameter(zstd, ZSTD_d_windowLogMax, WINDOW_LOG_MAX);
	return (struct decompressor *)zstd;
}

bool decompressor_unpack(struct decompressor *d, enum compress_kind packing, struct reader packed,
	size_t size, struct buf *out)
{
	ZSTD_DCtx *zstd = (ZSTD_DCtx *)d;
	ZSTD_inBuffer input = {.src = packed.next, .size = packed.left};

	out->len = 0;
	if (packing == COMPRESS_FIRST)
		(void)ZSTD_DCtx_reset(zstd, ZSTD_reset_session_only);

	/* One byte too many, to notice a block that holds more than it declared. */
	ZSTD_outBuffer output = {.dst = buf_reserve(out, size + 1), .size = size + 1};
	while (input.pos < input.size && output.pos <= size)
		if (ZSTD_isError(ZSTD_decompressStream(zstd, &output, &input)))
			return false;
	out->len = output.pos;
	return output.pos == size;
}

void decompressor_free(struct decompressor *d)
{
	(void)ZSTD_freeDCtx((ZSTD_DCtx *)d);
}
