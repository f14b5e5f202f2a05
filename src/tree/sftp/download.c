/* Reading ahead. A file is examined before it is opened, since a FIFO would hang the server. */
#include "tree/sftp/download.h"

#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "tree/sftp/clock.h"
#include "tree/sftp/probe.h"

enum { FILES_AHEAD = 2048, BYTES_AHEAD = 8 << 20, SHORT_READ_MIN = 4096 };
/* Linux writes a dirty page out within about half of this. */
enum { DIRTY_SECONDS = 60 };
/* An fsync takes far longer than reading a small file, so a download asks that for only so many. */
enum { SMALL_FILE_BYTES = 256 * 1024, SMALL_SYNCS_MAX = 64 };

struct piece {
	struct sftp_job job;
	struct sftp_answer answer;
	struct piece *next;
	uint64_t offset;
	uint32_t length;
};

struct download {
	const struct tree_fetch *fetch;
	struct sftp_job examining, opening, measuring, finishing;
	struct sftp_tree_stat answers;
	struct sftp_answer handle, before, after;
	struct piece *first, *last;
	uint64_t position, end; /* what is still to be asked for */
	size_t bytes_asked;     /* in the pieces */
	int64_t asked_ns;
	enum fault fault;
	bool has_handle;
};

struct sftp_download {
	struct sftp_tree *tree;
	const struct tree_fetch *fetches;
	size_t count;
	struct download *ring;
	size_t ring_size;
	size_t current, read, opened, examined; /* how many files have passed each stage */
	size_t handles, bytes_asked, small_syncs;
	struct buf lent;
};

static struct download *file_at(const struct sftp_download *all, size_t index)
{
	return &all->ring[index % all->ring_size];
}

static struct sftp_requester to(
	const struct sftp_download *all, struct sftp_job *job, struct sftp_answer *answer)
{
	return sftp_requester(all->tree->sftp, job, answer);
}

static uint64_t end_of_range(const struct tree_fetch *fetch, uint64_t size)
{
	if (fetch->offset >= size)
		return fetch->offset;
	return fetch->offset + MIN_OF(fetch->length, size - fetch->offset);
}

static enum fault fault_as_file(const struct sftp_answer *answer)
{
	if (answer->status != SFTP_OK)
		return sftp_fault(answer->status);
	return sftp_answer_stamp(answer).type == STAMP_FILE ? FAULT_NONE : FAULT_NOT_FILE;
}

static void request_stat(struct sftp_download *all, size_t index)
{
	struct download *file = file_at(all, index);

	*file = (struct download){.fetch = &all->fetches[index], .asked_ns = clock_wall_ns()};
	sftp_folders_check(all->tree, file->fetch->path);
	sftp_tree_stat_request(all->tree, &file->examining, &file->answers, file->fetch->path);
}

static enum fault examined_fault(const struct sftp_download *all, const struct download *file)
{
	const enum fault above = sftp_folders_fault(all->tree, file->fetch->path);

	return above != FAULT_NONE ? above : fault_as_file(sftp_tree_stat_result(&file->answers));
}

/* The caller's word spares the first files a round trip. For the others it would be too old. */
static bool may_open(const struct sftp_download *all, size_t index)
{
	const struct download *file = file_at(all, index);
	const size_t handles_max = all->tree->sftp->facts.handles_max;

	return all->handles < handles_max &&
		(file->examining.waiting == 0 ||
			(file->fetch->seen_as_file && index < handles_max));
}

static void open_file(struct sftp_download *all, struct download *file)
{
	if (file->examining.waiting == 0)
		file->fault = examined_fault(all, file);
	if (file->fault != FAULT_NONE)
		return;

	char *whole = sftp_tree_path(all->tree, file->fetch->path);
	sftp_request_open(to(all, &file->opening, &file->handle), whole, SFTP_OPEN_READ,
		(struct sftp_attrs){0});
	free(whole);
	all->handles++;
}

/*
 * A write through a mapping dates the file only if its page was clean, as fsync leaves it. That
 * matters for a file that is read whole, which a description does as the longest range.
 */
