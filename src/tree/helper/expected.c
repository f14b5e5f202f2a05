/* The stored listing is only a cache: whatever is wrong with it, it is sent again. */
#include "tree/helper/expected.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "tree/helper/codec.h"

#define FILE_NAME "expected"
enum { FORMAT_VERSION = 1, FILE_BYTES_MAX = 1 << 30, PIECE_BYTES = 1 << 20 };

/* Hands the file to `take` in pieces, since fresh memory for all of it costs more than encoding. */
static bool encode(
	const struct listing *listing, bool (*take)(void *, const struct buf *), void *context)
{
	struct buf b = {0};
	bool ok = true;

	buf_u8(&b, FORMAT_VERSION);
	for (size_t i = 0; ok && i < listing->count; i++) {
		if (b.len >= PIECE_BYTES) {
			ok = take(context, &b);
			b.len = 0;
		}
		codec_write_expected(&b, &listing->items[i]);
	}
	ok = ok && take(context, &b);
	buf_free(&b);
	return ok;
}

static bool hash_piece(void *hasher, const struct buf *piece)
{
	hasher_add(hasher, piece->data, piece->len);
	return true;
}

static bool write_piece(void *fd, const struct buf *piece)
{
	return fd_write(*(const int *)fd, piece->data, piece->len);
}

struct hash expected_digest(const struct listing *listing)
{
	struct hasher *hasher = hasher_new();

	(void)encode(listing, hash_piece, hasher);

	const struct hash digest = hasher_result(hasher);
	hasher_free(hasher);
	return digest;
}

/* Others may be able to write in the destination, so no symlink is followed. */
static int open_state(const char *root)
{
	char *path = path_join(root, TREE_STATE);
	const int folder = platform_open_folder(AT_FDCWD, path, false);

	free(path);
	return folder;
}

bool expected_load(const char *root, struct hash digest, struct listing *listing)
{
	int folder = open_state(root);
	int fd = folder < 0
		? -1
		: openat(folder, FILE_NAME, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct buf raw = {0};
	bool ok = fd >= 0 && fd_read_all(fd, &raw, FILE_BYTES_MAX) &&
		hash_equal(hash_of(raw.data, raw.len), digest);
	struct reader r = reader_of(&raw);
	uint8_t version = 0;

	ok = ok && reader_u8(&r, &version) && version == FORMAT_VERSION;
	for (struct listing_entry entry;
		ok && r.left > 0 && (ok = codec_read_expected(&r, &entry));)
		(void)listing_add(listing, &entry);
	if (!ok)
		listing_free(listing);
	buf_free(&raw);
	fd_close(&fd);
	fd_close(&folder);
	return ok;
}

/* Written without a temporary file, which could be left behind: the digest shows a torn one. */
void expected_store(const char *root, const struct listing *listing)
{
	int folder = open_state(root);

	if (folder < 0)
		return;
	(void)unlinkat(folder, FILE_NAME, 0);

	int fd = openat(folder, FILE_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd >= 0 && !encode(listing, write_piece, &fd))
		(void)unlinkat(folder, FILE_NAME, 0);
	fd_close(&fd);
	fd_close(&folder);
}
