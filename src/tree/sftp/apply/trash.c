/* The bytes pass through this machine, since most servers cannot copy. One copy runs at a time. */
#include "tree/sftp/apply/trash.h"

#include <stdlib.h>

enum { PIECES = 16 };

struct sftp_trash_copy {
	struct sftp_job job;
	struct sftp_trash_request request;
	struct sftp_trash_queue *queue;
	struct sftp_trash_copy *next;
	struct sftp_answer in, out, pieces[PIECES];
	uint64_t copied;
};

static struct sftp_trash_copy *copy_of(struct sftp_job *job)
{
	return (struct sftp_trash_copy *)job;
}

static struct sftp_requester to(struct sftp_trash_copy *copy, struct sftp_answer *answer)
{
	return sftp_requester(copy->request.sftp, &copy->job, answer);
}

static void begin(struct sftp_trash_copy *copy);

static void finish(struct sftp_trash_copy *copy, bool made, bool whole)
{
	const struct sftp_trash_request request = copy->request;

	if (made && !whole)
		sftp_request_path(
			sftp_requester(request.sftp, NULL, NULL), SFTP_REMOVE, request.to);
	copy->queue->first = copy->next;
	if (copy->next != NULL)
		begin(copy->next);
	buf_free(&copy->in.bytes);
	buf_free(&copy->out.bytes);
	for (size_t i = 0; i < PIECES; i++)
		buf_free(&copy->pieces[i].bytes);
	free(request.to);
	free(copy);
	request.done(request.context, made && whole);
}

static void after_closing(struct sftp_job *job)
{
	struct sftp_trash_copy *copy = copy_of(job);

	finish(copy, copy->out.status == SFTP_OK,
		copy->in.status == SFTP_OK && job->status == SFTP_OK &&
			copy->copied == copy->request.stamp.size);
}

static void close_both(struct sftp_trash_copy *copy)
{
	if (copy->in.status == SFTP_OK)
		sftp_request_handle(to(copy, NULL), SFTP_CLOSE, &copy->in.bytes);
	if (copy->out.status == SFTP_OK)
		sftp_request_handle(to(copy, NULL), SFTP_CLOSE, &copy->out.bytes);
	copy->job.step = after_closing;
	if (copy->job.waiting == 0)
		finish(copy, false, false);
}

static void read_pieces(struct sftp_job *job);

static uint32_t piece_bytes(const struct sftp_trash_copy *copy)
{
	return MIN_OF(copy->request.sftp->facts.read_max, copy->request.sftp->facts.write_max);
}

static void write_pieces(struct sftp_job *job)
{
	struct sftp_trash_copy *copy = copy_of(job);
	const uint64_t before = copy->copied;

	/* After a short piece, those that follow are not the next bytes. */
	for (size_t i = 0; i < PIECES && copy->copied == before + i * piece_bytes(copy) &&
		copy->pieces[i].bytes.len > 0;
		i++) {
		sftp_request_write(to(copy, NULL), &copy->out.bytes, copy->copied,
			reader_of(&copy->pieces[i].bytes));
		copy->copied += copy->pieces[i].bytes.len;
	}
	if (copy->copied > before && copy->copied < copy->request.stamp.size)
		read_pieces(job);
	else
		close_both(copy);
}

static void read_pieces(struct sftp_job *job)
{
	struct sftp_trash_copy *copy = copy_of(job);

	if (copy->in.status != SFTP_OK || copy->out.status != SFTP_OK || job->status != SFTP_OK) {
		close_both(copy);
		return;
	}
	for (uint64_t i = 0; i < PIECES; i++)
		sftp_request_read(to(copy, &copy->pieces[i]), &copy->in.bytes,
			copy->copied + i * piece_bytes(copy), piece_bytes(copy));
	job->step = write_pieces;
}

static void after_symlink(struct sftp_job *job)
{
	finish(copy_of(job), copy_of(job)->out.status == SFTP_OK, true);
}

static void make_link(struct sftp_job *job)
{
	struct sftp_trash_copy *copy = copy_of(job);

	if (copy->in.status != SFTP_OK) {
		finish(copy, false, false);
		return;
	}
	sftp_request_pair(
		to(copy, &copy->out), SFTP_SYMLINK, buf_string(&copy->in.bytes), copy->request.to);
	job->step = after_symlink;
}

static void begin(struct sftp_trash_copy *copy)
{
	const struct sftp_trash_request *request = &copy->request;

	if (request->stamp.type == STAMP_LINK) {
		sftp_request_path(to(copy, &copy->in), SFTP_READLINK, request->from);
		copy->job.step = make_link;
		return;
	}
	sftp_request_open(
		to(copy, &copy->in), request->from, SFTP_OPEN_READ, (struct sftp_attrs){0});
	sftp_request_open(to(copy, &copy->out), request->to,
		SFTP_OPEN_WRITE | SFTP_OPEN_CREATE | SFTP_OPEN_EXCLUSIVE,
		sftp_attrs_mode(request->stamp.mode & 0777));
	copy->job.step = read_pieces;
}

void sftp_trash_copy(struct sftp_trash_queue *queue, const struct sftp_trash_request *request)
{
	struct sftp_trash_copy **last = &queue->first;

	while (*last != NULL)
		last = &(*last)->next;
	*last = xmalloc(sizeof(**last));
	**last = (struct sftp_trash_copy){.request = *request, .queue = queue};
	if (last == &queue->first)
		begin(*last);
}
