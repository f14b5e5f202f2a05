/* Reading a file without reading its holes, which would fill the page cache with zeros. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* The hole that was last found in one file. It starts empty. */
struct sparse_hole {
	uint64_t start, end;
};

/* As fd_read_at. The disk is asked about holes only after it has given a long run of zeros. */
ssize_t sparse_read_at(int fd, struct sparse_hole *hole, uint8_t *bytes, size_t n, uint64_t offset);
