/* The steps of each kind of change. A chain of steps reads upwards, from the end of its section. */
#include "tree/sftp/apply/task.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/previous.h"
#include "tree/policy.h"
#include "tree/sftp/apply/attributes.h"
#include "tree/sftp/apply/read_back.h"
#include "tree/sftp/apply/splice.h"
#include "tree/sftp/clock.h"
#include "tree/sftp/diagnose.h"

/* From this size up, a round trip costs less than sending a file that is then refused. */
enum { CHECK_FIRST_BYTES = 4 << 20 };
enum { BYTES_IN_FLIGHT = 4 << 20 };
/* The server copies in steps, so that it is never silent for long. */
#define COPY_STEP (UINT64_C(64) << 20)

typedef void task_step(struct sftp_task *task);

struct sftp_task {
	struct sftp_job job;
	struct sftp_run *run;
	struct change *change;
	task_step *next, *after_check, *when_open;
	/* The server's paths. */
	char *target, *source, *temporary;
	char *trash;                  /* in the tree; NULL if nothing is to be kept */
	unsigned trash_number;        /* how many names in the trash were taken already */
	struct sftp_tree_stat found;  /* at the target */
	struct sftp_tree_stat origin; /* at the source */
	struct sftp_answer in_trash, resolved, handle, source_handle, written, set_aside, outcome,
		result;
	struct sftp_answer space, source_space;
	struct sftp_read_back read_back;
	struct sftp_splice *splice; /* NULL unless ranges were copied from the target */
	bool group_tried;
	size_t handles;   /* of the run's, that are promised to it */
	uint64_t length;  /* of the temporary file */
	int64_t mtime_ns; /* for CHANGE_TIME_SOURCE */
	int64_t committed_ns;
	uint32_t initial_mode;
	enum fault fault; /* once it has ended; while a failure is diagnosed, the likeliest cause */
	bool held;        /* its owner still needs it, even if it ends */
	bool ended, settled;
	bool is_open, source_is_open, has_temporary, opened_twice, ends_in_hole;
	bool saved_in_trash; /* the old version has a second name there, or a copy */
	bool cannot_link, copy_tried;
	bool linking; /* `linked` comes with the answers of the check */
	struct sftp_answer linked;
	bool short_lived, dated; /* `trash` is below TREE_PREVIOUS; its name is final */
};

/* ---- The life of a task, and the check that comes before each change ---- */

static void take_step(struct sftp_job *job)
{
	struct sftp_task *task = (struct sftp_task *)job;
	task_step *step = task->next;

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

/* A task that is `held` is neither freed nor counted as unsettled until it is released. */
static struct sftp_task *task_new(struct sftp_run *run, struct change *change, bool held)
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
		task->trash = previous_path(run->apply->previous, change, 0);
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
	sftp_splice_free(task->splice);
	free(task->target);
	free(task->source);
	free(task->temporary);
	free(task->trash);
	free(task);
}

/* Returns false, and frees it, if it has ended. */
static bool release(struct sftp_task *task)
{
	if (task->ended) {
		task_free(task);
		return false;
	}
	task->held = false;
	task->run->unsettled++;
	return true;
}

/* For a request whose answer the next step needs. */
static struct sftp_requester for_task(struct sftp_task *task, struct sftp_answer *answer)
{
	return sftp_requester(task->run->sftp, &task->job, answer);
}

/* For a request whose outcome does not matter. */
static struct sftp_requester for_nobody(const struct sftp_task *task)
{
	return sftp_requester(task->run->sftp, NULL, NULL);
}

/* What the last check saw at the target. */
static struct stamp found_stamp(const struct sftp_task *task)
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
	const struct stamp found = found_stamp(task);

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

static bool needs_trash(const struct sftp_task *task)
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

