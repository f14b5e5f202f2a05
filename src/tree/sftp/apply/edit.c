/* The steps of each kind of change that writes no content. */
#include "tree/sftp/apply/edit.h"

#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "tree/policy.h"
#include "tree/sftp/apply/attributes.h"
#include "tree/sftp/apply/install.h"

/* ---- Removing ---- */

static void after_removal(struct sftp_task *task)
{
	const bool is_rmdir = task->change->kind != CHANGE_REMOVE;

	task->result.status = SFTP_MISSING;
	if (task->outcome.status == SFTP_OK)
		sftp_task_succeed(task);
	else
		sftp_task_fail(task, task->outcome.status, is_rmdir ? FAULT_NOT_EMPTY : FAULT_IO);
}

static void remove_path(struct sftp_task *task);

/* "Failure" may mean that the trash is on another disk. */
static void after_trashing(struct sftp_task *task)
{
	if (task->outcome.status != SFTP_FAILURE || !sftp_task_copy_to_trash(task, remove_path))
		after_removal(task);
}

static void remove_path(struct sftp_task *task)
{
	const struct stamp found = sftp_answer_stamp(&task->found.own);
	const struct sftp_requester to = sftp_task_awaiting(task, &task->outcome);
	const bool is_rmdir = task->change->kind != CHANGE_REMOVE;

	if (found.type == STAMP_ABSENT) {
		task->outcome.status = SFTP_OK;
		after_removal(task);
		return;
	}
	if (is_rmdir ? found.type != STAMP_FOLDER
		     : found.type == STAMP_FOLDER && task->trash == NULL) {
		sftp_task_end(task, is_rmdir ? FAULT_NOT_FOLDER : FAULT_NOT_FILE);
		return;
	}
	task->next = after_removal;
	if (!is_rmdir && sftp_task_needs_trash(task)) {
		char *place = sftp_task_prepare_trash(task);

		sftp_request_pair(to, SFTP_RENAME, task->target, place);
		task->next = after_trashing;
		free(place);
	} else {
		sftp_request_path(to, is_rmdir ? SFTP_RMDIR : SFTP_REMOVE, task->target);
	}
	sftp_run_note_vacated(task->run, task->change->path, &found);
	sftp_folders_changed(task->run->tree, task->change->path);
	/* Behind a followed link the rename may fail, and a later change may need the name. */
	if (task->next == after_removal || task->run->tree->tree.follow.count == 0)
		sftp_task_settle(task);
}

/* ---- Attributes ---- */

static void after_setting(struct sftp_task *task)
{
	if (task->job.status == SFTP_OK)
		sftp_task_succeed(task);
	else
		sftp_task_fail(
			task, task->job.status, task->change->set_group ? FAULT_QUOTA : FAULT_IO);
}

/* A change of group may clear bits of the mode, so it goes first. */
static void set_attributes(struct sftp_task *task)
{
	const struct sftp_answer *found = sftp_tree_stat_result(&task->found);
	const struct sftp_attrs attrs =
		sftp_attributes_for_existing(task->run->sftp, task->change, &found->attrs);
	const enum stamp_type type = sftp_answer_stamp(found).type;
	const bool is_link = type == STAMP_LINK;
	const struct sftp_requester to = sftp_task_awaiting(task, NULL);

	if (type == STAMP_ABSENT) {
		sftp_task_end(task, FAULT_MISSING);
		return;
	}
	task->committed_ns = clock_wall_ns();
	if (task->change->set_group && task->change->gid != found->attrs.gid)
		sftp_request_set(to, is_link ? SFTP_LSETSTAT : SFTP_SETSTAT, task->target,
			sftp_attrs_group(task->change->gid));
	if (!is_link && attrs.fields != 0)
		sftp_request_set(to, SFTP_SETSTAT, task->target, attrs);
	sftp_request_path(sftp_task_awaiting(task, &task->result), is_link ? SFTP_LSTAT : SFTP_STAT,
		task->target);
	sftp_task_settle(task);
	task->next = after_setting;
}

/* ---- Folders ---- */

