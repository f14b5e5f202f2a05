/*
 * Copying a file or link into the trash, where it can be neither linked nor renamed there. It
 * passes through this machine, since most servers cannot copy. One task does so at a time.
 */
#include <stdlib.h>

#include "ccsync/tree/sftp/task.h"

enum { PIECES = 16 };

struct sftp_spare {
	struct sftp_task *task;
	struct sftp_spare *next;
	sftp_step *then;
	char *place;
	struct sftp_answer in, out, pieces[PIECES];
	uint64_t copied;
};

static void begin(struct sftp_spare *spare);

static void finish(struct sftp_task *task, bool made, bool whole)
{
	struct sftp_spare *spare = task->run->spares;
	sftp_step *then = spare->then;

	task->linked_to_trash = made && whole;
	if (made && !whole)
		sftp_ask_path(sftp_task_aside(task), SFTP_REMOVE, spare->place);
	task->job.status = SFTP_OK;
	task->run->spares = spare->next;
	if (spare->next != NULL)
		begin(spare->next);
	buf_free(&spare->in.bytes);
	buf_free(&spare->out.bytes);
	for (size_t i = 0; i < PIECES; i++)
		buf_free(&spare->pieces[i].bytes);
	free(spare->place);
	free(spare);
	sftp_task_check(task, then);
}

static void after_closing(struct sftp_task *task)
{
	const struct sftp_spare *spare = task->run->spares;

	finish(task, spare->out.status == SFTP_OK,
		spare->in.status == SFTP_OK && task->job.status == SFTP_OK &&
			spare->copied == sftp_task_found(task).size);
}

static void close_both(struct sftp_task *task)
{
	const struct sftp_spare *spare = task->run->spares;

	if (spare->in.status == SFTP_OK)
		sftp_ask_handle(sftp_task_to(task, NULL), SFTP_CLOSE, &spare->in.bytes);
	if (spare->out.status == SFTP_OK)
		sftp_ask_handle(sftp_task_to(task, NULL), SFTP_CLOSE, &spare->out.bytes);
	task->next = after_closing;
	if (task->job.waiting == 0)
		finish(task, false, false);
}

static void read_pieces(struct sftp_task *task);

static uint32_t piece_bytes(const struct sftp_task *task)
{
	return MIN_OF(task->run->sftp->facts.read_max, task->run->sftp->facts.write_max);
}

static void write_pieces(struct sftp_task *task)
{
	struct sftp_spare *spare = task->run->spares;
	const uint64_t before = spare->copied;

	/* After a short piece, those that follow are not the next bytes. */
	for (size_t i = 0; i < PIECES && spare->copied == before + i * piece_bytes(task) &&
		spare->pieces[i].bytes.len > 0;
		i++) {
		sftp_ask_write(sftp_task_to(task, NULL), &spare->out.bytes, spare->copied,
			reader_of(&spare->pieces[i].bytes));
		spare->copied += spare->pieces[i].bytes.len;
	}
	if (spare->copied > before && spare->copied < sftp_task_found(task).size)
		read_pieces(task);
	else
		close_both(task);
}

static void read_pieces(struct sftp_task *task)
{
	struct sftp_spare *spare = task->run->spares;

	if (spare->in.status != SFTP_OK || spare->out.status != SFTP_OK ||
		task->job.status != SFTP_OK) {
		close_both(task);
		return;
	}
	for (uint64_t i = 0; i < PIECES; i++)
		sftp_ask_read(sftp_task_to(task, &spare->pieces[i]), &spare->in.bytes,
			spare->copied + i * piece_bytes(task), piece_bytes(task));
	task->next = write_pieces;
}

static void after_symlink(struct sftp_task *task)
{
	finish(task, task->run->spares->out.status == SFTP_OK, true);
}

static void make_link(struct sftp_task *task)
{
	struct sftp_spare *spare = task->run->spares;

	if (spare->in.status != SFTP_OK) {
		finish(task, false, false);
		return;
	}
	sftp_ask_pair(sftp_task_to(task, &spare->out), SFTP_SYMLINK, buf_string(&spare->in.bytes),
		spare->place);
	task->next = after_symlink;
}

static void begin(struct sftp_spare *spare)
{
	struct sftp_task *task = spare->task;
	const struct stamp found = sftp_task_found(task);

	if (found.type == ENTRY_LINK) {
		sftp_ask_path(sftp_task_to(task, &spare->in), SFTP_READLINK, task->target);
		task->next = make_link;
		return;
	}
	sftp_ask_open(sftp_task_to(task, &spare->in), task->target, SFTP_OPEN_READ,
		(struct sftp_attrs){0});
	sftp_ask_open(sftp_task_to(task, &spare->out), spare->place,
		SFTP_OPEN_WRITE | SFTP_OPEN_CREATE | SFTP_OPEN_EXCLUSIVE,
		sftp_attrs_mode(found.mode & 0777));
	task->next = read_pieces;
}

bool sftp_spare_copy(struct sftp_task *task, sftp_step *then)
{
	const enum entry_type type = sftp_task_found(task).type;
	struct sftp_spare **last = &task->run->spares;

	if (task->copy_tried || (type != ENTRY_FILE && type != ENTRY_LINK))
		return false;
	task->copy_tried = true;
	while (*last != NULL)
		last = &(*last)->next;
	*last = xcalloc(1, sizeof(**last));
	**last = (struct sftp_spare){task, NULL, then, sftp_trash_prepare(task)};
	if (last == &task->run->spares)
		begin(*last);
	return true;
}
