/* The life of a task, and the check that comes before each change. */
#include "ccsync/tree/sftp/task.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/sftp/diagnose.h"

enum { TRASH_NAMES_MAX = 100 };

static void take_step(struct sftp_job *job)
{
	struct sftp_task *task = (struct sftp_task *)job;
	sftp_step *step = task->next;

	task->next = NULL;
	if (step != NULL)
		step(task);
}

static bool has_source(const struct change *change)
{
	return change->kind == CHANGE_COPY || change->kind == CHANGE_MOVE ||
		(change->kind == CHANGE_FILE && change->resume > 0);
}

struct sftp_task *sftp_task_new(struct sftp_run *run, struct change *change, bool held)
{
	struct sftp_task *task = xcalloc(1, sizeof(*task));

	task->job.step = take_step;
	task->run = run;
	task->change = change;
	task->held = held;
	task->mtime_ns = change->mtime_ns;
	task->target = sftp_tree_path(run->tree, change->path);
	if (has_source(change))
		task->source = sftp_tree_path(run->tree, change->from);
	if (change->trash && run->apply->trash != NULL && change->expect.type != ENTRY_ABSENT)
		task->trash = path_join(run->apply->trash, change->path);
	run->tasks++;
	run->unsettled += !held;
	return task;
}

static void task_free(struct sftp_task *task)
{
	task->run->tasks--;
	buf_free(&task->resolved.bytes);
	buf_free(&task->handle.bytes);
	buf_free(&task->source_handle.bytes);
	buf_free(&task->space.bytes);
	buf_free(&task->source_space.bytes);
	free(task->target);
	free(task->source);
	free(task->temporary);
	free(task->trash);
	free(task);
}

bool sftp_task_release(struct sftp_task *task)
{
	if (task->ended) {
		task_free(task);
		return false;
	}
	task->held = false;
	task->run->unsettled++;
	return true;
}

struct sftp_to sftp_task_to(struct sftp_task *task, struct sftp_answer *answer)
{
	return (struct sftp_to){task->run->sftp, &task->job, answer};
}

struct sftp_to sftp_task_aside(const struct sftp_task *task)
{
	return (struct sftp_to){task->run->sftp};
}

struct stamp sftp_task_found(const struct sftp_task *task)
{
	return sftp_answer_stamp(sftp_look_result(&task->found));
}

/* A folder that is missing above a path only means that the path is missing too. */
static enum fault look_fault(
	const struct sftp_task *task, const char *path, const struct sftp_look *look)
{
	const enum fault above = sftp_folders_verdict(task->run->tree, path);

	if (above == FAULT_NONE || (above == FAULT_MISSING && look->own.status == SFTP_MISSING))
		return sftp_answer_fault(sftp_look_result(look));
	return above;
}

static enum fault target_fault(const struct sftp_task *task)
{
	const struct change *change = task->change;
	const enum fault fault = look_fault(task, change->path, &task->found);
	const struct stamp found = sftp_task_found(task);

	if (fault != FAULT_NONE || change->kind == CHANGE_MKDIR || change->kind == CHANGE_CLEAR ||
		change->kind == CHANGE_RMDIR ||
		(change->kind == CHANGE_REMOVE && found.type == ENTRY_ABSENT))
		return fault;
	if (change->trash && task->trash == NULL && change->expect.type != ENTRY_ABSENT)
		return FAULT_UNSUPPORTED;
	return stamp_matches(&change->expect, &found) ? FAULT_NONE : FAULT_STALE;
}

static enum fault source_fault(const struct sftp_task *task)
{
	const struct change *change = task->change;
	const enum fault fault = look_fault(task, change->from, &task->origin);
	const struct stamp origin = sftp_answer_stamp(sftp_look_result(&task->origin));

	if (fault != FAULT_NONE)
		return fault;
	if (change->kind == CHANGE_FILE) {
		const bool usable = tree_is_temporary_name(path_name(change->from)) &&
			origin.type == ENTRY_FILE && origin.size >= change->resume;

		return usable ? FAULT_NONE : FAULT_MISMATCH;
	}
	if (!stamp_matches(&change->from_expect, &origin))
		return change->kind == CHANGE_COPY ? FAULT_MISMATCH : FAULT_STALE;
	return origin.type == ENTRY_ABSENT ? FAULT_MISSING : FAULT_NONE;
}

static bool needs_source(const struct sftp_task *task)
{
	return task->source != NULL && !task->has_temporary;
}

static bool needs_trash(const struct sftp_task *task)
{
	return task->trash != NULL && !task->linked_to_trash;
}

static enum fault trash_fault(const struct sftp_task *task)
{
	const enum fault above = sftp_folders_verdict(task->run->tree, task->trash);

	/* FAULT_IO is a folder that could not be made. The rename will fail, and say why. */
	if (above == FAULT_IO)
		return FAULT_NONE;

	if (above != FAULT_NONE && above != FAULT_MISSING)
		return above;
	if (task->in_trash.status == SFTP_OK)
		return FAULT_EXISTS;
	return sftp_answer_fault(&task->in_trash);
}

