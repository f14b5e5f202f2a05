/* One file of zstd frames and one index, so that thousands of small files cost no inodes. */
#include "jobs/history/code_store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/tree/tree.h"

static const struct state_file_format format = {"history", 1};

enum { HASH_BYTES = 16, ROW_BYTES = HASH_BYTES + 4, CONTENT_BYTES_MAX = 16 << 20, LEVEL = 1 };

struct frame {
	uint64_t offset;
	uint32_t size;
};

struct code_store {
	char *content_path, *index_path;
	int content, lock;
	struct {
		struct frame *items;
		size_t count, capacity;
	} frames;
	struct map by_hash; /* to indexes of `frames` */
	struct arena keys;
	uint64_t content_bytes, index_bytes; /* what is whole, of each file */
	struct buf unsaved;                  /* to be added to the index */
	int64_t saved_ns;
	ZSTD_CCtx *compressor;
};

static void add_frame(struct code_store *store, struct hash hash, uint32_t size)
{
	map_put(&store->by_hash, arena_copy(&store->keys, (const char *)&hash, sizeof(hash)),
		sizeof(hash), store->frames.count);
	*ARRAY_PUSH(&store->frames) = (struct frame){store->content_bytes, size};
	store->content_bytes += size;
}

/* A run that was cut short may have left more of either file than the other accounts for. */
static bool read_index(struct code_store *store, struct error *err)
{
	struct buf raw = {0};
	struct reader rows;
	struct stat content = {0}, index;
	struct hash hash;
	const bool ok = state_file_read(store->index_path, &format, &raw, &rows, err);

	store->index_bytes = rows.next != NULL ? raw.len - rows.left : 0;
	(void)stat(store->content_path, &content);
	for (uint32_t size = 0; hash_read(&rows, &hash) && reader_u32(&rows, &size) &&
		size <= (uint64_t)content.st_size - store->content_bytes;) {
		add_frame(store, hash, size);
		store->index_bytes += ROW_BYTES;
	}
	if (store->frames.count > 0 && stat(store->index_path, &index) == 0)
		store->saved_ns = stamp_from_stat(&index, 0).mtime_ns;
	buf_free(&raw);
	return ok;
}

static bool open_to_append(const char *path, uint64_t length, int *fd, struct error *err)
{
	*fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	return (*fd >= 0 && ftruncate(*fd, (off_t)length) == 0) ||
		fault_errno_error(err, "write", path);
}

bool code_store_open(struct code_store **opened, const char *root, enum code_store_access access,
	struct error *err)
{
	struct code_store *store = *opened = xmalloc(sizeof(*store));
	char *folder = path_join(root, TREE_STATE "/history"), *lock = path_join(folder, "lock");

	*store = (struct code_store){.content_path = path_join(folder, "content"),
		.index_path = path_join(folder, "index"),
		.content = -1,
		.lock = -1};

	bool ok = (access == CODE_STORE_READ ||
			  (file_make_folders(folder, 0700, err) &&
				  file_lock(lock, &store->lock, err))) &&
		read_index(store, err);
	if (ok && access == CODE_STORE_WRITE) {
		store->compressor = xcheck(ZSTD_createCCtx());
		ok = open_to_append(
			store->content_path, store->content_bytes, &store->content, err);
	} else if (ok && store->frames.count > 0) {
		store->content = open(store->content_path, O_RDONLY | O_CLOEXEC);
		ok = store->content >= 0 || fault_errno_error(err, "read", store->content_path);
	}
	free(lock);
	free(folder);
	return ok;
}

void code_store_close(struct code_store *store)
{
	if (store == NULL)
		return;
	fd_close(&store->content);
	fd_close(&store->lock);
	ZSTD_freeCCtx(store->compressor);
	map_free(&store->by_hash);
	arena_free(&store->keys);
	buf_free(&store->unsaved);
	free(store->frames.items);
	free(store->content_path);
	free(store->index_path);
	free(store);
}

bool code_store_has(const struct code_store *store, struct hash hash)
{
	return map_get(&store->by_hash, &hash, sizeof(hash), NULL);
}

bool code_store_get(const struct code_store *store, struct hash hash, struct buf *content)
{
	size_t index = 0;

	content->len = 0;
	if (!map_get(&store->by_hash, &hash, sizeof(hash), &index))
		return false;

	const struct frame frame = store->frames.items[index];
	void *packed = xmalloc(frame.size);
	const unsigned long long size =
		fd_read_at(store->content, packed, frame.size, frame.offset) == (ssize_t)frame.size
		? ZSTD_getFrameContentSize(packed, frame.size)
		: ZSTD_CONTENTSIZE_ERROR;
	const bool ok = size <= CONTENT_BYTES_MAX &&
		ZSTD_decompress(buf_reserve(content, size + 1), size, packed, frame.size) == size &&
		hash_equal(hash_of(content->data, size), hash);

	content->len = ok ? size : 0;
	free(packed);
	return ok;
}

bool code_store_add(struct code_store *store, const struct buf *content, struct error *err)
{
	const struct hash hash = hash_of(content->data, content->len);
	const size_t room = ZSTD_compressBound(content->len);
	void *packed = xmalloc(room);
	const size_t size = ZSTD_compressCCtx(
		store->compressor, packed, room, content->data, content->len, LEVEL);

	errno = ENOMEM; /* which is all that compression can fail for */

	const bool ok = (!ZSTD_isError(size) && fd_write(store->content, packed, size)) ||
		fault_errno_error(err, "write", store->content_path);
	if (ok) {
		if (store->index_bytes + store->unsaved.len == 0)
			state_file_begin(&store->unsaved, &format);
		hash_write(&store->unsaved, hash);
		buf_u32(&store->unsaved, (uint32_t)size);
		add_frame(store, hash, (uint32_t)size);
	}
	free(packed);
	return ok;
}

bool code_store_save(struct code_store *store, struct error *err)
{
	int index = -1;
	const bool ok = open_to_append(store->index_path, store->index_bytes, &index, err) &&
		(fd_write(index, store->unsaved.data, store->unsaved.len) ||
			fault_errno_error(err, "write", store->index_path));

	fd_close(&index);
	if (ok) {
		store->index_bytes += store->unsaved.len;
		buf_free(&store->unsaved);
	}
	return ok;
}

int64_t code_store_saved_ns(const struct code_store *store)
{
	return store->saved_ns;
}
