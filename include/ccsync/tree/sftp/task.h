/*
 * One change on its way, as a chain of steps: each queues some requests and names the step that
 * gets their answers. Thousands of tasks share each round trip.
 */
#pragma once

#include "ccsync/tree/sftp/run.h"

struct sftp_task;

typedef void sftp_step(struct sftp_task *task);

struct sftp_task {
	struct sftp_job job;
	struct sftp_run *run;
	struct change *change;
	sftp_step *next, *after_check, *when_open;
	/* The server's paths. */
	char *target, *source, *temporary;
	char *trash;             /* in the tree; NULL if nothing is to be kept */
	unsigned trash_number;   /* how many names in the trash were taken already */
	struct sftp_look found;  /* at the target */
	struct sftp_look origin; /* at the source */
	struct sftp_answer in_trash, resolved, handle, source_handle, staged, set_aside, outcome,
		result;
	struct sftp_answer space, source_space;
	size_t handles;   /* of the run's, that are promised to it */
	uint64_t length;  /* of the temporary file */
	int64_t mtime_ns; /* for TIME_SOURCE */
	int64_t committed_ns;
	uint32_t initial_mode;
	enum fault fault; /* once it has ended; while a failure is diagnosed, the likeliest cause */
	bool held;        /* its owner still needs it, even if it ends */
	bool ended, settled;
	bool is_open, source_is_open, has_temporary, opened_twice;
	bool linked_to_trash; /* the old version has a second name there, or a copy */
	bool cannot_link, copy_tried;
};

/* A task that is `held` is neither freed nor counted as unsettled until sftp_task_release. */
struct sftp_task *sftp_task_new(struct sftp_run *run, struct change *change, bool held);
/* Returns false, and frees it, if it has ended. */
bool sftp_task_release(struct sftp_task *task);

/* A request for this task, and one whose outcome does not matter. */
struct sftp_to sftp_task_to(struct sftp_task *task, struct sftp_answer *answer);
struct sftp_to sftp_task_aside(const struct sftp_task *task);

/*
 * Examines the target, the source and the folders above them. If all is as the change expects and
 * the lease is held, goes on with `then`; otherwise ends the task.
 */
void sftp_task_check(struct sftp_task *task, sftp_step *then);
/* What that check saw. */
struct stamp sftp_task_found(const struct sftp_task *task);

/* Says that the last request that alters the tree's shape is queued. */
void sftp_task_settle(struct sftp_task *task);
/* Closes what it has open, and gives its handles back. */
void sftp_task_close(struct sftp_task *task);
/* Removes what it leaves unfinished, and sets the change's fault. */
void sftp_task_end(struct sftp_task *task, enum fault fault);
/* The same for a request that failed; SFTP_FAILURE is first diagnosed, with `otherwise`. */
void sftp_task_fail(struct sftp_task *task, enum sftp_status status, enum fault otherwise);

/* ---- Attributes ---- */

/* The mode to create a temporary file with, if `old` is what it replaces. */
uint32_t sftp_initial_mode(const struct change *change, const struct stamp *old);
/* What must be set on a file that has `now`, before it takes the place of what was found. */
struct sftp_attrs sftp_final_attrs(const struct sftp_task *task, const struct sftp_attrs *now);
/* What must be set on a folder that was just made, or for CHANGE_ATTRS, on a path that has `now`.
 */
struct sftp_attrs sftp_wanted_attrs(const struct sftp_task *task, const struct sftp_attrs *now);
/* True, with the attributes to set, if a new path may not inherit the group that it must have. */
bool sftp_needs_group(const struct sftp_task *task, struct sftp_attrs *attrs);
/* Notes that a file left this path, so that its successor gets another time. */
void sftp_note_vacated(struct sftp_run *run, const char *path, const struct stamp *stamp);

/* ---- Steps that several kinds of change share ---- */

/* Creates the temporary file, after a check unless all is known. `then` finds it open. */
void sftp_stage_open(struct sftp_task *task, sftp_step *then);
/* Measures it and closes it. */
void sftp_stage_close(struct sftp_task *task);
/* After that and a check: installs it, if all of it was written. */
void sftp_stage_finish(struct sftp_task *task);
/* After a check: renames the temporary file, or a move's source, to the target. Ends the task. */
void sftp_install(struct sftp_task *task);
/* After a check: makes the folders that the target needs in the trash, and returns its place. */
char *sftp_trash_prepare(struct sftp_task *task);

/*
 * After a check: copies the target into the trash, checks again, and goes on with `then`, which
 * finds `linked_to_trash` set if that worked. False if it was tried before, or the target cannot be
 * copied.
 */
bool sftp_spare_copy(struct sftp_task *task, sftp_step *then);

/* Starts any change but a CHANGE_FILE. */
void sftp_edit_start(struct sftp_run *run, struct change *change);
/* Carries out a run's CHANGE_FILE changes, until they are settled. False if the feed failed. */
bool sftp_upload(struct sftp_run *run, struct change *changes, size_t count, struct error *err);
