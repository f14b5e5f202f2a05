/* Writing what the feed brings. Temporary files are opened ahead of it, so that it never waits. */
#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/op.h"
#include "ccsync/tree/sftp/task.h"

enum { BYTES_IN_FLIGHT = 4 << 20, RESUMABLE_BYTES = 256 * 1024 };

/*
 * Behind queued content, a rename would follow its check by as long as that content takes. So files
 * that replace one are parked, and are checked and renamed together, with nothing in between.
 */
#define PARKING_SECONDS 2.0

struct tasks {
	struct sftp_task **items;
	size_t count, capacity;
};

struct upload {
	struct sftp_run *run;
	struct change *changes;
	size_t count;
	struct sftp_task **tasks; /* for each change; held from `fed` up to `opened` */
	size_t fed, opened;
	struct sftp_task *current;
	struct op_order order;
	struct hasher *hasher;
	bool ends_in_hole;
	struct tasks parked;
	double parked_at;
};

static void open_ahead(struct upload *upload)
{
	struct sftp_run *run = upload->run;

	while (upload->opened < upload->count && !sftp_run_stopped(run) &&
		run->handles < run->sftp->facts.handles_max) {
		struct sftp_task *task = sftp_task_new(run, &upload->changes[upload->opened], true);

		upload->tasks[upload->opened++] = task;
		task->handles = 1;
		run->handles++;
		sftp_stage_open(task, NULL);
	}
}

static void wait_for(struct upload *upload, const struct sftp_task *task)
{
	while (task->job.waiting > 0)
		sftp_run_pump(upload->run);
}

static void install(struct sftp_task *task)
{
	if (sftp_task_release(task))
		sftp_task_check(task, sftp_stage_finish);
}

static void install_parked(struct upload *upload)
{
	for (size_t i = 0; i < upload->parked.count; i++)
		install(upload->parked.items[i]);
	upload->parked.count = 0;
	sftp_run_settle(upload->run);
}

static bool parked_are_due(const struct upload *upload)
{
	return upload->parked.count > 0 &&
		(upload->run->write_failed ||
			clock_elapsed() - upload->parked_at > PARKING_SECONDS);
}

static void note_failure(struct sftp_task *task)
{
	if (task->job.status != SFTP_OK)
		task->run->write_failed = true;
}

/* Gives up a file that is held. */
static void abandon(struct upload *upload, struct sftp_task *task, enum fault fault, bool keep)
{
	wait_for(upload, task);
	if (!task->ended && task->job.status != SFTP_OK) {
		sftp_task_fail(task, task->job.status, FAULT_QUOTA);
		wait_for(upload, task);
	}
	if (keep && (task->length >= RESUMABLE_BYTES || task->change->resume > 0))
		task->has_temporary = false;
	if (!task->ended)
		sftp_task_end(task, fault);
	(void)sftp_task_release(task);
}

static void skip_to(struct upload *upload, size_t index)
{
	while (upload->fed < index && !sftp_run_stopped(upload->run)) {
		if (upload->fed == upload->opened)
			upload->opened++;
		else
			abandon(upload, upload->tasks[upload->fed], FAULT_SKIPPED, true);
		upload->fed++;
	}
}

static void begin_file(struct upload *upload, size_t index)
{
	struct sftp_run *run = upload->run;

	skip_to(upload, index);
	for (open_ahead(upload); upload->opened == index && !sftp_run_stopped(run);
		open_ahead(upload))
		sftp_run_pump(run);
	if (sftp_run_stopped(run))
		return;
	upload->current = upload->tasks[upload->fed++];
	while (!upload->current->is_open && !upload->current->ended)
		sftp_run_pump(run);
	hasher_free(upload->hasher);
	upload->hasher = hasher_new();
	upload->ends_in_hole = false;
}

static void drop_file(struct upload *upload, enum fault fault, bool keep)
{
	if (upload->current != NULL)
		abandon(upload, upload->current, fault, keep);
	upload->current = NULL;
}

