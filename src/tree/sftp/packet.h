/* SFTP version 3 on the wire. Nothing here does any input or output. */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/tree/listing.h"

enum { SFTP_VERSION = 3, SFTP_PACKET_MAX = 256 * 1024, SFTP_HANDLE_MAX = 256 };

enum sftp_type {
	SFTP_TYPE_INIT = 1,
	SFTP_TYPE_VERSION = 2,
	SFTP_TYPE_STATUS = 101,
	SFTP_TYPE_HANDLE = 102,
	SFTP_TYPE_DATA = 103,
	SFTP_TYPE_NAME = 104,
	SFTP_TYPE_ATTRS = 105,
	SFTP_TYPE_EXTENDED = 200,
	SFTP_TYPE_EXTENDED_REPLY = 201,
};

enum sftp_verb {
	SFTP_OPEN,
	SFTP_CLOSE,
	SFTP_READ,
	SFTP_WRITE,
	SFTP_LSTAT,
	SFTP_FSTAT,
	SFTP_SETSTAT,
	SFTP_FSETSTAT,
	SFTP_OPENDIR,
	SFTP_READDIR,
	SFTP_REMOVE,
	SFTP_MKDIR,
	SFTP_RMDIR,
	SFTP_REALPATH,
	SFTP_STAT,
	SFTP_RENAME, /* never replaces */
	SFTP_READLINK,
	SFTP_SYMLINK,
	/* Extensions. Their order is that of the bits in a greeting. */
	SFTP_POSIX_RENAME,
	SFTP_STATVFS,
	SFTP_HARDLINK,
	SFTP_FSYNC,
	SFTP_LSETSTAT,
	SFTP_LIMITS,
	SFTP_COPY_DATA,
	SFTP_VERB_COUNT,
};

struct sftp_verb_info {
	uint8_t request;       /* its packet type */
	enum sftp_type reply;  /* on success */
	const char *extension; /* or NULL */
};

extern const struct sftp_verb_info sftp_verb_info[SFTP_VERB_COUNT];

enum sftp_status {
	SFTP_OK,
	SFTP_EOF,
	SFTP_MISSING,
	SFTP_DENIED,
	SFTP_FAILURE,     /* all that has no other code: full, over quota, exists, not empty */
	SFTP_BAD_MESSAGE, /* from OpenSSH, a name that is too long */
	SFTP_UNSUPPORTED = 8,
	SFTP_LOST, /* ours: the stream broke before the reply came */
};

enum sftp_open_flag {
	SFTP_OPEN_READ = 0x01,
	SFTP_OPEN_WRITE = 0x02,
	SFTP_OPEN_CREATE = 0x08,
	SFTP_OPEN_EXCLUSIVE = 0x20,
};

enum sftp_field {
	SFTP_HAS_SIZE = 0x1,
	SFTP_HAS_OWNER = 0x2,
	SFTP_HAS_MODE = 0x4,
	SFTP_HAS_TIMES = 0x8,
};

struct sftp_attrs {
	uint64_t size;
	uint32_t fields; /* of enum sftp_field */
	uint32_t uid, gid, mode, atime, mtime;
};

struct sftp_reply {
	uint8_t type;
	uint32_t id;
	enum sftp_status status;
	struct sftp_attrs attrs;
	struct reader bytes; /* a handle, data, an extension's reply, or names for
				sftp_packet_read_name */
};

struct sftp_name {
	struct reader text; /* not empty, free of NUL, and shorter than PATH_BYTES_MAX */
	struct sftp_attrs attrs;
};

struct sftp_space {
	uint64_t bytes_free, bytes_total, files_free, files_total, disk;
	bool read_only;
};

/* Each takes a packet without its length, and returns false if it is malformed. */
bool sftp_packet_decode_reply(struct reader packet, struct sftp_reply *reply);
/* `verbs` gets a bit for each verb that the server offers. */
bool sftp_packet_decode_version(struct reader packet, uint32_t *version, uint32_t *verbs);

bool sftp_packet_read_name(struct reader *names, struct sftp_name *name);
bool sftp_packet_read_space(struct reader bytes, struct sftp_space *space);
void sftp_packet_write_attrs(struct buf *out, const struct sftp_attrs *attrs);

/* Its type is STAMP_UNKNOWN if the server left out what a stamp needs. It is never racy. */
struct stamp sftp_stamp(const struct sftp_attrs *attrs);
/* SFTP_FAILURE gives FAULT_IO; see diagnose.h for better. */
enum fault sftp_fault(enum sftp_status status);