static void after_mkdir(struct sftp_task *task)
{
	const struct sftp_attrs now = task->result.attrs;
	uint32_t gid = 0;
	const bool setgid = sftp_root_group(&task->run->root, &gid);
	const struct sftp_attrs attrs = sftp_attributes_for_new_folder(task->change, &now, setgid);

	if (sftp_answer_stamp(&task->result).type != STAMP_FOLDER) {
		if (task->result.status == SFTP_OK)
			sftp_task_end(task, FAULT_STALE);
		else
			sftp_task_fail(task,
				task->outcome.status != SFTP_OK ? task->outcome.status
								: task->result.status,
				FAULT_QUOTA);
		return;
	}
	if (setgid && gid != now.gid)
		sftp_request_set(sftp_task_ignoring(task), SFTP_SETSTAT, task->target,
			sftp_attrs_group(gid));
	if (attrs.fields == 0) {
		sftp_task_succeed(task);
		return;
	}
	sftp_request_set(sftp_task_ignoring(task), SFTP_SETSTAT, task->target, attrs);
	sftp_request_path(sftp_task_awaiting(task, &task->result), SFTP_LSTAT, task->target);
	task->next = sftp_task_succeed;
}

static void make_folder(struct sftp_task *task)
{
	const struct change *change = task->change;
	const enum stamp_type found = sftp_task_found(task).type;

	if (found == STAMP_FOLDER) {
		task->result = *sftp_tree_stat_result(&task->found);
		sftp_task_succeed(task);
		return;
	}
	if (found != STAMP_ABSENT) {
		sftp_task_end(task, FAULT_STALE);
		return;
	}
	if (change->path[0] == '\0')
		sftp_root_make(&task->run->root);
	sftp_request_set(sftp_task_awaiting(task, &task->outcome), SFTP_MKDIR, task->target,
		sftp_attrs_mode(policy_mkdir_mode(change)));
	if (change->path[0] != '\0')
		sftp_folders_made(task->run->tree, change->path);
	sftp_request_path(sftp_task_awaiting(task, &task->result), SFTP_LSTAT, task->target);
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
	if (sftp_task_needs_group(task, &group))
		sftp_request_set(sftp_task_ignoring(task), SFTP_LSETSTAT, task->temporary, group);
	sftp_install(task);
}

static void make_link(struct sftp_task *task)
{
	task->temporary = tree_temporary_name(task->target, task->run->apply->run);
	sftp_request_path(sftp_task_ignoring(task), SFTP_REMOVE, task->temporary);
	sftp_request_pair(sftp_task_awaiting(task, &task->outcome), SFTP_SYMLINK,
		task->change->from, task->temporary);
	task->has_temporary = true;
	sftp_task_check(task, after_symlink);
}

static void after_hard_link(struct sftp_task *task)
{
	if (task->outcome.status == SFTP_OK)
		sftp_task_end(task, FAULT_NONE);
	else
		sftp_task_fail(task, task->outcome.status, FAULT_IO);
}

static void make_hard_link(struct sftp_task *task)
{
	if (!sftp_client_offers(task->run->sftp, SFTP_HARDLINK)) {
		sftp_task_end(task, FAULT_UNSUPPORTED);
		return;
	}
	sftp_request_pair(sftp_task_awaiting(task, &task->outcome), SFTP_HARDLINK, task->source,
		task->target);
	sftp_task_settle(task);
	task->next = after_hard_link;
}

void sftp_edit_start(struct sftp_run *run, struct change *change)
{
	static sftp_task_step *const after_check[CHANGE_KIND_COUNT] = {
		[CHANGE_REMOVE] = remove_path,
		[CHANGE_CLEAR] = remove_path,
		[CHANGE_MKDIR] = make_folder,
		[CHANGE_MOVE] = sftp_install,
		[CHANGE_LINK] = make_link,
		[CHANGE_HARD_LINK] = make_hard_link,
		[CHANGE_RMDIR] = remove_path,
		[CHANGE_ATTRS] = set_attributes,
	};
	struct sftp_task *task = sftp_task_new(run, change, false);

	if (change->kind == CHANGE_LINK_FILES)
		sftp_task_end(task, FAULT_UNSUPPORTED);
	else
		sftp_task_check(task, after_check[change->kind]);
}
