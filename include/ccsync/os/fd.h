/* File descriptors. */
#pragma once

#include <sys/types.h>

#include "ccsync/base/buf.h"

/* These set errno on failure, and carry on after a signal or a short count. */
bool fd_write(int fd, const void *bytes, size_t n);
bool fd_write_at(int fd, const void *bytes, size_t n, uint64_t offset);
/* Returns fewer than `n` bytes only at the end of the file, or -1. */
ssize_t fd_read_at(int fd, void *bytes, size_t n, uint64_t offset);
/* Appends all that is left; fails with EFBIG past `max` bytes. */
bool fd_read_all(int fd, struct buf *out, size_t max);
void fd_set_nonblocking(int fd);
void fd_set_cloexec(int fd);
/* Closes it unless it is -1, and sets it to -1. Keeps errno. */
void fd_close(int *fd);
