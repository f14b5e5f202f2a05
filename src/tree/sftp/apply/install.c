/* Renaming something to the target, so that the path is always old or new, and the old is kept. */
#include "tree/sftp/apply/install.h"

#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/previous_version.h"
#include "tree/sftp/apply/attributes.h"
#include "tree/sftp/clock.h"

static bool is_move(const struct sftp_task *task)
{
	return task->change->kind == CHANGE_MOVE;
}

static const char *incoming(const struct sftp_task *task)
{
	return is_move(task) ? task->source : task->temporary;
}

static bool brings_folder(const struct sftp_task *task)
{
	return is_move(task) && sftp_answer_stamp(&task->origin.own).type == STAMP_FOLDER;
}

/* The group of the file that the temporary file replaces. */
static uint32_t old_group(const struct sftp_task *task)
{
	return sftp_tree_stat_result(&task->found)->attrs.gid;
}

static bool has_other_group(const struct sftp_task *task)
{
	return sftp_task_found(task).type == STAMP_FILE &&
		task->written.attrs.gid != old_group(task);
}

static struct sftp_attrs final_attrs(const struct sftp_task *task, const struct sftp_attrs *now)
{
	const struct stamp found = sftp_task_found(task);
	const struct sftp_attributes_file file = {.change = task->change,
		.now = now,
		.found = found,
		.predecessor = sftp_run_predecessor(task->run, task->change->path, found),
		.mtime_ns = task->mtime_ns,
		.has_other_group = has_other_group(task)};

	return sftp_attributes_for_file(task->run->sftp, &file);
}

/* A move's source is not ours to alter before it has moved. */
static void finish_move(struct sftp_task *task)
{
	const struct stamp moved = sftp_answer_stamp(&task->origin.own);
	const struct sftp_attrs attrs = final_attrs(task, &task->origin.own.attrs);

	sftp_run_note_vacated(task->run, task->change->from, &moved);
	if (moved.type == STAMP_FILE && attrs.fields != 0)
		sftp_request_set(sftp_task_ignoring(task), SFTP_SETSTAT, task->target, attrs);
	sftp_request_path(sftp_task_awaiting(task, &task->result), SFTP_LSTAT, task->target);
	sftp_task_settle(task);
	task->next = sftp_task_succeed;
}

static void after_failed_rename(struct sftp_task *task)
{
	const struct stamp before = sftp_task_found(task), now = sftp_answer_stamp(&task->result);

	if (before.type == STAMP_ABSENT && task->result.status == SFTP_OK)
		sftp_task_end(task, FAULT_STALE);
	else if (now.type == STAMP_FOLDER)
		sftp_task_end(task, FAULT_NOT_EMPTY);
	else
		sftp_task_fail(task, task->outcome.status, FAULT_IO);
}

static void after_rename(struct sftp_task *task)
{
	if (task->outcome.status == SFTP_FAILURE) {
		sftp_request_path(
			sftp_task_awaiting(task, &task->result), SFTP_LSTAT, task->target);
		task->next = after_failed_rename;
	} else if (task->outcome.status != SFTP_OK) {
		sftp_task_fail(task, task->outcome.status, FAULT_IO);
	} else if (is_move(task)) {
		finish_move(task);
	} else {
		sftp_task_succeed(task);
	}
}

/* The result is read before the rename, so that nobody else's edit can slip into it. */
static void prepare_rename(struct sftp_task *task)
{
	task->committed_ns = clock_wall_ns();
	sftp_folders_changed(task->run->tree, task->change->path);
	if (is_move(task)) {
		sftp_folders_changed(task->run->tree, task->change->from);
		return;
	}
	if (task->change->kind != CHANGE_LINK) {
		const struct sftp_attrs attrs = final_attrs(task, &task->written.attrs);

		if (attrs.fields != 0)
			sftp_request_set(
				sftp_task_ignoring(task), SFTP_SETSTAT, task->temporary, attrs);
	}
	sftp_request_path(sftp_task_awaiting(task, &task->result), SFTP_LSTAT, task->temporary);
}

static void rename_in(struct sftp_task *task, enum sftp_verb verb, sftp_task_step *then)
{
	sftp_request_pair(
		sftp_task_awaiting(task, &task->outcome), verb, incoming(task), task->target);
	task->next = then;
}

static char *place_aside(struct sftp_task *task)
{
	if (sftp_task_needs_trash(task))
		return sftp_task_prepare_trash(task);

	char *temporary = tree_temporary_name(task->target, task->run->apply->run);
	char *aside = tree_temporary_name(temporary, task->run->apply->run);
	free(temporary);
	return aside;
}

static void after_swap(struct sftp_task *task)
{
	char *aside = place_aside(task);

	if (task->set_aside.status != SFTP_OK && task->outcome.status != SFTP_OK)
		task->outcome.status = task->set_aside.status;
	else if (task->outcome.status != SFTP_OK)
		sftp_request_pair(sftp_task_ignoring(task), SFTP_RENAME, aside, task->target);
	else if (!sftp_task_needs_trash(task))
		sftp_request_path(sftp_task_ignoring(task), SFTP_REMOVE, aside);
	free(aside);
	after_rename(task);
}

/*
 * Where nothing can be replaced atomically. The path is empty only between two requests that travel
 * together, the second fails if the first did, and the old version stays until both have worked.
 */
