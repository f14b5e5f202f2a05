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
enum { FORMAT_VERSION = 1, FILE_BYTES_MAX = 1 << 30 };

static struct buf encode(const struct listing *listing)
{
	struct buf b = {0};

	buf_u8(&b, FORMAT_VERSION);
	for (size_t i = 0; i < listing->count; i++)
		codec_write_expected(&b, &listing->items[i]);
	return b;
}

struct hash expected_digest(const struct listing *listing)
{
	struct buf b = encode(listing);
	const struct hash digest = hash_of(b.data, b.len);

	buf_free(&b);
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
	struct buf b = encode(listing);
	if (fd >= 0 && !fd_write(fd, b.data, b.len))
		(void)unlinkat(folder, FILE_NAME, 0);
	buf_free(&b);
	fd_close(&fd);
	fd_close(&folder);
}
