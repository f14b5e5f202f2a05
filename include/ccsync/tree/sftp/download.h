/* Reads files one after another, while those behind are examined, opened and read ahead. */
#pragma once

#include "ccsync/tree/sftp/tree.h"

struct sftp_downloads;

/* Borrows the fetches. The first one is current. */
struct sftp_downloads *sftp_downloads_new(
	struct sftp_tree *tree, const struct fetch *fetches, size_t count);

/* Waits until the current file is open. Its range ends at the size in this stamp, if not before. */
enum fault sftp_downloads_open(struct sftp_downloads *all, struct stamp *stamp);
/* Lends the next bytes of the range; none at its end. FAULT_UNSTABLE if the file ends first. */
enum fault sftp_downloads_read(struct sftp_downloads *all, struct reader *bytes);
/* For a WHOLE_FILE that was read to its end: the stamp that it then had. */
struct stamp sftp_downloads_stamp_after(struct sftp_downloads *all);
/* Goes from the end of the range back to its start. */
void sftp_downloads_rewind(struct sftp_downloads *all);
/* Closes the current file, and makes the next one current. */
void sftp_downloads_next(struct sftp_downloads *all);

void sftp_downloads_free(struct sftp_downloads *all);
