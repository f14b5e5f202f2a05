/* The text of --follow, read back from the copies so that it costs no memory. */
#include "ccsync/jobs/logs/tail.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"

enum { BLOCK_BYTES = 64 * 1024 };

struct log_tail_file {
	char *path;
	ino_t inode;
	uint64_t offset;
};

static size_t number_of(struct log_tail *tail, const char *path)
{
	size_t at = tail->files.count;

	if (!map_get(&tail->by_path, path, strlen(path), &at)) {
		char *copy = xstrdup(path);

		ARRAY_PUSH(&tail->files)->path = copy;
		map_put(&tail->by_path, copy, strlen(copy), at);
	}
	return at;
}

static void read_file(struct log_tail *tail, size_t at)
{
	struct log_tail_file *file = &tail->files.items[at];
	int fd = open(file->path, O_RDONLY | O_CLOEXEC);
	uint8_t block[BLOCK_BYTES];
	struct stat st;

	if (fd >= 0 && fstat(fd, &st) == 0 && st.st_ino != file->inode) {
		file->inode = st.st_ino;
		file->offset = 0;
	}
	for (ssize_t len; (len = fd_read_at(fd, block, sizeof(block), file->offset)) > 0;) {
		const bool switched = tail->files.count > 1 && tail->last != at + 1;

		tail->last = at + 1;
		tail->listener(
			tail->context, switched ? path_name(file->path) : NULL, block, (size_t)len);
		file->offset += (uint64_t)len;
	}
	fd_close(&fd);
}

void log_tail_read(struct log_tail *tail, const struct strlist *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		(void)number_of(tail, paths->items[i]);
	for (size_t i = 0; i < paths->count; i++)
		read_file(tail, number_of(tail, paths->items[i]));
}

void log_tail_free(struct log_tail *tail)
{
	for (size_t i = 0; i < tail->files.count; i++)
		free(tail->files.items[i].path);
	free(tail->files.items);
	map_free(&tail->by_path);
}
