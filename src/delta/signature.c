/* librsync's jobs over memory, and its delta format turned into literals and copies. */
#include "ccsync/delta/signature.h"

#include <librsync.h>
#include <pthread.h>
#include <stdint.h>

enum { OUTPUT_STEP = 64 * 1024, STRONG_SUM_BYTES = 8, BLOCK_BYTES_MAX = 64 * 1024 };

/* The commands of librsync's delta format. Wide ones are followed by numbers of 1 to 8 bytes. */
enum { COMMAND_END = 0, COMMAND_WIDE_LITERAL = 0x41, COMMAND_COPY = 0x45, COMMAND_LIMIT = 0x55 };

static void silence_library(void)
{
	rs_trace_to(NULL);
}

static bool run_job(rs_job_t *job, struct reader input, struct buf *out)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	/* librsync only reads it, though its type does not say so. */
	const union {
		const uint8_t *given;
		char *wanted;
	} bytes = {input.next};
	rs_buffers_t buffers = {.next_in = bytes.wanted, .avail_in = input.left, .eof_in = 1};
	rs_result result = RS_BLOCKED;

	pthread_once(&once, silence_library);
	while (result == RS_BLOCKED) {
		buffers.next_out = (char *)buf_reserve(out, OUTPUT_STEP);
		buffers.avail_out = OUTPUT_STEP;
		result = rs_job_iter(job, &buffers);
		out->len += OUTPUT_STEP - buffers.avail_out;
	}
	(void)rs_job_free(job);
	return result == RS_DONE;
}

void signature_make(struct reader basis, struct buf *signature)
{
	rs_magic_number magic = RS_RK_BLAKE2_SIG_MAGIC;
	size_t block = 0, strong = STRONG_SUM_BYTES;

	(void)rs_sig_args((rs_long_t)basis.left, &magic, &block, &strong);
	(void)run_job(rs_sig_begin(block, strong, magic), basis, signature);
}

static bool read_number(struct reader *delta, unsigned width_code, uint64_t *value)
{
	const size_t width = (size_t)1 << width_code;
	const uint8_t *bytes = NULL;

	if (!reader_take(delta, width, &bytes))
		return false;
	*value = 0;
	for (size_t i = 0; i < width; i++)
		*value = *value << 8 | bytes[i];
	return true;
}

static bool emit_command(struct reader *delta, unsigned command, const struct delta_output *out)
{
	uint64_t offset = 0, len = command;
	const uint8_t *bytes = NULL;

	if (command >= COMMAND_COPY)
		return read_number(delta, (command - COMMAND_COPY) / 4, &offset) &&
			read_number(delta, (command - COMMAND_COPY) % 4, &len) &&
			out->copy(out->context, offset, len);
	if (command >= COMMAND_WIDE_LITERAL &&
		!read_number(delta, command - COMMAND_WIDE_LITERAL, &len))
		return false;
	return reader_take(delta, (size_t)len, &bytes) &&
		out->literal(out->context, bytes, (size_t)len);
}

static bool emit(struct reader delta, const struct delta_output *out)
{
	uint32_t magic = 0;
	uint8_t command = 0;

	(void)reader_u32(&delta, &magic);
	while (reader_below(&delta, COMMAND_LIMIT, &command) && command != COMMAND_END)
		if (!emit_command(&delta, command, out))
			return false;
	return true;
}

/* librsync sizes its buffers by the header, so only a header like our own is let in. */
static bool is_ours(struct reader signature)
{
	uint32_t magic = 0, block = 0, strong = 0;

	return reader_u32(&signature, &magic) && magic == RS_RK_BLAKE2_SIG_MAGIC &&
		reader_u32(&signature, &block) && block > 0 && block <= BLOCK_BYTES_MAX &&
		reader_u32(&signature, &strong) && strong == STRONG_SUM_BYTES && signature.left > 0;
}

bool signature_delta(struct reader signature, struct reader content, const struct delta_output *out)
{
	rs_signature_t *loaded = NULL;
	struct buf delta = {0};
	const bool made = is_ours(signature) &&
		run_job(rs_loadsig_begin(&loaded), signature, &delta) &&
		rs_build_hash_table(loaded) == RS_DONE &&
		run_job(rs_delta_begin(loaded), content, &delta);
	const bool ok = made ? emit(reader_of(&delta), out)
			     : out->literal(out->context, content.next, content.left);

	if (loaded != NULL)
		rs_free_sumset(loaded);
	buf_free(&delta);
	return ok;
}