static void judge(struct sftp_task *task)
{
	struct sftp_run *run = task->run;
	enum fault fault =
		run->lease.state == SFTP_LEASE_REFUSED ? FAULT_SKIPPED : target_fault(task);

	if (fault == FAULT_NONE && needs_source(task))
		fault = source_fault(task);
	if (fault == FAULT_NONE && needs_trash(task) && sftp_task_found(task).type != ENTRY_ABSENT)
		fault = trash_fault(task);

	const bool rename_trash = fault == FAULT_EXISTS && task->trash_number < TRASH_NAMES_MAX;
	if (rename_trash) {
		free(task->trash);
		task->trash = xasprintf(
			"%s/%s.%u", run->apply->trash, task->change->path, ++task->trash_number);
	}
	if (rename_trash || run->lease.state == SFTP_LEASE_PENDING)
		sftp_task_check(task, task->after_check);
	else if (fault != FAULT_NONE)
		sftp_task_end(task, fault);
	else
		task->after_check(task);
}

/* Even a link that is followed is itself what gets removed, moved or made anew. */
static void look_at(struct sftp_task *task, struct sftp_look *look, const char *path)
{
	const enum change_kind kind = task->change->kind;
	struct sftp_tree *tree = task->run->tree;

	sftp_folders_check(tree, path);
	if (kind == CHANGE_FILE || kind == CHANGE_COPY || kind == CHANGE_MKDIR ||
		kind == CHANGE_ATTRS) {
		sftp_look_ask(tree, &task->job, look, path);
	} else {
		look->behind.status = SFTP_MISSING;
		sftp_tree_ask(tree, &task->job, &look->own, SFTP_LSTAT, path);
	}
}

void sftp_task_check(struct sftp_task *task, sftp_step *then)
{
	struct sftp_tree *tree = task->run->tree;

	if (needs_trash(task)) {
		sftp_folders_check(tree, task->trash);
		sftp_tree_ask(tree, &task->job, &task->in_trash, SFTP_LSTAT, task->trash);
	}
	if (needs_source(task))
		look_at(task, &task->origin, task->change->from);
	look_at(task, &task->found, task->change->path);
	task->after_check = then;
	task->next = judge;
}

void sftp_task_settle(struct sftp_task *task)
{
	if (!task->settled && !task->held)
		task->run->unsettled--;
	task->settled = true;
}

void sftp_task_close(struct sftp_task *task)
{
	if (task->is_open)
		sftp_ask_handle(sftp_task_aside(task), SFTP_CLOSE, &task->handle.bytes);
	if (task->source_is_open)
		sftp_ask_handle(sftp_task_aside(task), SFTP_CLOSE, &task->source_handle.bytes);
	task->is_open = task->source_is_open = false;
	task->run->handles -= task->handles;
	task->handles = 0;
}

void sftp_task_end(struct sftp_task *task, enum fault fault)
{
	struct sftp_run *run = task->run;

	sftp_task_close(task);
	if (fault != FAULT_NONE && task->has_temporary)
		sftp_ask_path(sftp_task_aside(task), SFTP_REMOVE, task->temporary);
	if (fault != FAULT_NONE && task->linked_to_trash)
		sftp_tree_ask(run->tree, NULL, NULL, SFTP_REMOVE, task->trash);
	if (fault_is_full(fault) && run->full == FAULT_NONE)
		run->full = fault;
	sftp_task_settle(task);
	task->change->fault = task->fault = fault;
	task->ended = true;
	if (!task->held)
		task_free(task);
}

static void after_diagnosis(struct sftp_task *task)
{
	/* The first failure says it all, and its temporary file has made room since. */
	if ((fault_is_full(task->fault) || task->fault == FAULT_IO) &&
		task->run->full != FAULT_NONE)
		sftp_task_end(task, FAULT_SKIPPED);
	else if (task->fault == FAULT_IO && sftp_disks_differ(&task->space, &task->source_space))
		sftp_task_end(task, FAULT_OTHER_DISK);
	else
		sftp_task_end(task, sftp_diagnose(&task->space, task->length, task->fault));
}

static void ask_space(struct sftp_task *task, struct sftp_answer *answer, const char *path)
{
	char *folder = path_parent(path);

	sftp_ask_path(sftp_task_to(task, answer), SFTP_STATVFS, folder[0] != '\0' ? folder : ".");
	free(folder);
}

void sftp_task_fail(struct sftp_task *task, enum sftp_status status, enum fault otherwise)
{
	const enum fault trash =
		needs_trash(task) ? sftp_folders_verdict(task->run->tree, task->trash) : FAULT_NONE;

	if (status == SFTP_MISSING && trash == FAULT_DENIED) {
		status = SFTP_DENIED;
	} else if (status == SFTP_MISSING && trash == FAULT_IO) {
		status = SFTP_FAILURE;
		otherwise = FAULT_QUOTA;
	}
	if (status != SFTP_FAILURE) {
		sftp_task_end(task, sftp_fault(status));
		return;
	}
	ask_space(task, &task->space, task->target);
	if (task->change->kind == CHANGE_MOVE)
		ask_space(task, &task->source_space, task->source);
	else if (task->trash != NULL)
		sftp_tree_ask(task->run->tree, &task->job, &task->source_space, SFTP_STATVFS, "");
	task->fault = otherwise;
	task->next = after_diagnosis;
}