static void swap(struct sftp_task *task)
{
	char *aside = place_aside(task);

	sftp_request_pair(
		sftp_task_awaiting(task, &task->set_aside), SFTP_RENAME, task->target, aside);
	rename_in(task, SFTP_RENAME, after_swap);
	free(aside);
}

/* Servers before OpenSSH 8.5 offer an extension even if they are set to refuse it. */
static void after_replacing(struct sftp_task *task)
{
	if (task->outcome.status == SFTP_DENIED || task->outcome.status == SFTP_UNSUPPORTED)
		swap(task);
	else
		after_rename(task);
}

/* The link travels with a check, and is removed again if that fails. */
static void link_to_trash(struct sftp_task *task, sftp_task_step *then)
{
	char *place = sftp_task_prepare_trash(task);

	sftp_request_pair(
		sftp_task_awaiting(task, &task->linked), SFTP_HARDLINK, task->target, place);
	task->linking = true;
	sftp_task_check(task, then);
	free(place);
}

static bool can_link(const struct sftp_task *task)
{
	return sftp_client_offers(task->run->sftp, SFTP_HARDLINK) && !task->cannot_link;
}

static void commit(struct sftp_task *task, enum stamp_type old)
{
	prepare_rename(task);
	if (old == STAMP_FOLDER) {
		sftp_request_path(sftp_task_ignoring(task), SFTP_RMDIR, task->target);
		old = STAMP_ABSENT;
	}
	if (old == STAMP_ABSENT) {
		rename_in(task, SFTP_RENAME, after_rename);
	} else if (!sftp_task_needs_trash(task) &&
		sftp_client_offers(task->run->sftp, SFTP_POSIX_RENAME)) {
		rename_in(task, SFTP_POSIX_RENAME, after_replacing);
	} else {
		swap(task);
		return;
	}
	if (!is_move(task))
		sftp_task_settle(task);
}

/* False if the folders for a previous version cannot be made, or lie behind a link. */
static bool has_place(const struct sftp_task *task)
{
	const enum fault fault = sftp_folders_fault(task->run->tree, task->trash);

	return !task->short_lived || fault == FAULT_NONE || fault == FAULT_MISSING;
}

/* After a check, for an old version that has no link. Only a full disk stops a short-lived one. */
static void save_without_link(struct sftp_task *task, enum stamp_type old)
{
	const bool renames_aside = !task->cannot_link &&
		(!task->short_lived || !sftp_client_offers(task->run->sftp, SFTP_POSIX_RENAME));
	const bool may_copy = !task->short_lived ||
		previous_version_is_worth_copying(task->change, sftp_task_found(task).size);

	if (task->short_lived && sftp_folders_fault(task->run->tree, task->trash) == FAULT_IO) {
		sftp_task_fail(task, SFTP_FAILURE, FAULT_QUOTA);
		return;
	}
	if (has_place(task) && !renames_aside && may_copy &&
		sftp_task_copy_to_trash(task, sftp_install))
		return;
	if (task->short_lived && !(renames_aside && has_place(task))) {
		free(task->trash);
		task->trash = NULL;
	}
	commit(task, old);
}

void sftp_install(struct sftp_task *task)
{
	const enum stamp_type old = sftp_task_found(task).type;

	if (old == STAMP_FOLDER ? !brings_folder(task) || task->trash != NULL
				: old == STAMP_SPECIAL && task->trash == NULL)
		sftp_task_end(task, FAULT_NOT_FILE);
	else if (old != STAMP_FOLDER && old != STAMP_ABSENT && brings_folder(task))
		sftp_task_end(task, FAULT_NOT_FOLDER);
	else if (old == STAMP_ABSENT || !sftp_task_needs_trash(task))
		commit(task, old);
	else if (can_link(task) && has_place(task))
		link_to_trash(task, sftp_install);
	else
		save_without_link(task, old);
}

void sftp_install_written(struct sftp_task *task)
{
	const enum sftp_status status =
		task->job.status != SFTP_OK ? task->job.status : task->written.status;

	if (status != SFTP_OK) {
		sftp_task_fail(task, status, FAULT_QUOTA);
	} else if (task->written.attrs.size != task->length ||
		!sftp_read_back_matches(&task->read_back) || !sftp_splice_is_sound(task->splice)) {
		sftp_task_end(task, FAULT_MISMATCH);
	} else if (task->change->check_hash &&
		(task->source_handle.status != SFTP_OK ||
			!sftp_read_back_matches(&task->old_content))) {
		sftp_task_end(task, FAULT_STALE);
	} else if (has_other_group(task) && !task->group_tried) {
		task->group_tried = true;
		sftp_request_set(sftp_task_ignoring(task), SFTP_SETSTAT, task->temporary,
			sftp_attrs_group(old_group(task)));
		sftp_request_path(
			sftp_task_awaiting(task, &task->written), SFTP_LSTAT, task->temporary);
		sftp_task_check(task, sftp_install_written);
	} else {
		sftp_clock_advance(task->run->sftp, &task->written);
		sftp_install(task);
	}
}

void sftp_install_check_written(struct sftp_task *task)
{
	/* The folders were checked when the file was opened, so the link costs no round trip. */
	if (task->short_lived && can_link(task) && has_place(task) &&
		task->run->lease.state != SFTP_LEASE_PENDING)
		link_to_trash(task, sftp_install_written);
	else
		sftp_task_check(task, sftp_install_written);
}
