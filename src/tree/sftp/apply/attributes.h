/*
 * The attributes to send for a change: tree/policy.h, as far as SFTP can follow it.
 * Each result holds only what differs from the attributes that the path has `now`.
 */
#pragma once

#include "ccsync/tree/change.h"
#include "tree/sftp/client.h"

/* A file that is about to take its place, having been written or moved. */
struct sftp_attributes_file {
	struct change *change; /* gets its `narrowed` */
	const struct sftp_attrs *now;
	struct stamp found;       /* what is at the path */
	struct stamp predecessor; /* the same, or else a file that has just left it */
	int64_t mtime_ns;         /* for CHANGE_TIME_SOURCE */
	bool has_other_group;     /* than `found` */
};

/* True if the server's umask must be known before the change is started. */
bool sftp_attributes_need_umask(const struct change *change);
struct sftp_attrs sftp_attributes_for_file(
	const struct sftp *sftp, const struct sftp_attributes_file *file);
struct sftp_attrs sftp_attributes_for_new_folder(
	const struct change *change, const struct sftp_attrs *now, bool root_is_setgid);
/* For CHANGE_ATTRS. */
struct sftp_attrs sftp_attributes_for_existing(
	const struct sftp *sftp, const struct change *change, const struct sftp_attrs *now);
