/* Putting a temporary file, or a move's source, in the place of the target. */
#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/sftp/probe.h"
#include "ccsync/tree/sftp/task.h"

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
	return is_move(task) && sftp_answer_stamp(&task->origin.own).type == ENTRY_FOLDER;
}

static bool goes_to_trash(const struct sftp_task *task)
{
	return task->trash != NULL && !task->linked_to_trash;
}

char *sftp_trash_prepare(struct sftp_task *task)
{
	sftp_folders_make(task->run->tree, task->trash, task->run->apply->trash);
	return sftp_tree_path(task->run->tree, task->trash);
}

static void report(struct sftp_task *task)
{
	struct stamp *result = &task->change->result;

	*result = sftp_answer_stamp(&task->result);
	result->racy = sftp_clock_is_racy(task->run->sftp, result, task->committed_ns);
	sftp_task_end(task, task->result.status == SFTP_LOST ? FAULT_SKIPPED : FAULT_NONE);
}

/* A move's source is not ours to alter before it has moved. */
static void finish_move(struct sftp_task *task)
{
	const struct stamp moved = sftp_answer_stamp(&task->origin.own);
	const struct sftp_attrs attrs = sftp_final_attrs(task, &task->origin.own.attrs);

	sftp_note_vacated(task->run, task->change->from, &moved);
	if (moved.type == ENTRY_FILE && attrs.fields != 0)
		sftp_ask_set(sftp_task_aside(task), SFTP_SETSTAT, task->target, attrs);
	sftp_ask_path(sftp_task_to(task, &task->result), SFTP_LSTAT, task->target);
	sftp_task_settle(task);
	task->next = report;
}

static void after_second_look(struct sftp_task *task)
{
	const struct stamp before = sftp_task_found(task), now = sftp_answer_stamp(&task->result);

	if (before.type == ENTRY_ABSENT && task->result.status == SFTP_OK)
		sftp_task_end(task, FAULT_STALE);
	else if (now.type == ENTRY_FOLDER)
		sftp_task_end(task, FAULT_NOT_EMPTY);
	else
		sftp_task_fail(task, task->outcome.status, FAULT_IO);
}

static void conclude(struct sftp_task *task)
{
	if (task->outcome.status == SFTP_FAILURE) {
		sftp_ask_path(sftp_task_to(task, &task->result), SFTP_LSTAT, task->target);
		task->next = after_second_look;
	} else if (task->outcome.status != SFTP_OK) {
		sftp_task_fail(task, task->outcome.status, FAULT_IO);
	} else if (is_move(task)) {
		finish_move(task);
	} else {
		report(task);
	}
}

/* The result is read before the rename, so that nobody else's edit can slip into it. */
static void dress(struct sftp_task *task)
{
	task->committed_ns = clock_wall_ns();
	sftp_folders_changed(task->run->tree, task->change->path);
	if (is_move(task)) {
		sftp_folders_changed(task->run->tree, task->change->from);
		return;
	}
	if (task->change->kind != CHANGE_LINK) {
		const struct sftp_attrs attrs = sftp_final_attrs(task, &task->staged.attrs);

		if (attrs.fields != 0)
			sftp_ask_set(sftp_task_aside(task), SFTP_SETSTAT, task->temporary, attrs);
	}
	sftp_ask_path(sftp_task_to(task, &task->result), SFTP_LSTAT, task->temporary);
}

static void rename_in(struct sftp_task *task, enum sftp_verb verb, sftp_step *then)
{
	sftp_ask_pair(sftp_task_to(task, &task->outcome), verb, incoming(task), task->target);
	task->next = then;
}

static char *place_aside(struct sftp_task *task)
{
	if (goes_to_trash(task))
		return sftp_trash_prepare(task);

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
		sftp_ask_pair(sftp_task_aside(task), SFTP_RENAME, aside, task->target);
	else if (!goes_to_trash(task))
		sftp_ask_path(sftp_task_aside(task), SFTP_REMOVE, aside);
	free(aside);
	conclude(task);
}

/*
 * Where nothing can be replaced atomically. The path is empty only between two requests that travel
 * together, the second fails if the first did, and the old version stays until both have worked.
 */
static void swap(struct sftp_task *task)
{
	char *aside = place_aside(task);

	sftp_ask_pair(sftp_task_to(task, &task->set_aside), SFTP_RENAME, task->target, aside);
	rename_in(task, SFTP_RENAME, after_swap);
	free(aside);
}

/* Servers before OpenSSH 8.5 offer an extension even if they are set to refuse it. */
static void after_replacing(struct sftp_task *task)
{
	if (task->outcome.status == SFTP_DENIED || task->outcome.status == SFTP_UNSUPPORTED)
		swap(task);
	else
		conclude(task);
}

static void after_linking(struct sftp_task *task)
{
	task->linked_to_trash = task->outcome.status == SFTP_OK;
	task->cannot_link = !task->linked_to_trash;
	if (task->linked_to_trash || !sftp_spare_copy(task, sftp_install))
		sftp_task_check(task, sftp_install);
}

static void link_to_trash(struct sftp_task *task)
{
	char *place = sftp_trash_prepare(task);

	sftp_ask_pair(sftp_task_to(task, &task->outcome), SFTP_HARDLINK, task->target, place);
	task->next = after_linking;
	free(place);
}

static bool can_link(const struct sftp_task *task)
{
	return sftp_offers(task->run->sftp, SFTP_HARDLINK) && !task->cannot_link;
}

static void commit(struct sftp_task *task, enum entry_type old)
{
	dress(task);
	if (old == ENTRY_FOLDER) {
		sftp_ask_path(sftp_task_aside(task), SFTP_RMDIR, task->target);
		old = ENTRY_ABSENT;
	}
	if (old == ENTRY_ABSENT) {
		rename_in(task, SFTP_RENAME, conclude);
	} else if (!goes_to_trash(task) && sftp_offers(task->run->sftp, SFTP_POSIX_RENAME)) {
		rename_in(task, SFTP_POSIX_RENAME, after_replacing);
	} else {
		swap(task);
		return;
	}
	if (!is_move(task))
		sftp_task_settle(task);
}

void sftp_install(struct sftp_task *task)
{
	const enum entry_type old = sftp_task_found(task).type;

	if (old == ENTRY_FOLDER ? !brings_folder(task) || task->trash != NULL
				: old == ENTRY_SPECIAL && task->trash == NULL)
		sftp_task_end(task, FAULT_NOT_FILE);
	else if (old != ENTRY_FOLDER && old != ENTRY_ABSENT && brings_folder(task))
		sftp_task_end(task, FAULT_NOT_FOLDER);
	else if (old != ENTRY_ABSENT && goes_to_trash(task) && can_link(task))
		link_to_trash(task);
	else
		commit(task, old);
}
