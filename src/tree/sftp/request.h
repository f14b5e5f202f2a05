/* The requests, by the shape of their fields. Paths are the server's. See client.h. */
#pragma once

#include "tree/sftp/client.h"

/* Whom a request is for. Without `answer`, a failure goes to the job's `status`. */
struct sftp_requester {
	struct sftp *sftp;
	struct sftp_job *job;
	struct sftp_answer *answer;
};

static inline struct sftp_requester sftp_requester(
	struct sftp *sftp, struct sftp_job *job, struct sftp_answer *answer)
{
	return (struct sftp_requester){.sftp = sftp, .job = job, .answer = answer};
}

/* LSTAT, STAT, OPENDIR, REMOVE, RMDIR, REALPATH, READLINK, STATVFS. */
void sftp_request_path(struct sftp_requester to, enum sftp_verb verb, const char *path);
/* RENAME, POSIX_RENAME, HARDLINK; SYMLINK, whose `from` is the text. */
void sftp_request_pair(
	struct sftp_requester to, enum sftp_verb verb, const char *from, const char *path);
/* SETSTAT, LSETSTAT, MKDIR. */
void sftp_request_set(
	struct sftp_requester to, enum sftp_verb verb, const char *path, struct sftp_attrs attrs);
void sftp_request_open(
	struct sftp_requester to, const char *path, uint32_t flags, struct sftp_attrs attrs);
void sftp_request_limits(struct sftp_requester to);

/* CLOSE, FSTAT, READDIR, FSYNC. */
void sftp_request_handle(struct sftp_requester to, enum sftp_verb verb, const struct buf *handle);
void sftp_request_fset(struct sftp_requester to, const struct buf *handle, struct sftp_attrs attrs);
void sftp_request_read(
	struct sftp_requester to, const struct buf *handle, uint64_t offset, uint32_t length);
void sftp_request_write(
	struct sftp_requester to, const struct buf *handle, uint64_t offset, struct reader bytes);
void sftp_request_copy(struct sftp_requester to, const struct buf *from, uint64_t from_offset,
	uint64_t length, const struct buf *handle, uint64_t offset);

struct sftp_attrs sftp_attrs_mode(uint32_t mode);
/* Leaves the owner. */
struct sftp_attrs sftp_attrs_group(uint32_t gid);

/* The stamp in the answer to a stat: STAMP_ABSENT if it is missing, STAMP_UNKNOWN on failure. */
struct stamp sftp_answer_stamp(const struct sftp_answer *answer);
/* Why that stamp is STAMP_UNKNOWN, or FAULT_NONE. */
enum fault sftp_answer_fault(const struct sftp_answer *answer);
