/* The basis is held open, so a file that is renamed over it meanwhile is never read. */
#include "tree/sftp/apply/splice.h"

#include <stdlib.h>

#include "ccsync/delta/chunker.h"
#include "ccsync/os/platform.h"

/* The renewal of the lease waits behind the copies that are queued. */
enum { COPIES_IN_FLIGHT = 64, SAMPLES = 16 };

struct range {
	uint64_t start, end;
};

struct sample {
	struct chunker_chunk chunk;
	struct sftp_answer *pieces;
	size_t count;
};

struct sftp_splice {
	struct sftp_job job;
	struct sftp_run *run;
	struct stamp expect;
	struct sftp_answer handle, before, after;
	bool is_open;
	struct {
		struct range *items;
		size_t count, capacity;
	} copied; /* in the new file */
	uint64_t copied_bytes;
	struct {
		struct sample *items;
		size_t count, capacity;
	} samples;
};

static struct sftp_requester for_splice(struct sftp_splice *splice, struct sftp_answer *answer)
{
	return sftp_requester(splice->run->sftp, &splice->job, answer);
}

static void wait_until(struct sftp_splice *splice, size_t unanswered)
{
	while (splice->job.waiting > unanswered)
		sftp_run_step(splice->run);
}

struct sftp_splice *sftp_splice_new(
	struct sftp_run *run, const char *path, const struct stamp *expect)
{
	struct sftp_splice *splice = xcalloc(1, sizeof(*splice));

	splice->run = run;
	splice->expect = *expect;
	sftp_request_open(
		for_splice(splice, &splice->handle), path, SFTP_OPEN_READ, (struct sftp_attrs){0});
	wait_until(splice, 0);
	splice->is_open = splice->handle.status == SFTP_OK;
	if (splice->is_open)
		sftp_request_handle(
			for_splice(splice, &splice->before), SFTP_FSTAT, &splice->handle.bytes);
	return splice;
}

bool sftp_splice_copy(
	struct sftp_splice *splice, const struct op *copy, const struct buf *to, uint64_t offset)
{
	/* To the server, a length of 0 means the rest of the file. */
	if (!splice->is_open || copy->length == 0)
		return false;
	sftp_request_copy(for_splice(splice, NULL), &splice->handle.bytes, copy->offset,
		copy->length, to, offset);
	*ARRAY_PUSH(&splice->copied) = (struct range){offset, offset + copy->length};
	splice->copied_bytes += copy->length;
	wait_until(splice, COPIES_IN_FLIGHT);
	return splice->job.status == SFTP_OK;
}

static void close_basis(struct sftp_splice *splice)
{
	if (splice->is_open)
		sftp_request_handle(sftp_requester(splice->run->sftp, NULL, NULL), SFTP_CLOSE,
			&splice->handle.bytes);
	splice->is_open = false;
}

static void read_sample(
	struct sftp_splice *splice, const struct buf *file, const struct chunker_chunk *chunk)
{
	const uint32_t step = splice->run->sftp->facts.read_max;
	struct sample *sample = ARRAY_PUSH(&splice->samples);

	*sample = (struct sample){
		.chunk = *chunk, .pieces = xcalloc(chunk->len / step + 1, sizeof(*sample->pieces))};
	for (uint32_t at = 0; at < chunk->len; at += step)
		sftp_request_read(for_splice(splice, &sample->pieces[sample->count++]), file,
			chunk->offset + at, MIN_OF(chunk->len - at, step));
}

/* The first and the last chunk that were copied, and evenly spaced ones from a random start. */
static void read_samples(struct sftp_splice *splice, const struct buf *file, struct reader list)
{
	const uint64_t spacing = splice->copied_bytes / SAMPLES + 1;
	struct reader chunks = chunker_list_chunks(list);
	struct chunker_chunk chunk = {0};
	uint64_t passed = 0, due = 0;

	platform_random(&due, sizeof(due));
	due %= spacing;
	for (size_t i = 0; i < splice->copied.count && chunker_list_next(&chunks, &chunk);) {
		const struct range *range = &splice->copied.items[i];
		const uint64_t end = chunk.offset + chunk.len;

		if (end <= range->start)
			continue;
		i += end >= range->end;
		passed += end - MAX_OF(chunk.offset, range->start);
		if (splice->samples.count == 0 || i == splice->copied.count || passed > due)
			read_sample(splice, file, &chunk);
		while (due < passed)
			due += spacing;
	}
}

void sftp_splice_finish(struct sftp_splice *splice, const struct buf *to, struct reader chunks)
{
	sftp_request_handle(for_splice(splice, &splice->after), SFTP_FSTAT, &splice->handle.bytes);
	close_basis(splice);
	read_samples(splice, to, chunks);
}

static bool is_expected(const struct sftp_splice *splice, const struct sftp_answer *answer)
{
	const struct stamp found = sftp_answer_stamp(answer);

	return splice->expect.type == STAMP_FILE && stamp_matches(&splice->expect, &found);
}

static bool sample_matches(const struct sample *sample)
{
	struct buf bytes = {0};

	for (size_t i = 0; i < sample->count; i++)
		buf_add(&bytes, sample->pieces[i].bytes.data, sample->pieces[i].bytes.len);

	const bool matches = chunker_chunk_matches(&sample->chunk, reader_of(&bytes));
	buf_free(&bytes);
	return matches;
}

bool sftp_splice_is_sound(const struct sftp_splice *splice)
{
	if (splice == NULL)
		return true;
	for (size_t i = 0; i < splice->samples.count; i++)
		if (!sample_matches(&splice->samples.items[i]))
			return false;
	return splice->job.status == SFTP_OK && splice->samples.count > 0 &&
		is_expected(splice, &splice->before) && is_expected(splice, &splice->after);
}

void sftp_splice_abandon(struct sftp_splice *splice)
{
	if (splice == NULL)
		return;
	close_basis(splice);
	wait_until(splice, 0);
}

void sftp_splice_free(struct sftp_splice *splice)
{
	if (splice == NULL)
		return;
	for (size_t i = 0; i < splice->samples.count; i++) {
		for (size_t piece = 0; piece < splice->samples.items[i].count; piece++)
			buf_free(&splice->samples.items[i].pieces[piece].bytes);
		free(splice->samples.items[i].pieces);
	}
	free(splice->samples.items);
	free(splice->copied.items);
	buf_free(&splice->handle.bytes);
	free(splice);
}
