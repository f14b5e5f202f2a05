/* Decoding replies, which are untrusted, and encoding attributes. */
#include "tree/sftp/packet.h"

#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"

#define HAS_EXTENSIONS UINT32_C(0x80000000)

enum { TYPE_MASK = 0170000, TYPE_FILE = 0100000, TYPE_FOLDER = 0040000, TYPE_LINK = 0120000 };
enum { DISK_READ_ONLY = 0x1 };

const struct sftp_verb_info sftp_verb_info[SFTP_VERB_COUNT] = {
	[SFTP_OPEN] = {.request = 3, .reply = SFTP_TYPE_HANDLE},
	[SFTP_CLOSE] = {.request = 4, .reply = SFTP_TYPE_STATUS},
	[SFTP_READ] = {.request = 5, .reply = SFTP_TYPE_DATA},
	[SFTP_WRITE] = {.request = 6, .reply = SFTP_TYPE_STATUS},
	[SFTP_LSTAT] = {.request = 7, .reply = SFTP_TYPE_ATTRS},
	[SFTP_FSTAT] = {.request = 8, .reply = SFTP_TYPE_ATTRS},
	[SFTP_SETSTAT] = {.request = 9, .reply = SFTP_TYPE_STATUS},
	[SFTP_FSETSTAT] = {.request = 10, .reply = SFTP_TYPE_STATUS},
	[SFTP_OPENDIR] = {.request = 11, .reply = SFTP_TYPE_HANDLE},
	[SFTP_READDIR] = {.request = 12, .reply = SFTP_TYPE_NAME},
	[SFTP_REMOVE] = {.request = 13, .reply = SFTP_TYPE_STATUS},
	[SFTP_MKDIR] = {.request = 14, .reply = SFTP_TYPE_STATUS},
	[SFTP_RMDIR] = {.request = 15, .reply = SFTP_TYPE_STATUS},
	[SFTP_REALPATH] = {.request = 16, .reply = SFTP_TYPE_NAME},
	[SFTP_STAT] = {.request = 17, .reply = SFTP_TYPE_ATTRS},
	[SFTP_RENAME] = {.request = 18, .reply = SFTP_TYPE_STATUS},
	[SFTP_READLINK] = {.request = 19, .reply = SFTP_TYPE_NAME},
	[SFTP_SYMLINK] = {.request = 20, .reply = SFTP_TYPE_STATUS},
	[SFTP_POSIX_RENAME] = {.request = SFTP_TYPE_EXTENDED,
		.reply = SFTP_TYPE_STATUS,
		.extension = "posix-rename@openssh.com"},
	[SFTP_STATVFS] = {.request = SFTP_TYPE_EXTENDED,
		.reply = SFTP_TYPE_EXTENDED_REPLY,
		.extension = "statvfs@openssh.com"},
	[SFTP_HARDLINK] = {.request = SFTP_TYPE_EXTENDED,
		.reply = SFTP_TYPE_STATUS,
		.extension = "hardlink@openssh.com"},
	[SFTP_FSYNC] = {.request = SFTP_TYPE_EXTENDED,
		.reply = SFTP_TYPE_STATUS,
		.extension = "fsync@openssh.com"},
	[SFTP_LSETSTAT] = {.request = SFTP_TYPE_EXTENDED,
		.reply = SFTP_TYPE_STATUS,
		.extension = "lsetstat@openssh.com"},
	[SFTP_LIMITS] = {.request = SFTP_TYPE_EXTENDED,
		.reply = SFTP_TYPE_EXTENDED_REPLY,
		.extension = "limits@openssh.com"},
	[SFTP_COPY_DATA] = {.request = SFTP_TYPE_EXTENDED,
		.reply = SFTP_TYPE_STATUS,
		.extension = "copy-data"},
};

static bool skip_extensions(struct reader *r)
{
	struct reader name = {0}, value = {0};
	uint32_t count = 0;

	if (!reader_u32(r, &count))
		return false;
	for (; count > 0; count--)
		if (!reader_bytes(r, &name) || !reader_bytes(r, &value))
			return false;
	return true;
}

static bool read_attrs(struct reader *r, struct sftp_attrs *a)
{
	*a = (struct sftp_attrs){0};
	return reader_u32(r, &a->fields) &&
		(!(a->fields & SFTP_HAS_SIZE) ||
			(reader_u64(r, &a->size) && a->size <= INT64_MAX)) &&
		(!(a->fields & SFTP_HAS_OWNER) ||
			(reader_u32(r, &a->uid) && reader_u32(r, &a->gid))) &&
		(!(a->fields & SFTP_HAS_MODE) || reader_u32(r, &a->mode)) &&
		(!(a->fields & SFTP_HAS_TIMES) ||
			(reader_u32(r, &a->atime) && reader_u32(r, &a->mtime))) &&
		(!(a->fields & HAS_EXTENSIONS) || skip_extensions(r));
}

void sftp_packet_write_attrs(struct buf *out, const struct sftp_attrs *attrs)
{
	buf_u32(out, attrs->fields);
	if (attrs->fields & SFTP_HAS_SIZE)
		buf_u64(out, attrs->size);
	if (attrs->fields & SFTP_HAS_OWNER) {
		buf_u32(out, attrs->uid);
		buf_u32(out, attrs->gid);
	}
	if (attrs->fields & SFTP_HAS_MODE)
		buf_u32(out, attrs->mode);
	if (attrs->fields & SFTP_HAS_TIMES) {
		buf_u32(out, attrs->atime);
		buf_u32(out, attrs->mtime);
	}
}

