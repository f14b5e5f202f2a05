/* Writing a file's content to a temporary file beside its target. */
#include "tree/sftp/apply/content.h"

#include <stdlib.h>
#include <string.h>

#include "tree/policy.h"
#include "tree/sftp/apply/install.h"

/* From this size up, a round trip costs less than sending a file that is then refused. */
enum { CHECK_FIRST_BYTES = 4 << 20 };
enum { BYTES_IN_FLIGHT = 4 << 20 };
/* The server copies in steps, so that it is never silent for long. */
#define COPY_STEP (UINT64_C(64) << 20)

/* ---- The temporary file ---- */

static bool resumes(const struct sftp_task *task)
{
	return task->change->kind == CHANGE_FILE && task->source != NULL;
}

/* The file that is read while the temporary one is written, or NULL. */
static const char *file_to_read(const struct sftp_task *task)
{
	if (task->change->kind == CHANGE_COPY)
		return task->source;
	return task->change->check_hash ? task->target : NULL;
}

static uint32_t open_flags(const struct sftp_task *task)
{
	const bool may_splice =
		task->run->tree->tree.splices && task->change->expect.type == STAMP_FILE;

	return SFTP_OPEN_WRITE | (task->run->apply->read_back || may_splice ? SFTP_OPEN_READ : 0U);
}

static void create(struct sftp_task *task);

/* Nothing is written until the group is right, or it would be charged to the wrong quota. */
static void prepare_for_writing(struct sftp_task *task)
{
	const enum fault above = sftp_folders_fault(task->run->tree, task->change->path);
	struct sftp_attrs group;

	if (above != FAULT_NONE) {
		sftp_task_end(task, above);
		return;
	}
	if (sftp_task_needs_group(task, &group))
		sftp_request_fset(sftp_task_ignoring(task), &task->handle.bytes, group);
	if (resumes(task)) {
		task->length = task->change->resume;
		sftp_request_fset(sftp_task_awaiting(task, NULL), &task->handle.bytes,
			(struct sftp_attrs){.fields = SFTP_HAS_SIZE, .size = task->length});
	}
	if (task->when_open != NULL)
		task->when_open(task);
}

static void after_open(struct sftp_task *task)
{
	const enum fault above = sftp_folders_fault(task->run->tree, task->change->path);

	task->is_open = task->handle.status == SFTP_OK;
	task->source_is_open = file_to_read(task) != NULL && task->source_handle.status == SFTP_OK;
	task->has_temporary = task->has_temporary || task->is_open;
	if (task->is_open) {
		prepare_for_writing(task);
	} else if (above != FAULT_NONE) {
		sftp_task_end(task, above);
	} else if (task->handle.status == SFTP_FAILURE && !task->opened_twice && !resumes(task)) {
		/* An earlier try of this run may have left it. */
		task->opened_twice = true;
		sftp_request_path(sftp_task_ignoring(task), SFTP_REMOVE, task->temporary);
		create(task);
	} else {
		sftp_task_fail(task, task->handle.status, FAULT_QUOTA);
	}
}

static void create(struct sftp_task *task)
{
	sftp_request_open(sftp_task_awaiting(task, &task->handle), task->temporary,
		open_flags(task) | SFTP_OPEN_CREATE | SFTP_OPEN_EXCLUSIVE,
		sftp_attrs_mode(task->initial_mode));
	task->next = after_open;
}

static void take_over(struct sftp_task *task)
{
	if (strcmp(task->source, task->temporary) != 0) {
		sftp_request_path(sftp_task_ignoring(task), SFTP_REMOVE, task->temporary);
		sftp_request_pair(
			sftp_task_awaiting(task, NULL), SFTP_RENAME, task->source, task->temporary);
	}
	task->has_temporary = true;
	sftp_request_set(
		sftp_task_ignoring(task), SFTP_SETSTAT, task->temporary, sftp_attrs_mode(0600));
	sftp_request_open(sftp_task_awaiting(task, &task->handle), task->temporary,
		open_flags(task), (struct sftp_attrs){0});
	task->next = after_open;
}

