/* Whole files and descriptors on this machine. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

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

/* Appends the file to `out`. With `found`, a missing file is no error. */
bool file_read(struct buf *out, const char *path, size_t max, bool *found, struct error *err);

enum durability { WRITE_QUICK, WRITE_SYNCED };

/* Replaces the file atomically with one that only its owner can read. */
bool file_replace(
	const char *path, const struct buf *content, enum durability how, struct error *err);
/* Like mkdir -p. */
bool file_make_folders(const char *path, mode_t mode, struct error *err);
/* The same for the folder that holds `path`. */
bool file_make_parents(const char *path, mode_t mode, struct error *err);

/*
 * Takes an exclusive lock on `path`, which it creates, if that needs no waiting. Otherwise `*fd` is
 * -1, and errno is EWOULDBLOCK or says why the file could not be opened or locked.
 */
bool file_try_lock(const char *path, int *fd);
/* Waits for an exclusive lock on `path`, saying so if it must. Closing `*fd` releases it. */
bool file_lock(const char *path, int *fd, struct error *err);
