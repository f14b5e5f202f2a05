/* A read that fails or comes short leaves bytes out of the hash, and so counts as a mismatch. */
#include "tree/sftp/apply/read_back.h"

#include <stdlib.h>

enum { WINDOW_BYTES = 4 << 20 };

static void hash_pieces(struct sftp_read_back *file)
{
	for (size_t i = 0; i < file->count; i++) {
		struct buf *bytes = &file->pieces[i].bytes;

		if (bytes->len > 0)
			hasher_add(file->hasher, bytes->data, bytes->len);
		buf_free(bytes);
	}
	file->count = 0;
}

void sftp_read_back_start(struct sftp_read_back *file, struct sftp_run *run, struct sftp_job *job,
	const struct buf *handle, uint64_t length, struct hash expected)
{
	const uint32_t step = run->sftp->facts.read_max;
	const size_t window = (size_t)MIN_OF(length, WINDOW_BYTES) / step + 1;

	*file = (struct sftp_read_back){.hasher = hasher_new(),
		.expected = expected,
		.pieces = xcalloc(window, sizeof(*file->pieces))};
	for (uint64_t at = 0; at < length; at += step) {
		if (file->count == window) {
			while (job->waiting > 0)
				sftp_run_step(run);
			hash_pieces(file);
		}
		sftp_request_read(sftp_requester(run->sftp, job, &file->pieces[file->count++]),
			handle, at, (uint32_t)MIN_OF(length - at, step));
	}
}

bool sftp_read_back_matches(struct sftp_read_back *file)
{
	hash_pieces(file);
	return file->hasher == NULL || hash_equal(hasher_result(file->hasher), file->expected);
}

void sftp_read_back_free(struct sftp_read_back *file)
{
	for (size_t i = 0; i < file->count; i++)
		buf_free(&file->pieces[i].bytes);
	free(file->pieces);
	hasher_free(file->hasher);
}
