/* The changes that need no content from this machine. */
#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/sftp/probe.h"
#include "ccsync/tree/sftp/task.h"

/* In steps, so that the server is never silent for long. */
#define COPY_STEP (UINT64_C(64) << 20)

static void succeed(struct sftp_task *task)
{
	const struct sftp_answer *answer = &task->result;

	task->change->result = sftp_answer_stamp(answer);
	task->change->result.racy =
		sftp_clock_is_racy(task->run->sftp, &task->change->result, task->committed_ns);
	sftp_task_end(task, answer->status == SFTP_LOST ? FAULT_SKIPPED : FAULT_NONE);
}

/* ---- Removing ---- */

static void after_removal(struct sftp_task *task)
{
	const bool is_rmdir = task->change->kind != CHANGE_REMOVE;

	task->result.status = SFTP_MISSING;
	if (task->outcome.status == SFTP_OK)
		succeed(task);
	else
		sftp_task_fail(task, task->outcome.status, is_rmdir ? FAULT_NOT_EMPTY : FAULT_IO);
}

static void remove_path(struct sftp_task *task);

/* "Failure" may mean that the trash is on another disk. */
static void after_discarding(struct sftp_task *task)
{
	if (task->outcome.status != SFTP_FAILURE || !sftp_spare_copy(task, remove_path))
		after_removal(task);
}

static void remove_path(struct sftp_task *task)
{
	const struct stamp found = sftp_answer_stamp(&task->found.own);
	const struct sftp_to to = sftp_task_to(task, &task->outcome);
	const bool is_rmdir = task->change->kind != CHANGE_REMOVE;

	if (found.type == ENTRY_ABSENT) {
		task->outcome.status = SFTP_OK;
		after_removal(task);
		return;
	}
	if (is_rmdir ? found.type != ENTRY_FOLDER
		     : found.type == ENTRY_FOLDER && task->trash == NULL) {
		sftp_task_end(task, is_rmdir ? FAULT_NOT_FOLDER : FAULT_NOT_FILE);
		return;
	}
	task->next = after_removal;
	if (!is_rmdir && task->trash != NULL && !task->linked_to_trash) {
		char *place = sftp_trash_prepare(task);

		sftp_ask_pair(to, SFTP_RENAME, task->target, place);
		task->next = after_discarding;
		free(place);
	} else {
		sftp_ask_path(to, is_rmdir ? SFTP_RMDIR : SFTP_REMOVE, task->target);
	}
	sftp_note_vacated(task->run, task->change->path, &found);
	sftp_folders_changed(task->run->tree, task->change->path);
	/* Behind a followed link the rename may well fail, and what comes next may need the name.
	 */
	if (task->next == after_removal || task->run->tree->tree.follow.count == 0)
		sftp_task_settle(task);
}

/* ---- Attributes ---- */

static void after_setting(struct sftp_task *task)
{
	if (task->job.status == SFTP_OK)
		succeed(task);
	else
		sftp_task_fail(
			task, task->job.status, task->change->set_group ? FAULT_QUOTA : FAULT_IO);
}

/* A change of group may clear bits of the mode, so it goes first. */
static void set_attributes(struct sftp_task *task)
{
	const struct sftp_answer *found = sftp_look_result(&task->found);
	const struct sftp_attrs attrs = sftp_wanted_attrs(task, &found->attrs);
	const enum entry_type type = sftp_answer_stamp(found).type;
	const bool is_link = type == ENTRY_LINK;
	const struct sftp_to to = sftp_task_to(task, NULL);

	if (type == ENTRY_ABSENT) {
		sftp_task_end(task, FAULT_MISSING);
		return;
	}
	task->committed_ns = clock_wall_ns();
	if (task->change->set_group && task->change->gid != found->attrs.gid)
		sftp_ask_set(to, is_link ? SFTP_LSETSTAT : SFTP_SETSTAT, task->target,
			sftp_attrs_group(task->change->gid));
	if (!is_link && attrs.fields != 0)
		sftp_ask_set(to, SFTP_SETSTAT, task->target, attrs);
	sftp_ask_path(
		sftp_task_to(task, &task->result), is_link ? SFTP_LSTAT : SFTP_STAT, task->target);
	sftp_task_settle(task);
	task->next = after_setting;
}

/* ---- Folders ---- */