static void date_mapped_writes(struct sftp_download *all, const struct download *file)
{
	const struct sftp *sftp = all->tree->sftp;
	const struct sftp_attrs *found = &sftp_tree_stat_result(&file->answers)->attrs;

	if (file->fetch->length >= TREE_WHOLE_FILE - 1 && sftp_client_offers(sftp, SFTP_FSYNC) &&
		found->mtime > sftp_clock_now(sftp) - DIRTY_SECONDS &&
		(found->size >= SMALL_FILE_BYTES || all->small_syncs++ < SMALL_SYNCS_MAX))
		sftp_request_handle(to(all, NULL, NULL), SFTP_FSYNC, &file->handle.bytes);
}

static void take_handle(struct sftp_download *all, struct download *file)
{
	if (file->has_handle || file->fault != FAULT_NONE)
		return;
	file->has_handle = file->handle.status == SFTP_OK;
	all->handles -= !file->has_handle;
	file->fault = examined_fault(all, file);
	if (file->fault == FAULT_NONE)
		file->fault = sftp_fault(file->handle.status);
	if (file->fault != FAULT_NONE)
		return;
	file->position = file->fetch->offset;
	file->end = end_of_range(file->fetch, sftp_tree_stat_result(&file->answers)->attrs.size);
	date_mapped_writes(all, file);
	sftp_request_handle(
		to(all, &file->measuring, &file->before), SFTP_FSTAT, &file->handle.bytes);
}

static void ask_piece(struct sftp_download *all, struct download *file, struct piece *piece)
{
	sftp_request_read(to(all, &piece->job, &piece->answer), &file->handle.bytes, piece->offset,
		piece->length);
	if (file->fetch->length == TREE_WHOLE_FILE && file->position == file->end)
		sftp_request_handle(
			to(all, &file->finishing, &file->after), SFTP_FSTAT, &file->handle.bytes);
}

/* Asks for more while `*asked` allows. True once nothing is left to ask for. */
static bool ask_pieces(struct sftp_download *all, struct download *file, const size_t *asked)
{
	while (file->has_handle && file->position < file->end) {
		if (*asked >= BYTES_AHEAD)
			return false;

		struct piece *piece = xcalloc(1, sizeof(*piece));
		piece->offset = file->position;
		piece->length = (uint32_t)MIN_OF(
			file->end - file->position, all->tree->sftp->facts.read_max);
		*(file->first == NULL ? &file->first : &file->last->next) = piece;
		file->last = piece;
		file->position += piece->length;
		file->bytes_asked += piece->length;
		all->bytes_asked += piece->length;
		ask_piece(all, file, piece);
	}
	return true;
}

static void work_ahead(struct sftp_download *all)
{
	while (all->examined < MIN_OF(all->count, all->current + all->ring_size))
		request_stat(all, all->examined++);
	while (all->opened < all->examined && may_open(all, all->opened))
		open_file(all, file_at(all, all->opened++));
	for (; all->read < all->opened; all->read++) {
		struct download *file = file_at(all, all->read);

		if (file->examining.waiting + file->opening.waiting > 0)
			break;
		take_handle(all, file);
		if (!ask_pieces(all, file, &all->bytes_asked))
			break;
	}
}

static void await(struct sftp_download *all, const struct sftp_job *job)
{
	for (work_ahead(all); job->waiting > 0; work_ahead(all))
		sftp_client_step(all->tree->sftp);
}

struct sftp_download *sftp_download_new(
	struct sftp_tree *tree, const struct tree_fetch *fetches, size_t count)
{
	struct sftp_download *all = xcalloc(1, sizeof(*all));

	*all = (struct sftp_download){.tree = tree,
		.fetches = fetches,
		.count = count,
		.ring_size = MIN_OF(count, FILES_AHEAD)};
	all->ring = xcalloc(all->ring_size, sizeof(*all->ring));
	sftp_folders_begin(tree);
	work_ahead(all);
	sftp_probe_clock(tree);
	return all;
}

static void drop_piece(struct sftp_download *all, struct download *file)
{
	struct piece *piece = file->first;

	sftp_client_wait(all->tree->sftp, &piece->job);
	file->first = piece->next;
	file->bytes_asked -= piece->length;
	all->bytes_asked -= piece->length;
	buf_free(&piece->answer.bytes);
	free(piece);
}