static void check(struct sftp_task *task, task_step *then);
static void end_task(struct sftp_task *task, enum fault fault);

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
	if (fault == FAULT_NONE && needs_trash(task) && !task->short_lived &&
		found_stamp(task).type != STAMP_ABSENT)
		fault = trash_fault(task);

	const bool rename_trash =
		fault == FAULT_EXISTS && task->trash_number < POLICY_TRASH_NUMBER_MAX;
	if (rename_trash) {
		free(task->trash);
		task->trash = policy_trash_path(
			run->apply->trash, task->change->path, ++task->trash_number);
	}
	if (rename_trash || run->lease.state == SFTP_LEASE_PENDING)
		check(task, task->after_check);
	else if (fault != FAULT_NONE)
		end_task(task, fault);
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

/*
 * Examines the target, the source and the folders above them. If all is as the change expects and
 * the lease is held, goes on with `then`; otherwise ends the task.
 */
static void check(struct sftp_task *task, task_step *then)
{
	struct sftp_tree *tree = task->run->tree;

	if (needs_trash(task))
		sftp_folders_check(tree, task->trash);
	if (needs_trash(task) && !task->short_lived)
		sftp_tree_request(tree, &task->job, &task->in_trash, SFTP_LSTAT, task->trash);
	if (needs_source(task))
		request_stat(task, &task->origin, source_of(task->change));
	request_stat(task, &task->found, task->change->path);
	task->after_check = then;
	task->next = evaluate_check;
}

/* Says that the last request that alters the tree's shape is queued. */
static void settle(struct sftp_task *task)
{
	if (!task->settled && !task->held)
		task->run->unsettled--;
	task->settled = true;
}

/* Closes what it has open, and gives its handles back. */
static void close_handles(struct sftp_task *task)
{
	if (task->is_open)
		sftp_request_handle(for_nobody(task), SFTP_CLOSE, &task->handle.bytes);
	if (task->source_is_open)
		sftp_request_handle(for_nobody(task), SFTP_CLOSE, &task->source_handle.bytes);
	task->is_open = task->source_is_open = false;
	task->run->handles -= task->handles;
	task->handles = 0;
}

/* Removes what it leaves unfinished, and sets the change's fault. */
static void end_task(struct sftp_task *task, enum fault fault)
{
	struct sftp_run *run = task->run;

	close_handles(task);
	if (fault != FAULT_NONE && task->has_temporary)
		sftp_request_path(for_nobody(task), SFTP_REMOVE, task->temporary);
	if (fault != FAULT_NONE && task->saved_in_trash)
		sftp_tree_request(run->tree, NULL, NULL, SFTP_REMOVE, task->trash);
	if (fault_is_full(fault) && run->full == FAULT_NONE)
		run->full = fault;
	settle(task);
	task->change->fault = task->fault = fault;
	task->ended = true;
	if (!task->held)
		task_free(task);
}

/* Ends it with the stamp in `result`. */
static void succeed(struct sftp_task *task)
{
	struct stamp *result = &task->change->result;

	*result = sftp_answer_stamp(&task->result);
	result->racy = sftp_clock_is_racy(task->run->sftp, result, task->committed_ns);
	end_task(task, task->result.status == SFTP_LOST ? FAULT_SKIPPED : FAULT_NONE);
}

static void after_diagnosis(struct sftp_task *task)
{
	/* Only the first failure can be diagnosed: removing its file has made room. */
	if ((fault_is_full(task->fault) || task->fault == FAULT_IO) &&
		task->run->full != FAULT_NONE)
		end_task(task, FAULT_SKIPPED);
	else if (task->fault == FAULT_IO &&
		sftp_diagnose_other_disk(&task->space, &task->source_space))
		end_task(task, FAULT_OTHER_DISK);
	else
		end_task(task, sftp_diagnose(&task->space, task->length, task->fault));
}

static void ask_space(struct sftp_task *task, struct sftp_answer *answer, const char *path)
{
	char *folder = path_parent(path);

	sftp_request_path(for_task(task, answer), SFTP_STATVFS, folder[0] != '\0' ? folder : ".");
	free(folder);
}