bool sftp_packet_read_name(struct reader *names, struct sftp_name *name)
{
	struct reader long_form = {0};

	return reader_bytes(names, &name->text) && name->text.left > 0 &&
		name->text.left < PATH_BYTES_MAX &&
		memchr(name->text.next, '\0', name->text.left) == NULL &&
		reader_bytes(names, &long_form) && read_attrs(names, &name->attrs);
}

static bool read_names(struct reader *r, struct reader *names)
{
	struct sftp_name name;
	uint32_t count = 0;

	if (!reader_u32(r, &count) || count == 0)
		return false;
	*names = *r;
	for (; count > 0; count--)
		if (!sftp_packet_read_name(r, &name))
			return false;
	names->left -= r->left;
	return true;
}

static bool read_status(struct reader *r, enum sftp_status *status)
{
	uint32_t code = 0;

	if (!reader_u32(r, &code))
		return false;
	*status = code <= SFTP_BAD_MESSAGE || code == SFTP_UNSUPPORTED ? (enum sftp_status)code
								       : SFTP_FAILURE;
	return true;
}

bool sftp_packet_decode_reply(struct reader packet, struct sftp_reply *reply)
{
	*reply = (struct sftp_reply){0};
	if (!reader_u8(&packet, &reply->type) || !reader_u32(&packet, &reply->id))
		return false;
	switch (reply->type) {
	case SFTP_TYPE_STATUS:
		return read_status(&packet, &reply->status);
	case SFTP_TYPE_HANDLE:
		return reader_bytes(&packet, &reply->bytes) && reply->bytes.left <= SFTP_HANDLE_MAX;
	case SFTP_TYPE_DATA:
		return reader_bytes(&packet, &reply->bytes);
	case SFTP_TYPE_NAME:
		return read_names(&packet, &reply->bytes);
	case SFTP_TYPE_ATTRS:
		return read_attrs(&packet, &reply->attrs);
	case SFTP_TYPE_EXTENDED_REPLY:
		reply->bytes = packet;
		return true;
	default:
		return false;
	}
}

/* The bit of the extension with this name, or 0. */
static uint32_t extension_bit(struct reader name)
{
	for (unsigned verb = SFTP_POSIX_RENAME; verb < SFTP_VERB_COUNT; verb++) {
		const char *known = sftp_verb_info[verb].extension;

		if (strlen(known) == name.left && memcmp(known, name.next, name.left) == 0)
			return UINT32_C(1) << verb;
	}
	return 0;
}

bool sftp_packet_decode_version(struct reader packet, uint32_t *version, uint32_t *verbs)
{
	uint8_t type = 0;

	if (!reader_u8(&packet, &type) || type != SFTP_TYPE_VERSION ||
		!reader_u32(&packet, version))
		return false;
	*verbs = (UINT32_C(1) << SFTP_POSIX_RENAME) - 1;
	while (packet.left > 0) {
		struct reader name = {0}, revision = {0};

		if (!reader_bytes(&packet, &name) || !reader_bytes(&packet, &revision))
			return false;
		*verbs |= extension_bit(name);
	}
	return true;
}

static uint64_t times(uint64_t a, uint64_t b)
{
	return b != 0 && a > UINT64_MAX / b ? UINT64_MAX : a * b;
}

bool sftp_packet_read_space(struct reader bytes, struct sftp_space *space)
{
	enum { BSIZE, FRSIZE, BLOCKS, BFREE, BAVAIL, FILES, FFREE, FAVAIL, FSID, FLAG, FIELDS };
	uint64_t field[FIELDS] = {0};

	for (size_t i = 0; i < FIELDS; i++)
		if (!reader_u64(&bytes, &field[i]))
			return false;
	*space = (struct sftp_space){
		.bytes_free = times(field[BAVAIL], field[FRSIZE]),
		.bytes_total = times(field[BLOCKS], field[FRSIZE]),
		.files_free = field[FAVAIL],
		.files_total = field[FILES],
		.disk = field[FSID],
		.read_only = (field[FLAG] & DISK_READ_ONLY) != 0,
	};
	return true;
}

static enum stamp_type type_of(const struct sftp_attrs *attrs)
{
	const uint32_t identity = SFTP_HAS_SIZE | SFTP_HAS_TIMES;

	switch (attrs->mode & TYPE_MASK) {
	case 0:
		return STAMP_UNKNOWN;
	case TYPE_FILE:
		return (attrs->fields & identity) == identity ? STAMP_FILE : STAMP_UNKNOWN;
	case TYPE_FOLDER:
		return STAMP_FOLDER;
	case TYPE_LINK:
		return STAMP_LINK;
	default:
		return STAMP_SPECIAL;
	}
}

struct stamp sftp_stamp(const struct sftp_attrs *attrs)
{
	return (struct stamp){
		.size = attrs->size,
		.mtime_ns = attrs->mtime * NS_PER_SECOND,
		.type = type_of(attrs),
		.mode = attrs->mode & 07777,
		.coarse = true,
	};
}

enum fault sftp_fault(enum sftp_status status)
{
	switch (status) {
	case SFTP_OK:
		return FAULT_NONE;
	case SFTP_MISSING:
		return FAULT_MISSING;
	case SFTP_DENIED:
		return FAULT_DENIED;
	case SFTP_BAD_MESSAGE:
		return FAULT_TOO_LONG;
	case SFTP_UNSUPPORTED:
		return FAULT_UNSUPPORTED;
	case SFTP_LOST:
		return FAULT_SKIPPED;
	default:
		return FAULT_IO;
	}
}
