/* Whole files on this machine. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "ccsync/base/error.h"
#include "ccsync/os/fd.h"

/* Appends the file to `out`. With `found`, a missing file is no error. */
bool file_read(struct buf *out, const char *path, size_t max, bool *found, struct error *err);

enum file_durability { FILE_WRITE_QUICK, FILE_WRITE_SYNCED };

/* Replaces the file atomically with one that only its owner can read. */
bool file_replace(
	const char *path, const struct buf *content, enum file_durability how, struct error *err);
/* Like mkdir -p. */
bool file_make_folders(const char *path, mode_t mode, struct error *err);
/* The same for the folder that holds `path`. */
bool file_make_parents(const char *path, mode_t mode, struct error *err);

/*
 * Takes an exclusive lock on `path`, which it creates, if that needs no waiting. Otherwise `*fd` is
 * -1, and errno is EWOULDBLOCK or says why the file could not be opened or locked.
 */
bool file_try_lock(const char *path, int *fd);
/* Waits for an exclusive lock on `path`, saying so if that lasts. Closing `*fd` releases it. */
bool file_lock(const char *path, int *fd, struct error *err);