/* The same for a request that failed; SFTP_FAILURE is first diagnosed, with `otherwise`. */
static void fail_task(struct sftp_task *task, enum sftp_status status, enum fault otherwise)
{
	const enum fault trash =
		needs_trash(task) ? sftp_folders_fault(task->run->tree, task->trash) : FAULT_NONE;

	if (status == SFTP_MISSING && trash == FAULT_DENIED) {
		status = SFTP_DENIED;
	} else if (status == SFTP_MISSING && trash == FAULT_IO) {
		status = SFTP_FAILURE;
		otherwise = FAULT_QUOTA;
	}
	if (status != SFTP_FAILURE) {
		end_task(task, sftp_fault(status));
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

/* After a check: makes the folders that the target needs in the trash, and returns its place. */
static char *prepare_trash(struct sftp_task *task)
{
	const struct tree_apply *apply = task->run->apply;
	char *private = task->short_lived ? path_parent(apply->previous) : xstrdup(apply->trash);

	/* The server's clock may have been unknown when the task began. */
	if (task->short_lived && !task->dated) {
		task->dated = true;
		free(task->trash);
		task->trash = previous_path(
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
	check(task, task->after_check);
}

/*
 * After a check: copies the target into the trash, checks again, and goes on with `then`, which
 * finds `saved_in_trash` set if that worked. False if it was tried before, or the target cannot be
 * copied.
 */
static bool copy_to_trash(struct sftp_task *task, task_step *then)
{
	const struct stamp found = found_stamp(task);

	if (task->copy_tried || (found.type != STAMP_FILE && found.type != STAMP_LINK))
		return false;
	task->copy_tried = true;
	task->after_check = then;
	sftp_trash_copy(&task->run->trash,
		&(struct sftp_trash_request){.sftp = task->run->sftp,
			.from = task->target,
			.to = prepare_trash(task),
			.stamp = found,
			.done = after_trash_copy,
			.context = task});
	return true;
}

/* ---- Putting a temporary file, or a move's source, in the place of the target ---- */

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
	return found_stamp(task).type == STAMP_FILE && task->written.attrs.gid != old_group(task);
}

static struct sftp_attrs final_attrs(const struct sftp_task *task, const struct sftp_attrs *now)
{
	const struct stamp found = found_stamp(task);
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
		sftp_request_set(for_nobody(task), SFTP_SETSTAT, task->target, attrs);
	sftp_request_path(for_task(task, &task->result), SFTP_LSTAT, task->target);
	settle(task);
	task->next = succeed;
}

static void after_failed_rename(struct sftp_task *task)
{
	const struct stamp before = found_stamp(task), now = sftp_answer_stamp(&task->result);

	if (before.type == STAMP_ABSENT && task->result.status == SFTP_OK)
		end_task(task, FAULT_STALE);
	else if (now.type == STAMP_FOLDER)
		end_task(task, FAULT_NOT_EMPTY);
	else
		fail_task(task, task->outcome.status, FAULT_IO);
}

static void after_rename(struct sftp_task *task)
{
	if (task->outcome.status == SFTP_FAILURE) {
		sftp_request_path(for_task(task, &task->result), SFTP_LSTAT, task->target);
		task->next = after_failed_rename;
	} else if (task->outcome.status != SFTP_OK) {
		fail_task(task, task->outcome.status, FAULT_IO);
	} else if (is_move(task)) {
		finish_move(task);
	} else {
		succeed(task);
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
			sftp_request_set(for_nobody(task), SFTP_SETSTAT, task->temporary, attrs);
	}
	sftp_request_path(for_task(task, &task->result), SFTP_LSTAT, task->temporary);
}

static void rename_in(struct sftp_task *task, enum sftp_verb verb, task_step *then)
{
	sftp_request_pair(for_task(task, &task->outcome), verb, incoming(task), task->target);
	task->next = then;
}

static char *place_aside(struct sftp_task *task)
{
	if (needs_trash(task))
		return prepare_trash(task);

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
		sftp_request_pair(for_nobody(task), SFTP_RENAME, aside, task->target);
	else if (!needs_trash(task))
		sftp_request_path(for_nobody(task), SFTP_REMOVE, aside);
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

	sftp_request_pair(for_task(task, &task->set_aside), SFTP_RENAME, task->target, aside);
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

static void install(struct sftp_task *task);

/* The link travels with a check, and is removed again if that fails. */
static void link_to_trash(struct sftp_task *task, task_step *then)
{
	char *place = prepare_trash(task);

	sftp_request_pair(for_task(task, &task->linked), SFTP_HARDLINK, task->target, place);
	task->linking = true;
	check(task, then);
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
		sftp_request_path(for_nobody(task), SFTP_RMDIR, task->target);
		old = STAMP_ABSENT;
	}
	if (old == STAMP_ABSENT) {
		rename_in(task, SFTP_RENAME, after_rename);
	} else if (!needs_trash(task) && sftp_client_offers(task->run->sftp, SFTP_POSIX_RENAME)) {
		rename_in(task, SFTP_POSIX_RENAME, after_replacing);
	} else {
		swap(task);
		return;
	}
	if (!is_move(task))
		settle(task);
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
		previous_is_worth_copying(task->change, found_stamp(task).size);

	if (task->short_lived && sftp_folders_fault(task->run->tree, task->trash) == FAULT_IO) {
		fail_task(task, SFTP_FAILURE, FAULT_QUOTA);
		return;
	}
	if (has_place(task) && !renames_aside && may_copy && copy_to_trash(task, install))
		return;
	if (task->short_lived && !(renames_aside && has_place(task))) {
		free(task->trash);
		task->trash = NULL;
	}
	commit(task, old);
}

/* After a check: renames the temporary file, or a move's source, to the target. Ends the task. */
static void install(struct sftp_task *task)
{
	const enum stamp_type old = found_stamp(task).type;

	if (old == STAMP_FOLDER ? !brings_folder(task) || task->trash != NULL
				: old == STAMP_SPECIAL && task->trash == NULL)
		end_task(task, FAULT_NOT_FILE);
	else if (old != STAMP_FOLDER && old != STAMP_ABSENT && brings_folder(task))
		end_task(task, FAULT_NOT_FOLDER);
	else if (old == STAMP_ABSENT || !needs_trash(task))
		commit(task, old);
	else if (can_link(task) && has_place(task))
		link_to_trash(task, install);
	else
		save_without_link(task, old);
}

/* ---- The temporary file that content is written to, beside its target ---- */

/* True, with the attributes to set, if a new path may not inherit the group that it must have. */
static bool needs_group(const struct sftp_task *task, struct sftp_attrs *attrs)
{
	const char *path = task->change->path;
	uint32_t gid = 0;

	if (!sftp_root_group(&task->run->root, &gid) || path_parent_len(path) == 0 ||
		sftp_folders_give_group(task->run->tree, path, gid))
		return false;
	*attrs = sftp_attrs_group(gid);
	return true;
}

static bool resumes(const struct sftp_task *task)
{
	return task->change->kind == CHANGE_FILE && task->source != NULL;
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
		end_task(task, above);
		return;
	}
	if (needs_group(task, &group))
		sftp_request_fset(for_nobody(task), &task->handle.bytes, group);
	if (resumes(task)) {
		task->length = task->change->resume;
		sftp_request_fset(for_task(task, NULL), &task->handle.bytes,
			(struct sftp_attrs){.fields = SFTP_HAS_SIZE, .size = task->length});
	}
	if (task->when_open != NULL)
		task->when_open(task);
}

static void after_open(struct sftp_task *task)
{
	const enum fault above = sftp_folders_fault(task->run->tree, task->change->path);

	task->is_open = task->handle.status == SFTP_OK;
	task->has_temporary = task->has_temporary || task->is_open;
	if (task->is_open) {
		prepare_for_writing(task);
	} else if (above != FAULT_NONE) {
		end_task(task, above);
	} else if (task->handle.status == SFTP_FAILURE && !task->opened_twice && !resumes(task)) {
		/* An earlier try of this run may have left it. */
		task->opened_twice = true;
		sftp_request_path(for_nobody(task), SFTP_REMOVE, task->temporary);
		create(task);
	} else {
		fail_task(task, task->handle.status, FAULT_QUOTA);
	}
}

static void create(struct sftp_task *task)
{
	sftp_request_open(for_task(task, &task->handle), task->temporary,
		open_flags(task) | SFTP_OPEN_CREATE | SFTP_OPEN_EXCLUSIVE,
		sftp_attrs_mode(task->initial_mode));
	task->next = after_open;
}

static void take_over(struct sftp_task *task)
{
	if (strcmp(task->source, task->temporary) != 0) {
		sftp_request_path(for_nobody(task), SFTP_REMOVE, task->temporary);
		sftp_request_pair(for_task(task, NULL), SFTP_RENAME, task->source, task->temporary);
	}
	task->has_temporary = true;
	sftp_request_set(for_nobody(task), SFTP_SETSTAT, task->temporary, sftp_attrs_mode(0600));
	sftp_request_open(for_task(task, &task->handle), task->temporary, open_flags(task),
		(struct sftp_attrs){0});
	task->next = after_open;
}

static void open_beside(struct sftp_task *task, const struct stamp *old)
{
	task->temporary = tree_temporary_name(task->target, task->run->apply->run);
	task->initial_mode = policy_temporary_mode(task->change, old);
	if (resumes(task))
		take_over(task);
	else
		create(task);
}

static void after_check(struct sftp_task *task)
{
	const struct stamp found = found_stamp(task);

	if (sftp_tree_stat_result(&task->found) == &task->found.behind) {
		if (task->resolved.status != SFTP_OK) {
			fail_task(task, task->resolved.status, FAULT_IO);
			return;
		}
		free(task->target);
		task->target = buf_detach(&task->resolved.bytes);
	}
	open_beside(task, &found);
}

/* Creates the temporary file, after a check unless all is known. `then` finds it open. */
static void open_temporary(struct sftp_task *task, task_step *then)
{
	struct sftp_tree *tree = task->run->tree;
	const struct change *change = task->change;
	const bool may_be_link =
		tree_follows(&tree->tree, change->path) && change->expect.type != STAMP_ABSENT;

	task->when_open = then;
	if (may_be_link)
		sftp_request_path(for_task(task, &task->resolved), SFTP_REALPATH, task->target);
	if (may_be_link || task->source != NULL || change->expect.type == STAMP_UNKNOWN ||
		change->size >= CHECK_FIRST_BYTES ||
		sftp_folders_fault(tree, change->path) != FAULT_NONE) {
		check(task, after_check);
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
		sftp_request_handle(for_task(task, NULL), SFTP_FSYNC, &task->handle.bytes);
	sftp_request_handle(for_task(task, &task->written), SFTP_FSTAT, &task->handle.bytes);
	sftp_request_handle(for_task(task, NULL), SFTP_CLOSE, &task->handle.bytes);
	task->is_open = false;
	close_handles(task);
}

/* After that and a check: installs it, if all of it was written. */
static void install_temporary(struct sftp_task *task)
{
	const enum sftp_status status =
		task->job.status != SFTP_OK ? task->job.status : task->written.status;

	if (status != SFTP_OK) {
		fail_task(task, status, FAULT_QUOTA);
	} else if (task->written.attrs.size != task->length ||
		!sftp_read_back_matches(&task->read_back) || !sftp_splice_is_sound(task->splice)) {
		end_task(task, FAULT_MISMATCH);
	} else if (has_other_group(task) && !task->group_tried) {
		task->group_tried = true;
		sftp_request_set(for_nobody(task), SFTP_SETSTAT, task->temporary,
			sftp_attrs_group(old_group(task)));
		sftp_request_path(for_task(task, &task->written), SFTP_LSTAT, task->temporary);
		check(task, install_temporary);
	} else {
		sftp_clock_advance(task->run->sftp, &task->written);
		install(task);
	}
}

/* ---- Removing ---- */

static void after_removal(struct sftp_task *task)
{
	const bool is_rmdir = task->change->kind != CHANGE_REMOVE;

	task->result.status = SFTP_MISSING;
	if (task->outcome.status == SFTP_OK)
		succeed(task);
	else
		fail_task(task, task->outcome.status, is_rmdir ? FAULT_NOT_EMPTY : FAULT_IO);
}

static void remove_path(struct sftp_task *task);

/* "Failure" may mean that the trash is on another disk. */
static void after_trashing(struct sftp_task *task)
{
	if (task->outcome.status != SFTP_FAILURE || !copy_to_trash(task, remove_path))
		after_removal(task);
}

static void remove_path(struct sftp_task *task)
{
	const struct stamp found = sftp_answer_stamp(&task->found.own);
	const struct sftp_requester to = for_task(task, &task->outcome);
	const bool is_rmdir = task->change->kind != CHANGE_REMOVE;

	if (found.type == STAMP_ABSENT) {
		task->outcome.status = SFTP_OK;
		after_removal(task);
		return;
	}
	if (is_rmdir ? found.type != STAMP_FOLDER
		     : found.type == STAMP_FOLDER && task->trash == NULL) {
		end_task(task, is_rmdir ? FAULT_NOT_FOLDER : FAULT_NOT_FILE);
		return;
	}
	task->next = after_removal;
	if (!is_rmdir && needs_trash(task)) {
		char *place = prepare_trash(task);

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
		settle(task);
}

/* ---- Attributes ---- */

static void after_setting(struct sftp_task *task)
{
	if (task->job.status == SFTP_OK)
		succeed(task);
	else
		fail_task(task, task->job.status, task->change->set_group ? FAULT_QUOTA : FAULT_IO);
}

/* A change of group may clear bits of the mode, so it goes first. */
static void set_attributes(struct sftp_task *task)
{
	const struct sftp_answer *found = sftp_tree_stat_result(&task->found);
	const struct sftp_attrs attrs =
		sftp_attributes_for_existing(task->run->sftp, task->change, &found->attrs);
	const enum stamp_type type = sftp_answer_stamp(found).type;
	const bool is_link = type == STAMP_LINK;
	const struct sftp_requester to = for_task(task, NULL);

	if (type == STAMP_ABSENT) {
		end_task(task, FAULT_MISSING);
		return;
	}
	task->committed_ns = clock_wall_ns();
	if (task->change->set_group && task->change->gid != found->attrs.gid)
		sftp_request_set(to, is_link ? SFTP_LSETSTAT : SFTP_SETSTAT, task->target,
			sftp_attrs_group(task->change->gid));
	if (!is_link && attrs.fields != 0)
		sftp_request_set(to, SFTP_SETSTAT, task->target, attrs);
	sftp_request_path(
		for_task(task, &task->result), is_link ? SFTP_LSTAT : SFTP_STAT, task->target);
	settle(task);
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
			end_task(task, FAULT_STALE);
		else
			fail_task(task,
				task->outcome.status != SFTP_OK ? task->outcome.status
								: task->result.status,
				FAULT_QUOTA);
		return;
	}
	if (setgid && gid != now.gid)
		sftp_request_set(
			for_nobody(task), SFTP_SETSTAT, task->target, sftp_attrs_group(gid));
	if (attrs.fields == 0) {
		succeed(task);
		return;
	}
	sftp_request_set(for_nobody(task), SFTP_SETSTAT, task->target, attrs);
	sftp_request_path(for_task(task, &task->result), SFTP_LSTAT, task->target);
	task->next = succeed;
}

static void make_folder(struct sftp_task *task)
{
	const struct change *change = task->change;
	const enum stamp_type found = found_stamp(task).type;

	if (found == STAMP_FOLDER) {
		task->result = *sftp_tree_stat_result(&task->found);
		succeed(task);
		return;
	}
	if (found != STAMP_ABSENT) {
		end_task(task, FAULT_STALE);
		return;
	}
	if (change->path[0] == '\0')
		sftp_root_make(&task->run->root);
	sftp_request_set(for_task(task, &task->outcome), SFTP_MKDIR, task->target,
		sftp_attrs_mode(policy_mkdir_mode(change)));
	if (change->path[0] != '\0')
		sftp_folders_made(task->run->tree, change->path);
	sftp_request_path(for_task(task, &task->result), SFTP_LSTAT, task->target);
	settle(task);
	task->next = after_mkdir;
}

/* ---- Links ---- */

static void after_symlink(struct sftp_task *task)
{
	struct sftp_attrs group;

	if (task->outcome.status != SFTP_OK) {
		fail_task(task, task->outcome.status, FAULT_QUOTA);
		return;
	}
	task->has_temporary = true;
	if (needs_group(task, &group))
		sftp_request_set(for_nobody(task), SFTP_LSETSTAT, task->temporary, group);
	install(task);
}

static void make_link(struct sftp_task *task)
{
	task->temporary = tree_temporary_name(task->target, task->run->apply->run);
	sftp_request_path(for_nobody(task), SFTP_REMOVE, task->temporary);
	sftp_request_pair(
		for_task(task, &task->outcome), SFTP_SYMLINK, task->change->from, task->temporary);
	task->has_temporary = true;
	check(task, after_symlink);
}

static void after_hard_link(struct sftp_task *task)
{
	if (task->outcome.status == SFTP_OK)
		end_task(task, FAULT_NONE);
	else
		fail_task(task, task->outcome.status, FAULT_IO);
}

static void make_hard_link(struct sftp_task *task)
{
	if (!can_link(task)) {
		end_task(task, FAULT_UNSUPPORTED);
		return;
	}
	sftp_request_pair(
		for_task(task, &task->outcome), SFTP_HARDLINK, task->source, task->target);
	settle(task);
	task->next = after_hard_link;
}

/* ---- Copies ---- */

static void after_copying(struct sftp_task *task)
{
	const struct stamp after = sftp_answer_stamp(&task->result);

	if (task->job.status == SFTP_EOF ||
		(task->result.status == SFTP_OK &&
			!stamp_matches(&task->change->from_expect, &after)))
		end_task(task, FAULT_MISMATCH);
	else if (task->result.status != SFTP_OK)
		fail_task(task, task->result.status, FAULT_IO);
	else
		install_temporary(task);
}

static void copy_content(struct sftp_task *task)
{
	const struct buf *source = &task->source_handle.bytes;

	task->source_is_open = task->source_handle.status == SFTP_OK;
	if (!task->source_is_open) {
		fail_task(task, task->source_handle.status, FAULT_IO);
		return;
	}
	task->length = task->change->from_expect.size;
	for (uint64_t at = 0; at < task->length; at += COPY_STEP)
		sftp_request_copy(for_task(task, NULL), source, at,
			MIN_OF(COPY_STEP, task->length - at), &task->handle.bytes, at);
	sftp_request_handle(for_task(task, &task->result), SFTP_FSTAT, source);
	close_temporary(task);
	check(task, after_copying);
}

static void open_source(struct sftp_task *task)
{
	sftp_request_open(for_task(task, &task->source_handle), task->source, SFTP_OPEN_READ,
		(struct sftp_attrs){0});
	task->next = copy_content;
}

static void start_copy(struct sftp_task *task)
{
	/* Nothing can be hashed there, so the source's stamp must vouch for its content. */
	if (!sftp_client_offers(task->run->sftp, SFTP_COPY_DATA) || task->run->apply->read_back ||
		task->change->from_expect.type != STAMP_FILE) {
		end_task(task, FAULT_UNSUPPORTED);
		return;
	}
	task->handles = 2;
	task->run->handles += task->handles;
	open_temporary(task, open_source);
}

void sftp_task_start(struct sftp_run *run, struct change *change)
{
	static task_step *const after_check[CHANGE_KIND_COUNT] = {
		[CHANGE_REMOVE] = remove_path,
		[CHANGE_CLEAR] = remove_path,
		[CHANGE_MKDIR] = make_folder,
		[CHANGE_MOVE] = install,
		[CHANGE_LINK] = make_link,
		[CHANGE_HARD_LINK] = make_hard_link,
		[CHANGE_RMDIR] = remove_path,
		[CHANGE_ATTRS] = set_attributes,
	};
	struct sftp_task *task = task_new(run, change, false);

	if (change->kind == CHANGE_COPY)
		start_copy(task);
	else if (change->kind == CHANGE_LINK_FILES)
		end_task(task, FAULT_UNSUPPORTED);
	else
		check(task, after_check[change->kind]);
}

/* ---- Files from the feed ---- */

struct sftp_task *sftp_task_start_file(struct sftp_run *run, struct change *change)
{
	struct sftp_task *task = task_new(run, change, true);

	task->handles = 1;
	run->handles++;
	open_temporary(task, NULL);
	return task;
}

void sftp_task_wait_open(struct sftp_task *task)
{
	while (!task->is_open && !task->ended)
		sftp_run_step(task->run);
}

bool sftp_task_has_failed(const struct sftp_task *task)
{
	return task->ended || task->job.status != SFTP_OK;
}

void sftp_task_write(struct sftp_task *task, struct reader bytes)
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
		sftp_request_write(for_task(task, NULL), &task->handle.bytes, task->length, piece);
		task->length += piece.left;
		while (sftp->bytes_in_flight > BYTES_IN_FLIGHT)
			sftp_run_step(task->run);
	}
}

/* Only one basis is open at a time, on one of the handles that the client keeps spare. */
bool sftp_task_copy(struct sftp_task *task, const struct op *copy)
{
	const uint64_t offset = task->length;

	if (task->splice == NULL)
		task->splice = sftp_splice_new(task->run, task->target, &task->change->expect);
	task->ends_in_hole = false;
	task->length += copy->length;
	return sftp_splice_copy(task->splice, copy, &task->handle.bytes, offset);
}

bool sftp_task_end_content(struct sftp_task *task, const struct op *end)
{
	if (end->length != task->length)
		return false;
	if (task->ends_in_hole)
		sftp_request_write(for_task(task, NULL), &task->handle.bytes, task->length - 1,
			(struct reader){(const uint8_t[]){0}, 1});
	if (end->stamp.type == STAMP_FILE)
		task->mtime_ns = end->stamp.mtime_ns;
	if (task->splice != NULL)
		sftp_splice_finish(task->splice, &task->handle.bytes, end->chunks);
	if (task->run->apply->read_back)
		sftp_read_back_start(
			&task->read_back, task->run, &task->job, &task->handle.bytes, end);
	close_temporary(task);
	return true;
}

static void note_write_failure(struct sftp_task *task)
{
	if (task->job.status != SFTP_OK)
		task->run->write_failed = true;
}

void sftp_task_defer(struct sftp_task *task)
{
	task->next = note_write_failure;
}

void sftp_task_install(struct sftp_task *task)
{
	if (!release(task))
		return;
	/* The folders were checked when the file was opened, so the link costs no round trip. */
	if (task->short_lived && can_link(task) && has_place(task) &&
		task->run->lease.state != SFTP_LEASE_PENDING)
		link_to_trash(task, install_temporary);
	else
		check(task, install_temporary);
}

static void wait_for_answers(const struct sftp_task *task)
{
	while (task->job.waiting > 0)
		sftp_run_step(task->run);
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): the task is held, so only `release` frees it */
void sftp_task_abandon(struct sftp_task *task, enum fault fault, bool keep)
{
	sftp_splice_abandon(task->splice);
	wait_for_answers(task);
	if (!task->ended && task->job.status != SFTP_OK) {
		fail_task(task, task->job.status, FAULT_QUOTA);
		wait_for_answers(task);
	}
	if (keep && (task->length >= POLICY_RESUMABLE_BYTES_MIN || task->change->resume > 0))
		task->has_temporary = false;
	if (!task->ended)
		end_task(task, fault);
	(void)release(task);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