static void open_beside(struct sftp_task *task, const struct stamp *old)
{
	task->temporary = tree_temporary_name(task->target, task->run->apply->run);
	task->initial_mode = policy_temporary_mode(task->change, old);
	if (file_to_read(task) != NULL)
		sftp_request_open(sftp_task_awaiting(task, &task->source_handle),
			file_to_read(task), SFTP_OPEN_READ, (struct sftp_attrs){0});
	if (resumes(task))
		take_over(task);
	else
		create(task);
}

static void after_check(struct sftp_task *task)
{
	const struct stamp found = sftp_task_found(task);

	if (sftp_tree_stat_result(&task->found) == &task->found.behind) {
		if (task->resolved.status != SFTP_OK) {
			sftp_task_fail(task, task->resolved.status, FAULT_IO);
			return;
		}
		free(task->target);
		task->target = buf_detach(&task->resolved.bytes);
	}
	open_beside(task, &found);
}

/* Creates the temporary file, after a check unless all is known. `then` finds it open. */
static void open_temporary(struct sftp_task *task, sftp_task_step *then)
{
	struct sftp_tree *tree = task->run->tree;
	const struct change *change = task->change;
	const bool may_be_link =
		tree_follows(&tree->tree, change->path) && change->expect.type != STAMP_ABSENT;

	task->when_open = then;
	if (may_be_link)
		sftp_request_path(
			sftp_task_awaiting(task, &task->resolved), SFTP_REALPATH, task->target);
	if (may_be_link || task->source != NULL || change->expect.type == STAMP_UNKNOWN ||
		change->size >= CHECK_FIRST_BYTES ||
		sftp_folders_fault(tree, change->path) != FAULT_NONE) {
		sftp_task_check(task, after_check);
		return;
	}
	/* The folders were there a moment ago. If one no longer is, the file goes, still empty. */
	sftp_folders_check(tree, change->path);
	if (task->short_lived)
		sftp_folders_check(tree, task->trash);
	open_beside(task, &change->expect);
}

/* Examines the temporary file, and closes it. */
static void close_temporary(struct sftp_task *task)
{
	if (policy_must_sync(task->run->apply, task->change) &&
		sftp_client_offers(task->run->sftp, SFTP_FSYNC))
		sftp_request_handle(
			sftp_task_awaiting(task, NULL), SFTP_FSYNC, &task->handle.bytes);
	sftp_request_handle(
		sftp_task_awaiting(task, &task->written), SFTP_FSTAT, &task->handle.bytes);
	sftp_request_handle(sftp_task_awaiting(task, NULL), SFTP_CLOSE, &task->handle.bytes);
	task->is_open = false;
	sftp_task_close(task);
}

/* ---- Copies ---- */

static void after_copying(struct sftp_task *task)
{
	const struct stamp after = sftp_answer_stamp(&task->result);

	if (task->job.status == SFTP_EOF ||
		(task->result.status == SFTP_OK &&
			!stamp_matches(&task->change->from_expect, &after)))
		sftp_task_end(task, FAULT_MISMATCH);
	else if (task->result.status != SFTP_OK)
		sftp_task_fail(task, task->result.status, FAULT_IO);
	else
		sftp_install_written(task);
}

static void copy_content(struct sftp_task *task)
{
	const struct buf *source = &task->source_handle.bytes;

	if (!task->source_is_open) {
		sftp_task_fail(task, task->source_handle.status, FAULT_IO);
		return;
	}
	task->length = task->change->from_expect.size;
	for (uint64_t at = 0; at < task->length; at += COPY_STEP)
		sftp_request_copy(sftp_task_awaiting(task, NULL), source, at,
			MIN_OF(COPY_STEP, task->length - at), &task->handle.bytes, at);
	sftp_request_handle(sftp_task_awaiting(task, &task->result), SFTP_FSTAT, source);
	close_temporary(task);
	sftp_task_check(task, after_copying);
}

void sftp_content_start_copy(struct sftp_run *run, struct change *change)
{
	struct sftp_task *task = sftp_task_new(run, change, false);

	/* Nothing can be hashed there, so the source's stamp must vouch for its content. */
	if (!sftp_client_offers(run->sftp, SFTP_COPY_DATA) || run->apply->read_back ||
		change->from_expect.type != STAMP_FILE) {
		sftp_task_end(task, FAULT_UNSUPPORTED);
		return;
	}
	task->handles = 2;
	run->handles += task->handles;
	open_temporary(task, copy_content);
}

