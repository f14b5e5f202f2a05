/* Encoding requests. */
#include "tree/sftp/request.h"

#include <string.h>

static void add_text(struct sftp_requester to, const char *text)
{
	buf_bytes(&to.sftp->out, text, strlen(text));
}

static size_t begin_on_path(struct sftp_requester to, enum sftp_verb verb, const char *path)
{
	const size_t start = sftp_client_begin(to.sftp, verb);

	add_text(to, path);
	return start;
}

static size_t begin_on_handle(
	struct sftp_requester to, enum sftp_verb verb, const struct buf *handle)
{
	const size_t start = sftp_client_begin(to.sftp, verb);

	buf_bytes(&to.sftp->out, handle->data, handle->len);
	return start;
}

static void end(struct sftp_requester to, enum sftp_verb verb, size_t start)
{
	sftp_client_end(to.sftp, start, verb, to.job, to.answer);
}

void sftp_request_path(struct sftp_requester to, enum sftp_verb verb, const char *path)
{
	end(to, verb, begin_on_path(to, verb, path));
}

/* SYMLINK has OpenSSH's order, which is the reverse of the draft's and which other servers copy. */
void sftp_request_pair(
	struct sftp_requester to, enum sftp_verb verb, const char *from, const char *path)
{
	const size_t start = begin_on_path(to, verb, from);

	add_text(to, path);
	end(to, verb, start);
}

void sftp_request_set(
	struct sftp_requester to, enum sftp_verb verb, const char *path, struct sftp_attrs attrs)
{
	const size_t start = begin_on_path(to, verb, path);

	sftp_packet_write_attrs(&to.sftp->out, &attrs);
	end(to, verb, start);
}

void sftp_request_open(
	struct sftp_requester to, const char *path, uint32_t flags, struct sftp_attrs attrs)
{
	const size_t start = begin_on_path(to, SFTP_OPEN, path);

	buf_u32(&to.sftp->out, flags);
	sftp_packet_write_attrs(&to.sftp->out, &attrs);
	end(to, SFTP_OPEN, start);
}

void sftp_request_limits(struct sftp_requester to)
{
	end(to, SFTP_LIMITS, sftp_client_begin(to.sftp, SFTP_LIMITS));
}

void sftp_request_handle(struct sftp_requester to, enum sftp_verb verb, const struct buf *handle)
{
	end(to, verb, begin_on_handle(to, verb, handle));
}

void sftp_request_fset(struct sftp_requester to, const struct buf *handle, struct sftp_attrs attrs)
{
	const size_t start = begin_on_handle(to, SFTP_FSETSTAT, handle);

	sftp_packet_write_attrs(&to.sftp->out, &attrs);
	end(to, SFTP_FSETSTAT, start);
}

void sftp_request_read(
	struct sftp_requester to, const struct buf *handle, uint64_t offset, uint32_t length)
{
	const size_t start = begin_on_handle(to, SFTP_READ, handle);

	buf_u64(&to.sftp->out, offset);
	buf_u32(&to.sftp->out, length);
	end(to, SFTP_READ, start);
}

void sftp_request_write(
	struct sftp_requester to, const struct buf *handle, uint64_t offset, struct reader bytes)
{
	const size_t start = begin_on_handle(to, SFTP_WRITE, handle);

	buf_u64(&to.sftp->out, offset);
	buf_bytes(&to.sftp->out, bytes.next, bytes.left);
	end(to, SFTP_WRITE, start);
}

void sftp_request_copy(struct sftp_requester to, const struct buf *from, uint64_t from_offset,
	uint64_t length, const struct buf *handle, uint64_t offset)
{
	const size_t start = begin_on_handle(to, SFTP_COPY_DATA, from);

	buf_u64(&to.sftp->out, from_offset);
	buf_u64(&to.sftp->out, length);
	buf_bytes(&to.sftp->out, handle->data, handle->len);
	buf_u64(&to.sftp->out, offset);
	end(to, SFTP_COPY_DATA, start);
}

struct sftp_attrs sftp_attrs_mode(uint32_t mode)
{
	return (struct sftp_attrs){.fields = SFTP_HAS_MODE, .mode = mode};
}

struct sftp_attrs sftp_attrs_group(uint32_t gid)
{
	return (struct sftp_attrs){.fields = SFTP_HAS_OWNER, .uid = UINT32_MAX, .gid = gid};
}

struct stamp sftp_answer_stamp(const struct sftp_answer *answer)
{
	if (answer->status == SFTP_OK)
		return sftp_stamp(&answer->attrs);
	return (struct stamp){
		.type = answer->status == SFTP_MISSING ? STAMP_ABSENT : STAMP_UNKNOWN};
}

enum fault sftp_answer_fault(const struct sftp_answer *answer)
{
	if (sftp_answer_stamp(answer).type != STAMP_UNKNOWN)
		return FAULT_NONE;
	return answer->status == SFTP_OK ? FAULT_UNSUPPORTED : sftp_fault(answer->status);
}