enum fault sftp_download_open(struct sftp_download *all, struct stamp *stamp)
{
	struct download *file = file_at(all, all->current);

	await(all, &file->examining);
	await(all, &file->opening);
	await(all, &file->measuring);
	if (file->fault == FAULT_NONE)
		file->fault = fault_as_file(&file->before);
	if (file->fault != FAULT_NONE)
		return file->fault;
	*stamp = sftp_answer_stamp(&file->before);
	stamp->racy = sftp_clock_is_racy(all->tree->sftp, stamp, file->asked_ns);

	/* The size that counts is that of the open file, which may not be the one first seen. */
	const uint64_t end = end_of_range(file->fetch, stamp->size);
	if (end < file->position) {
		while (file->first != NULL)
			drop_piece(all, file);
		file->position = file->fetch->offset;
	}
	file->end = end;
	return FAULT_NONE;
}

/* A server may give fewer bytes than were asked for. One that always does is asked for fewer. */
static void ask_rest(struct sftp_download *all, struct download *file, uint32_t got)
{
	struct sftp_server_facts *facts = &all->tree->sftp->facts;
	struct piece *piece = file->first;

	if (got >= SHORT_READ_MIN && (got & (got - 1)) == 0)
		facts->read_max = MIN_OF(facts->read_max, got);
	piece->offset += got;
	piece->length -= got;
	file->bytes_asked -= got;
	all->bytes_asked -= got;
	ask_piece(all, file, piece);
}

enum fault sftp_download_read(struct sftp_download *all, struct reader *bytes)
{
	struct download *file = file_at(all, all->current);

	/* This file never waits for room that those behind it hold. */
	(void)ask_pieces(all, file, &file->bytes_asked);
	*bytes = (struct reader){0};

	struct piece *piece = file->first;
	if (piece == NULL)
		return FAULT_NONE;
	await(all, &piece->job);
	sftp_client_flush(all->tree->sftp);
	if (piece->answer.bytes.len > piece->length) {
		sftp_client_refuse(all->tree->sftp, "sent more of a file than was asked for");
		return FAULT_IO;
	}
	if (piece->answer.status != SFTP_OK && piece->answer.status != SFTP_EOF)
		return sftp_fault(piece->answer.status);
	if (piece->answer.bytes.len == 0)
		return FAULT_UNSTABLE;
	buf_free(&all->lent);
	all->lent = piece->answer.bytes;
	piece->answer.bytes = (struct buf){0};
	*bytes = reader_of(&all->lent);
	if (bytes->left < piece->length)
		ask_rest(all, file, (uint32_t)bytes->left);
	else
		drop_piece(all, file);
	return FAULT_NONE;
}

struct stamp sftp_download_stamp_after(struct sftp_download *all)
{
	struct download *file = file_at(all, all->current);

	await(all, &file->finishing);
	return sftp_answer_stamp(file->end > file->fetch->offset ? &file->after : &file->before);
}

void sftp_download_rewind(struct sftp_download *all)
{
	struct download *file = file_at(all, all->current);

	file->position = file->fetch->offset;
}

void sftp_download_next(struct sftp_download *all)
{
	struct sftp *sftp = all->tree->sftp;
	struct download *file = file_at(all, all->current);

	sftp_client_wait(sftp, &file->examining);
	while (file->first != NULL)
		drop_piece(all, file);
	sftp_client_wait(sftp, &file->measuring);
	sftp_client_wait(sftp, &file->finishing);
	if (file->has_handle) {
		sftp_request_handle(to(all, NULL, NULL), SFTP_CLOSE, &file->handle.bytes);
		all->handles--;
	}
	buf_free(&file->handle.bytes);
	all->current++;
	all->read = MAX_OF(all->read, all->current);
}

void sftp_download_free(struct sftp_download *all)
{
	for (size_t i = all->current; i < all->opened; i++) {
		sftp_client_wait(all->tree->sftp, &file_at(all, i)->examining);
		sftp_client_wait(all->tree->sftp, &file_at(all, i)->opening);
		take_handle(all, file_at(all, i));
	}
	while (all->current < all->examined)
		sftp_download_next(all);
	sftp_client_flush(all->tree->sftp);
	buf_free(&all->lent);
	free(all->ring);
	free(all);
}