static void write_literal(struct upload *upload, struct reader bytes)
{
	struct sftp *sftp = upload->run->sftp;
	struct sftp_task *task = upload->current;

	hasher_add(upload->hasher, bytes.next, bytes.left);
	/* A resumed file may hold other bytes there. */
	upload->ends_in_hole = task->change->resume == 0 && op_is_hole(bytes.next, bytes.left);
	if (upload->ends_in_hole) {
		task->length += bytes.left;
		return;
	}
	while (bytes.left > 0 && task->job.status == SFTP_OK) {
		struct reader piece = {.left = MIN_OF(bytes.left, sftp->facts.write_max)};

		(void)reader_take(&bytes, piece.left, &piece.next);
		sftp_ask_write(sftp_task_to(task, NULL), &task->handle.bytes, task->length, piece);
		task->length += piece.left;
		while (sftp->bytes_in_flight > BYTES_IN_FLIGHT)
			sftp_run_pump(upload->run);
	}
}

/* The start of a resumed file was hashed by whoever chose to resume it. */
static bool is_as_promised(const struct upload *upload, const struct op *end)
{
	return end->length == upload->current->length &&
		(upload->current->change->resume > 0 ||
			hash_equal(end->hash, hasher_result(upload->hasher)));
}

static void end_file(struct upload *upload, const struct op *end)
{
	struct sftp_task *task = upload->current;

	if (!is_as_promised(upload, end)) {
		drop_file(upload, FAULT_MISMATCH, false);
		return;
	}
	upload->current = NULL;
	if (upload->ends_in_hole)
		sftp_ask_write(sftp_task_to(task, NULL), &task->handle.bytes, task->length - 1,
			(struct reader){(const uint8_t[]){0}, 1});
	if (end->stamp.type == ENTRY_FILE)
		task->mtime_ns = end->stamp.mtime_ns;
	sftp_stage_close(task);
	if (task->change->expect.type == ENTRY_ABSENT) {
		install(task);
		return;
	}
	if (upload->parked.count == 0)
		upload->parked_at = clock_elapsed();
	task->next = note_failure;
	*ARRAY_PUSH(&upload->parked) = task;
}

static void take_content(struct upload *upload, const struct op *op)
{
	const struct sftp_task *task = upload->current;

	if (task->ended || task->job.status != SFTP_OK)
		drop_file(upload, FAULT_SKIPPED, false);
	else if (op->kind == OP_LITERAL)
		write_literal(upload, (struct reader){op->bytes, (size_t)op->length});
	else if (op->kind == OP_END)
		end_file(upload, op);
	else
		drop_file(upload, op->kind == OP_FAIL ? op->fault : FAULT_UNSUPPORTED, false);
}

static bool may_go_on(const struct sftp_run *run, struct error *err)
{
	if (!sftp_check(run->sftp, err))
		return false;
	if (run->lease.state == SFTP_LEASE_REFUSED) {
		*err = run->lease.error;
		return false;
	}
	return run->full == FAULT_NONE ||
		tree_error(&run->tree->tree, run->full, "write to", "", err);
}

static bool put(void *context, const struct op *op, struct error *err)
{
	struct upload *upload = context;
	struct sftp_run *run = upload->run;
	const size_t index = op->index - (size_t)(upload->changes - run->apply->changes);

	if (!op_in_order(&upload->order, op, run->apply->count) ||
		(op->kind == OP_BEGIN && index >= upload->count))
		return error_set(
			err, ERROR_FAILED, "run the command again", "content arrived out of order");
	if (op->kind == OP_BEGIN)
		begin_file(upload, index);
	else if (upload->current != NULL)
		take_content(upload, op);
	sftp_lease_keep(run);
	open_ahead(upload);
	if (op->kind != OP_BEGIN)
		sftp_poll(run->sftp);
	if (parked_are_due(upload)) {
		run->write_failed = false;
		install_parked(upload);
	}
	return may_go_on(run, err);
}

bool sftp_upload(struct sftp_run *run, struct change *changes, size_t count, struct error *err)
{
	struct upload upload = {.run = run, .changes = changes, .count = count};

	upload.tasks = xcalloc(count, sizeof(struct sftp_task *));
	open_ahead(&upload);
	sftp_flush(run->sftp);

	const bool fed = run->apply->feed(run->apply->context, &(struct sink){put, &upload}, err);
	const bool full = run->full != FAULT_NONE;
	install_parked(&upload);
	drop_file(&upload, FAULT_SKIPPED, !fed && !full);
	for (; upload.fed < upload.opened; upload.fed++)
		abandon(&upload, upload.tasks[upload.fed], FAULT_SKIPPED, true);
	hasher_free(upload.hasher);
	free(upload.parked.items);
	free(upload.tasks);
	return fed || full;
}