/* ---- Files from the feed ---- */

struct sftp_task *sftp_content_start_file(struct sftp_run *run, struct change *change)
{
	struct sftp_task *task = sftp_task_new(run, change, true);

	task->handles = change->check_hash ? 2 : 1;
	run->handles += task->handles;
	open_temporary(task, NULL);
	return task;
}

void sftp_content_wait_open(struct sftp_task *task)
{
	while (!task->is_open && !task->ended)
		sftp_run_step(task->run);
}

bool sftp_content_has_failed(const struct sftp_task *task)
{
	return task->ended || task->job.status != SFTP_OK;
}

void sftp_content_write(struct sftp_task *task, struct reader bytes)
{
	const struct sftp *sftp = task->run->sftp;

	/* A resumed file may hold other bytes there. */
	task->ends_in_hole = task->change->resume == 0 && op_is_hole(bytes.next, bytes.left);
	if (task->ends_in_hole) {
		task->length += bytes.left;
		return;
	}
	while (bytes.left > 0 && task->job.status == SFTP_OK) {
		struct reader piece = {.left = MIN_OF(bytes.left, sftp->facts.write_max)};

		(void)reader_take(&bytes, piece.left, &piece.next);
		sftp_request_write(
			sftp_task_awaiting(task, NULL), &task->handle.bytes, task->length, piece);
		task->length += piece.left;
		while (sftp->bytes_in_flight > BYTES_IN_FLIGHT)
			sftp_run_step(task->run);
	}
}

/* Only one basis is open at a time, on one of the handles that the client keeps spare. */
bool sftp_content_copy_range(struct sftp_task *task, const struct op *copy)
{
	const uint64_t offset = task->length;

	if (task->splice == NULL)
		task->splice = sftp_splice_new(task->run, task->target, &task->change->expect);
	task->ends_in_hole = false;
	task->length += copy->length;
	return sftp_splice_copy(task->splice, copy, &task->handle.bytes, offset);
}

bool sftp_content_end(struct sftp_task *task, const struct op *end)
{
	if (end->length != task->length)
		return false;
	if (task->ends_in_hole)
		sftp_request_write(sftp_task_awaiting(task, NULL), &task->handle.bytes,
			task->length - 1, (struct reader){(const uint8_t[]){0}, 1});
	if (end->stamp.type == STAMP_FILE)
		task->mtime_ns = end->stamp.mtime_ns;
	if (task->splice != NULL)
		sftp_splice_finish(task->splice, &task->handle.bytes, end->chunks);
	if (task->run->apply->read_back)
		sftp_read_back_start(&task->read_back, task->run, &task->job, &task->handle.bytes,
			end->length, end->hash);
	if (task->source_is_open)
		sftp_read_back_start(&task->old_content, task->run, &task->job,
			&task->source_handle.bytes, task->change->expect.size,
			task->change->expect_hash);
	close_temporary(task);
	return true;
}

static void note_write_failure(struct sftp_task *task)
{
	if (task->job.status != SFTP_OK)
		task->run->write_failed = true;
}

void sftp_content_defer(struct sftp_task *task)
{
	task->next = note_write_failure;
}

void sftp_content_install(struct sftp_task *task)
{
	if (sftp_task_release(task))
		sftp_install_check_written(task);
}

static void wait_for_answers(const struct sftp_task *task)
{
	while (task->job.waiting > 0)
		sftp_run_step(task->run);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the task is held, so only `release` frees it */
void sftp_content_abandon(struct sftp_task *task, enum fault fault, bool keep)
{
	sftp_splice_abandon(task->splice);
	wait_for_answers(task);
	if (!task->ended && task->job.status != SFTP_OK) {
		sftp_task_fail(task, task->job.status, FAULT_QUOTA);
		wait_for_answers(task);
	}
	if (keep && (task->length >= POLICY_RESUMABLE_BYTES_MIN || task->change->resume > 0))
		task->has_temporary = false;
	if (!task->ended)
		sftp_task_end(task, fault);
	(void)sftp_task_release(task);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
