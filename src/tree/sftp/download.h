/* Reads files one after another, while those behind are examined, opened and read ahead. */
#pragma once

#include "tree/sftp/tree.h"

struct sftp_download;

/* Borrows the fetches. The first one is current. */
struct sftp_download *sftp_download_new(
	struct sftp_tree *tree, const struct tree_fetch *fetches, size_t count);

/* Waits until the current file is open. Its range ends at the size in this stamp, if not before. */
enum fault sftp_download_open(struct sftp_download *all, struct stamp *stamp);
/* Lends the next bytes of the range; none at its end. FAULT_UNSTABLE if the file ends first. */
enum fault sftp_download_read(struct sftp_download *all, struct reader *bytes);
/* For a TREE_WHOLE_FILE that was read to its end: the stamp that it then had. */
struct stamp sftp_download_stamp_after(struct sftp_download *all);
/* Goes from the end of the range back to its start. */
void sftp_download_rewind(struct sftp_download *all);
/* Closes the current file, and makes the next one current. */
void sftp_download_next(struct sftp_download *all);

void sftp_download_free(struct sftp_download *all);