static void after_mkdir(struct sftp_task *task)
{
	const struct sftp_attrs now = task->result.attrs, attrs = sftp_wanted_attrs(task, &now);
	uint32_t gid = 0;

	if (sftp_answer_stamp(&task->result).type != ENTRY_FOLDER) {
		if (task->result.status == SFTP_OK)
			sftp_task_end(task, FAULT_STALE);
		else
			sftp_task_fail(task,
				task->outcome.status != SFTP_OK ? task->outcome.status
								: task->result.status,
				FAULT_QUOTA);
		return;
	}
	if (sftp_run_group(task->run, &gid) && gid != now.gid)
		sftp_ask_set(
			sftp_task_aside(task), SFTP_SETSTAT, task->target, sftp_attrs_group(gid));
	if (attrs.fields == 0) {
		succeed(task);
		return;
	}
	sftp_ask_set(sftp_task_aside(task), SFTP_SETSTAT, task->target, attrs);
	sftp_ask_path(sftp_task_to(task, &task->result), SFTP_LSTAT, task->target);
	task->next = succeed;
}

static void make_folder(struct sftp_task *task)
{
	const struct change *change = task->change;
	const enum entry_type found = sftp_task_found(task).type;

	if (found == ENTRY_FOLDER) {
		task->result = *sftp_look_result(&task->found);
		succeed(task);
		return;
	}
	if (found != ENTRY_ABSENT) {
		sftp_task_end(task, FAULT_STALE);
		return;
	}
	if (change->path[0] == '\0')
		sftp_run_make_root(task->run);
	sftp_ask_set(sftp_task_to(task, &task->outcome), SFTP_MKDIR, task->target,
		sftp_attrs_mode((change->mode & 0777) | S_IRWXU));
	if (change->path[0] != '\0')
		sftp_folders_made(task->run->tree, change->path);
	sftp_ask_path(sftp_task_to(task, &task->result), SFTP_LSTAT, task->target);
	sftp_task_settle(task);
	task->next = after_mkdir;
}

/* ---- Links ---- */

static void after_symlink(struct sftp_task *task)
{
	struct sftp_attrs group;

	if (task->outcome.status != SFTP_OK) {
		sftp_task_fail(task, task->outcome.status, FAULT_QUOTA);
		return;
	}
	task->has_temporary = true;
	if (sftp_needs_group(task, &group))
		sftp_ask_set(sftp_task_aside(task), SFTP_LSETSTAT, task->temporary, group);
	sftp_install(task);
}

static void make_link(struct sftp_task *task)
{
	task->temporary = tree_temporary_name(task->target, task->run->apply->run);
	sftp_ask_path(sftp_task_aside(task), SFTP_REMOVE, task->temporary);
	sftp_ask_pair(sftp_task_to(task, &task->outcome), SFTP_SYMLINK, task->change->from,
		task->temporary);
	task->has_temporary = true;
	sftp_task_check(task, after_symlink);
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
		sftp_stage_finish(task);
}

static void copy_content(struct sftp_task *task)
{
	const struct buf *source = &task->source_handle.bytes;

	task->source_is_open = task->source_handle.status == SFTP_OK;
	if (!task->source_is_open) {
		sftp_task_fail(task, task->source_handle.status, FAULT_IO);
		return;
	}
	task->length = task->change->from_expect.size;
	for (uint64_t at = 0; at < task->length; at += COPY_STEP)
		sftp_ask_copy(sftp_task_to(task, NULL), source, &task->handle.bytes, at,
			MIN_OF(COPY_STEP, task->length - at));
	sftp_ask_handle(sftp_task_to(task, &task->result), SFTP_FSTAT, source);
	sftp_stage_close(task);
	sftp_task_check(task, after_copying);
}

static void open_source(struct sftp_task *task)
{
	sftp_ask_open(sftp_task_to(task, &task->source_handle), task->source, SFTP_OPEN_READ,
		(struct sftp_attrs){0});
	task->next = copy_content;
}

static void start_copy(struct sftp_task *task)
{
	/* Nothing can be hashed there, so the source's stamp must vouch for its content. */
	if (!sftp_offers(task->run->sftp, SFTP_COPY_DATA) ||
		task->change->from_expect.type != ENTRY_FILE) {
		sftp_task_end(task, FAULT_UNSUPPORTED);
		return;
	}
	task->handles = 2;
	task->run->handles += task->handles;
	sftp_stage_open(task, open_source);
}

void sftp_edit_start(struct sftp_run *run, struct change *change)
{
	static sftp_step *const after_check[CHANGE_KIND_COUNT] = {
		[CHANGE_REMOVE] = remove_path,
		[CHANGE_CLEAR] = remove_path,
		[CHANGE_MKDIR] = make_folder,
		[CHANGE_MOVE] = sftp_install,
		[CHANGE_LINK] = make_link,
		[CHANGE_RMDIR] = remove_path,
		[CHANGE_ATTRS] = set_attributes,
	};
	struct sftp_task *task = sftp_task_new(run, change, false);

	if (change->kind == CHANGE_COPY)
		start_copy(task);
	else
		sftp_task_check(task, after_check[change->kind]);
}
