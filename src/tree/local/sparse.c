/* Reading around holes. */
#include "tree/local/sparse.h"

#include <string.h>

#include "ccsync/os/fd.h"
#include "ccsync/os/platform.h"
#include "ccsync/tree/op.h"

ssize_t sparse_read_at(int fd, struct sparse_hole *hole, uint8_t *bytes, size_t n, uint64_t offset)
{
	if (offset >= hole->start && offset + n <= hole->end) {
		memset(bytes, 0, n);
		return (ssize_t)n;
	}

	const ssize_t got = fd_read_at(fd, bytes, n, offset);
	if (got > 0 && op_is_hole(bytes, (size_t)got))
		*hole = (struct sparse_hole){offset, platform_hole_end(fd, offset)};
	return got;
}
