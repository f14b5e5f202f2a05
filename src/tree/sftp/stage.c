/* The temporary file that content is written to, beside its target. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/tree/sftp/probe.h"
#include "ccsync/tree/sftp/task.h"

/* From this size up, a round trip costs less than sending a file that is then refused. */
enum { LOOK_FIRST_BYTES = 4 << 20 };

static bool resumes(const struct sftp_task *task)
{
	return task->change->kind == CHANGE_FILE && task->source != NULL;
}

static void create(struct sftp_task *task);

/* Nothing is written until the group is right, or it would be charged to the wrong quota. */
static void get_ready(struct sftp_task *task)
{
	const enum fault above = sftp_folders_verdict(task->run->tree, task->change->path);
	struct sftp_attrs group;

	if (above != FAULT_NONE) {
		sftp_task_end(task, above);
		return;
	}
	if (sftp_needs_group(task, &group))
		sftp_ask_fset(sftp_task_aside(task), &task->handle.bytes, group);
	if (resumes(task)) {
		task->length = task->change->resume;
		sftp_ask_fset(sftp_task_to(task, NULL), &task->handle.bytes,
			(struct sftp_attrs){.fields = SFTP_HAS_SIZE, .size = task->length});
	}
	if (task->when_open != NULL)
		task->when_open(task);
}

static void after_open(struct sftp_task *task)
{
	const enum fault above = sftp_folders_verdict(task->run->tree, task->change->path);

	task->is_open = task->handle.status == SFTP_OK;
	task->has_temporary = task->has_temporary || task->is_open;
	if (task->is_open) {
		get_ready(task);
	} else if (above != FAULT_NONE) {
		sftp_task_end(task, above);
	} else if (task->handle.status == SFTP_FAILURE && !task->opened_twice && !resumes(task)) {
		/* An earlier try of this run may have left it. */
		task->opened_twice = true;
		sftp_ask_path(sftp_task_aside(task), SFTP_REMOVE, task->temporary);
		create(task);
	} else {
		sftp_task_fail(task, task->handle.status, FAULT_QUOTA);
	}
}

static void create(struct sftp_task *task)
{
	sftp_ask_open(sftp_task_to(task, &task->handle), task->temporary,
		SFTP_OPEN_WRITE | SFTP_OPEN_CREATE | SFTP_OPEN_EXCLUSIVE,
		sftp_attrs_mode(task->initial_mode));
	task->next = after_open;
}

static void take_over(struct sftp_task *task)
{
	if (strcmp(task->source, task->temporary) != 0) {
		sftp_ask_path(sftp_task_aside(task), SFTP_REMOVE, task->temporary);
		sftp_ask_pair(sftp_task_to(task, NULL), SFTP_RENAME, task->source, task->temporary);
	}
	task->has_temporary = true;
	sftp_ask_set(sftp_task_aside(task), SFTP_SETSTAT, task->temporary, sftp_attrs_mode(0600));
	sftp_ask_open(sftp_task_to(task, &task->handle), task->temporary, SFTP_OPEN_WRITE,
		(struct sftp_attrs){0});
	task->next = after_open;
}

static void open_beside(struct sftp_task *task, const struct stamp *old)
{
	task->temporary = tree_temporary_name(task->target, task->run->apply->run);
	task->initial_mode = sftp_initial_mode(task->change, old);
	if (resumes(task))
		take_over(task);
	else
		create(task);
}

static void after_check(struct sftp_task *task)
{
	const struct stamp found = sftp_task_found(task);

	if (sftp_look_result(&task->found) == &task->found.behind) {
		if (task->resolved.status != SFTP_OK) {
			sftp_task_fail(task, task->resolved.status, FAULT_IO);
			return;
		}
		free(task->target);
		task->target = buf_detach(&task->resolved.bytes);
	}
	open_beside(task, &found);
}

void sftp_stage_open(struct sftp_task *task, sftp_step *then)
{
	struct sftp_tree *tree = task->run->tree;
	const struct change *change = task->change;
	const bool may_be_link =
		tree_follows(&tree->tree, change->path) && change->expect.type != ENTRY_ABSENT;

	task->when_open = then;
	if (may_be_link)
		sftp_ask_path(sftp_task_to(task, &task->resolved), SFTP_REALPATH, task->target);
	if (may_be_link || task->source != NULL || change->expect.type == ENTRY_UNKNOWN ||
		change->size >= LOOK_FIRST_BYTES ||
		sftp_folders_verdict(tree, change->path) != FAULT_NONE) {
		sftp_task_check(task, after_check);
		return;
	}
	/* The folders were there a moment ago. If one no longer is, the file goes, still empty. */
	sftp_folders_check(tree, change->path);
	open_beside(task, &change->expect);
}

void sftp_stage_close(struct sftp_task *task)
{
	if (task->run->apply->durable && task->change->expect.type != ENTRY_ABSENT &&
		sftp_offers(task->run->sftp, SFTP_FSYNC))
		sftp_ask_handle(sftp_task_to(task, NULL), SFTP_FSYNC, &task->handle.bytes);
	sftp_ask_handle(sftp_task_to(task, &task->staged), SFTP_FSTAT, &task->handle.bytes);
	sftp_ask_handle(sftp_task_to(task, NULL), SFTP_CLOSE, &task->handle.bytes);
	task->is_open = false;
	sftp_task_close(task);
}

void sftp_stage_finish(struct sftp_task *task)
{
	const enum sftp_status status =
		task->job.status != SFTP_OK ? task->job.status : task->staged.status;

	if (status != SFTP_OK) {
		sftp_task_fail(task, status, FAULT_QUOTA);
	} else if (task->staged.attrs.size != task->length) {
		sftp_task_end(task, FAULT_MISMATCH);
	} else {
		sftp_clock_advance(task->run->sftp, &task->staged);
		sftp_install(task);
	}
}
