/* Temporary files are opened ahead of the feed, so that it never waits. */
#include "tree/sftp/apply/upload.h"

#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "tree/sftp/apply/content.h"

/*
 * Behind queued content, a rename would follow its check by as long as that content takes. So files
 * that replace one are deferred, and are checked and renamed together, with nothing in between.
 */
#define DEFER_SECONDS 2.0

/* A file's chunks are much shorter than the requests that a server takes best. */
enum { GATHER_BYTES = 192 * 1024 };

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
	struct buf gathered; /* literals that are not written yet */
	bool spliced;        /* not all of the current file passed through `hasher` */
	struct tasks deferred;
	double deferred_at;
};

static void open_ahead(struct upload *upload)
{
	struct sftp_run *run = upload->run;

	while (upload->opened < upload->count && !sftp_run_stopped(run) &&
		run->handles < run->sftp->facts.handles_max) {
		upload->tasks[upload->opened] =
			sftp_content_start_file(run, &upload->changes[upload->opened]);
		upload->opened++;
	}
}

static void install_deferred(struct upload *upload)
{
	for (size_t i = 0; i < upload->deferred.count; i++)
		sftp_content_install(upload->deferred.items[i]);
	upload->deferred.count = 0;
	sftp_run_settle(upload->run);
}

static bool deferred_are_due(const struct upload *upload)
{
	return upload->deferred.count > 0 &&
		(upload->run->write_failed ||
			clock_elapsed() - upload->deferred_at > DEFER_SECONDS);
}

static void skip_to(struct upload *upload, size_t index)
{
	while (upload->fed < index && !sftp_run_stopped(upload->run)) {
		if (upload->fed == upload->opened)
			upload->opened++;
		else
			sftp_content_abandon(upload->tasks[upload->fed], FAULT_SKIPPED, true);
		upload->fed++;
	}
}

static void begin_file(struct upload *upload, size_t index)
{
	struct sftp_run *run = upload->run;

	skip_to(upload, index);
	for (open_ahead(upload); upload->opened == index && !sftp_run_stopped(run);
		open_ahead(upload))
		sftp_run_step(run);
	if (sftp_run_stopped(run))
		return;
	upload->current = upload->tasks[upload->fed++];
	sftp_content_wait_open(upload->current);
	hasher_free(upload->hasher);
	upload->hasher = hasher_new();
	upload->gathered.len = 0;
	upload->spliced = false;
}

static void drop_file(struct upload *upload, enum fault fault, bool keep)
{
	if (upload->current != NULL)
		sftp_content_abandon(upload->current, fault, keep);
	upload->current = NULL;
}

static void write_gathered(struct upload *upload)
{
	if (upload->gathered.len > 0)
		sftp_content_write(upload->current, reader_of(&upload->gathered));
	upload->gathered.len = 0;
}

static void end_file(struct upload *upload, const struct op *end)
{
	const struct change *change = &upload->changes[upload->fed - 1];
	struct sftp_task *task = upload->current;

	write_gathered(upload);
	/* The start of a resumed file was hashed by whoever chose to resume it. */
	if ((change->resume == 0 && !upload->spliced &&
		    !hash_equal(end->hash, hasher_result(upload->hasher))) ||
		!sftp_content_end(task, end)) {
		drop_file(upload, FAULT_MISMATCH, false);
		return;
	}
	upload->current = NULL;
	if (change->expect.type == STAMP_ABSENT) {
		sftp_content_install(task);
		return;
	}
	if (upload->deferred.count == 0)
		upload->deferred_at = clock_elapsed();
	sftp_content_defer(task);
	*ARRAY_PUSH(&upload->deferred) = task;
}

static void write_literal(struct upload *upload, struct reader bytes)
{
	hasher_add(upload->hasher, bytes.next, bytes.left);
	if (bytes.left >= GATHER_BYTES || op_is_hole(bytes.next, bytes.left)) {
		write_gathered(upload);
		sftp_content_write(upload->current, bytes);
		return;
	}
	buf_add(&upload->gathered, bytes.next, bytes.left);
	if (upload->gathered.len >= GATHER_BYTES)
		write_gathered(upload);
}

static void copy_range(struct upload *upload, const struct op *copy)
{
	write_gathered(upload);
	upload->spliced = true;
	if (!sftp_content_copy_range(upload->current, copy))
		drop_file(upload, FAULT_MISMATCH, false);
}

static void take_content(struct upload *upload, const struct op *op)
{
	if (sftp_content_has_failed(upload->current))
		drop_file(upload, FAULT_SKIPPED, false);
	else if (op->kind == OP_LITERAL)
		write_literal(upload, (struct reader){op->bytes, (size_t)op->length});
	else if (op->kind == OP_COPY && upload->run->tree->tree.splices)
		copy_range(upload, op);
	else if (op->kind == OP_END)
		end_file(upload, op);
	else
		drop_file(upload, op->kind == OP_FAIL ? op->fault : FAULT_UNSUPPORTED, false);
}

static bool put(void *context, const struct op *op, struct error *err)
{
	struct upload *upload = context;
	struct sftp_run *run = upload->run;
	const size_t index = op->index - (size_t)(upload->changes - run->apply->changes);

	if (!tree_accept_op(run->apply, &upload->order, op, err))
		return false;
	if (op->kind == OP_BEGIN)
		begin_file(upload, index);
	else if (upload->current != NULL)
		take_content(upload, op);
	sftp_lease_keep(&run->lease);
	open_ahead(upload);
	if (op->kind != OP_BEGIN)
		sftp_client_poll(run->sftp);
	if (deferred_are_due(upload)) {
		run->write_failed = false;
		install_deferred(upload);
	}
	return sftp_run_check(run, err);
}

bool sftp_upload(struct sftp_run *run, struct change *changes, size_t count, struct error *err)
{
	struct upload upload = {.run = run, .changes = changes, .count = count};

	upload.tasks = xcalloc(count, sizeof(struct sftp_task *));
	open_ahead(&upload);
	sftp_client_flush(run->sftp);

	const bool fed =
		run->apply->feed(run->apply->context, &(struct tree_sink){put, &upload}, err);
	const bool full = run->full != FAULT_NONE;
	install_deferred(&upload);
	drop_file(&upload, FAULT_SKIPPED, !fed && !full);
	for (; upload.fed < upload.opened; upload.fed++)
		sftp_content_abandon(upload.tasks[upload.fed], FAULT_SKIPPED, true);
	hasher_free(upload.hasher);
	buf_free(&upload.gathered);
	free(upload.deferred.items);
	free(upload.tasks);
	return fed || full;
}
