/* The life of a task: the check that comes before each change, its end, and its place in the trash.
 */
#include "tree/sftp/apply/task.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/previous_version.h"
#include "tree/policy.h"
#include "tree/sftp/clock.h"
#include "tree/sftp/diagnose.h"

static void take_step(struct sftp_job *job)
{
	struct sftp_task *task = (struct sftp_task *)job;
	sftp_task_step *step = task->next;

	task->next = NULL;
	if (step != NULL)
		step(task);
}

/* The path in this tree that the change takes its content from, or NULL. */
static const char *source_of(const struct change *change)
{
	if (change->kind == CHANGE_FILE)
		return change->resume > 0 ? change->partial : NULL;
	return change_has_source(change) ? change->from : NULL;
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
	if (source_of(change) != NULL)
		task->source = sftp_tree_path(run->tree, source_of(change));
	if (change->trash && run->apply->trash != NULL && change->expect.type != STAMP_ABSENT)
		task->trash = policy_trash_path(run->apply->trash, change->path, 0);
	task->short_lived = run->apply->previous != NULL && change_keeps_previous(change);
	if (task->short_lived)
		task->trash = previous_version_path(run->apply->previous, change, 0);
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
	sftp_read_back_free(&task->read_back);
	sftp_read_back_free(&task->old_content);
	sftp_splice_free(task->splice);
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

struct sftp_requester sftp_task_awaiting(struct sftp_task *task, struct sftp_answer *answer)
{
	return sftp_requester(task->run->sftp, &task->job, answer);
}

struct sftp_requester sftp_task_ignoring(const struct sftp_task *task)
{
	return sftp_requester(task->run->sftp, NULL, NULL);
}

bool sftp_task_needs_group(const struct sftp_task *task, struct sftp_attrs *attrs)
{
	const char *path = task->change->path;
	uint32_t gid = 0;

	if (!sftp_root_group(&task->run->root, &gid) || path_parent_len(path) == 0 ||
		sftp_folders_give_group(task->run->tree, path, gid))
		return false;
	*attrs = sftp_attrs_group(gid);
	return true;
}

/* ---- The check ---- */

struct stamp sftp_task_found(const struct sftp_task *task)
{
	return sftp_answer_stamp(sftp_tree_stat_result(&task->found));
}

/* A folder that is missing above a path only means that the path is missing too. */
static enum fault stat_fault(
	const struct sftp_task *task, const char *path, const struct sftp_tree_stat *answers)
{
	const enum fault above = sftp_folders_fault(task->run->tree, path);

	if (above == FAULT_NONE || (above == FAULT_MISSING && answers->own.status == SFTP_MISSING))
		return sftp_answer_fault(sftp_tree_stat_result(answers));
	return above;
}

static enum fault target_fault(const struct sftp_task *task)
{
	const struct change *change = task->change;
	const enum fault fault = stat_fault(task, change->path, &task->found);
	const struct stamp found = sftp_task_found(task);

	if (fault != FAULT_NONE || change->kind == CHANGE_MKDIR || change->kind == CHANGE_CLEAR ||
		change->kind == CHANGE_RMDIR ||
		(change->kind == CHANGE_REMOVE && found.type == STAMP_ABSENT))
		return fault;
	if (change->trash && task->trash == NULL && change->expect.type != STAMP_ABSENT)
		return FAULT_UNSUPPORTED;
	return stamp_matches(&change->expect, &found) ? FAULT_NONE : FAULT_STALE;
}

static enum fault source_fault(const struct sftp_task *task)
{
	const struct change *change = task->change;
	const enum fault fault = stat_fault(task, source_of(change), &task->origin);
	const struct stamp origin = sftp_answer_stamp(sftp_tree_stat_result(&task->origin));

	if (fault != FAULT_NONE)
		return fault;
	if (change->kind == CHANGE_FILE) {
		const bool usable = tree_is_temporary_name(path_name(change->partial)) &&
			origin.type == STAMP_FILE && origin.size >= change->resume;

		return usable ? FAULT_NONE : FAULT_MISMATCH;
	}
	if (change->kind == CHANGE_HARD_LINK && origin.type == STAMP_ABSENT)
		return FAULT_MISSING;
	if (change->kind == CHANGE_HARD_LINK)
		return change_may_link(change, &origin) ? FAULT_NONE : FAULT_MISMATCH;
	if (!stamp_matches(&change->from_expect, &origin))
		return change->kind == CHANGE_COPY ? FAULT_MISMATCH : FAULT_STALE;
	return origin.type == STAMP_ABSENT ? FAULT_MISSING : FAULT_NONE;
}

static bool needs_source(const struct sftp_task *task)
{
	return task->source != NULL && !task->has_temporary;
}

bool sftp_task_needs_trash(const struct sftp_task *task)
{
	return task->trash != NULL && !task->saved_in_trash;
}

static enum fault trash_fault(const struct sftp_task *task)
{
	const enum fault above = sftp_folders_fault(task->run->tree, task->trash);

	/* FAULT_IO is a folder that could not be made. The rename will fail, and say why. */
	if (above == FAULT_IO)
		return FAULT_NONE;

	if (above != FAULT_NONE && above != FAULT_MISSING)
		return above;
	if (task->in_trash.status == SFTP_OK)
		return FAULT_EXISTS;
	return sftp_answer_fault(&task->in_trash);
}

static void evaluate_check(struct sftp_task *task)
{
	struct sftp_run *run = task->run;

	if (task->linking) {
		task->linking = false;
		task->saved_in_trash = task->linked.status == SFTP_OK;
		task->cannot_link = !task->saved_in_trash;
	}

	enum fault fault =
		run->lease.state == SFTP_LEASE_REFUSED ? FAULT_SKIPPED : target_fault(task);

	if (fault == FAULT_NONE && needs_source(task))
		fault = source_fault(task);
	if (fault == FAULT_NONE && sftp_task_needs_trash(task) && !task->short_lived &&
		sftp_task_found(task).type != STAMP_ABSENT)
		fault = trash_fault(task);

	const bool rename_trash =
		fault == FAULT_EXISTS && task->trash_number < POLICY_TRASH_NUMBER_MAX;
	if (rename_trash) {
		free(task->trash);
		task->trash = policy_trash_path(
			run->apply->trash, task->change->path, ++task->trash_number);
	}
	if (rename_trash || run->lease.state == SFTP_LEASE_PENDING)
		sftp_task_check(task, task->after_check);
	else if (fault != FAULT_NONE)
		sftp_task_end(task, fault);
	else
		task->after_check(task);
}

/* Even a link that is followed is itself what gets removed, moved or made anew. */
static void request_stat(struct sftp_task *task, struct sftp_tree_stat *answers, const char *path)
{
	const enum change_kind kind = task->change->kind;
	struct sftp_tree *tree = task->run->tree;

	sftp_folders_check(tree, path);
	if (kind == CHANGE_FILE || kind == CHANGE_COPY || kind == CHANGE_MKDIR ||
		kind == CHANGE_ATTRS) {
		sftp_tree_stat_request(tree, &task->job, answers, path);
	} else {
		answers->behind.status = SFTP_MISSING;
		sftp_tree_request(tree, &task->job, &answers->own, SFTP_LSTAT, path);
	}
}

void sftp_task_check(struct sftp_task *task, sftp_task_step *then)
{
	struct sftp_tree *tree = task->run->tree;

	if (sftp_task_needs_trash(task))
		sftp_folders_check(tree, task->trash);
	if (sftp_task_needs_trash(task) && !task->short_lived)
		sftp_tree_request(tree, &task->job, &task->in_trash, SFTP_LSTAT, task->trash);
	if (needs_source(task))
		request_stat(task, &task->origin, source_of(task->change));
	request_stat(task, &task->found, task->change->path);
	task->after_check = then;
	task->next = evaluate_check;
}

/* ---- The end ---- */

void sftp_task_settle(struct sftp_task *task)
{
	if (!task->settled && !task->held)
		task->run->unsettled--;
	task->settled = true;
}

void sftp_task_close(struct sftp_task *task)
{
	if (task->is_open)
		sftp_request_handle(sftp_task_ignoring(task), SFTP_CLOSE, &task->handle.bytes);
	if (task->source_is_open)
		sftp_request_handle(
			sftp_task_ignoring(task), SFTP_CLOSE, &task->source_handle.bytes);
	task->is_open = task->source_is_open = false;
	task->run->handles -= task->handles;
	task->handles = 0;
}

void sftp_task_end(struct sftp_task *task, enum fault fault)
{
	struct sftp_run *run = task->run;

	sftp_task_close(task);
	if (fault != FAULT_NONE && task->has_temporary)
		sftp_request_path(sftp_task_ignoring(task), SFTP_REMOVE, task->temporary);
	if (fault != FAULT_NONE && task->saved_in_trash)
		sftp_tree_request(run->tree, NULL, NULL, SFTP_REMOVE, task->trash);
	if (fault_is_full(fault) && run->full == FAULT_NONE)
		run->full = fault;
	sftp_task_settle(task);
	task->change->fault = task->fault = fault;
	task->ended = true;
	if (!task->held)
		task_free(task);
}

void sftp_task_succeed(struct sftp_task *task)
{
	struct stamp *result = &task->change->result;

	*result = sftp_answer_stamp(&task->result);
	result->racy = sftp_clock_is_racy(task->run->sftp, result, task->committed_ns);
	sftp_task_end(task, task->result.status == SFTP_LOST ? FAULT_SKIPPED : FAULT_NONE);
}

static void after_diagnosis(struct sftp_task *task)
{
	/* Only the first failure can be diagnosed: removing its file has made room. */
	if ((fault_is_full(task->fault) || task->fault == FAULT_IO) &&
		task->run->full != FAULT_NONE)
		sftp_task_end(task, FAULT_SKIPPED);
	else if (task->fault == FAULT_IO &&
		sftp_diagnose_other_disk(&task->space, &task->source_space))
		sftp_task_end(task, FAULT_OTHER_DISK);
	else
		sftp_task_end(task, sftp_diagnose(&task->space, task->length, task->fault));
}

static void ask_space(struct sftp_task *task, struct sftp_answer *answer, const char *path)
{
	char *folder = path_parent(path);

	sftp_request_path(
		sftp_task_awaiting(task, answer), SFTP_STATVFS, folder[0] != '\0' ? folder : ".");
	free(folder);
}

void sftp_task_fail(struct sftp_task *task, enum sftp_status status, enum fault otherwise)
{
	const enum fault trash = sftp_task_needs_trash(task)
		? sftp_folders_fault(task->run->tree, task->trash)
		: FAULT_NONE;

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
		sftp_tree_request(
			task->run->tree, &task->job, &task->source_space, SFTP_STATVFS, "");
	task->fault = otherwise;
	task->next = after_diagnosis;
}

/* ---- The trash ---- */

char *sftp_task_prepare_trash(struct sftp_task *task)
{
	const struct tree_apply *apply = task->run->apply;
	char *private = task->short_lived ? path_parent(apply->previous) : xstrdup(apply->trash);

	/* The server's clock may have been unknown when the task began. */
	if (task->short_lived && !task->dated) {
		task->dated = true;
		free(task->trash);
		task->trash = previous_version_path(
			apply->previous, task->change, sftp_clock_now(task->run->sftp));
	}
	sftp_folders_make(task->run->tree, task->trash, private);
	free(private);
	return sftp_tree_path(task->run->tree, task->trash);
}

static void after_trash_copy(void *context, bool copied)
{
	struct sftp_task *task = context;

	task->saved_in_trash = copied;
	sftp_task_check(task, task->after_check);
}

bool sftp_task_copy_to_trash(struct sftp_task *task, sftp_task_step *then)
{
	const struct stamp found = sftp_task_found(task);

	if (task->copy_tried || (found.type != STAMP_FILE && found.type != STAMP_LINK))
		return false;
	task->copy_tried = true;
	task->after_check = then;
	sftp_trash_copy(&task->run->trash,
		&(struct sftp_trash_request){.sftp = task->run->sftp,
			.from = task->target,
			.to = sftp_task_prepare_trash(task),
			.stamp = found,
			.done = after_trash_copy,
			.context = task});
	return true;
}
