/*
 * One change on its way, as a chain of steps: each queues some requests and names the step that
 * gets their answers. Thousands of tasks share each round trip. The steps are in edit.c, content.c
 * and install.c, where a chain reads upwards from the end of its section.
 */
#pragma once

#include "tree/sftp/apply/read_back.h"
#include "tree/sftp/apply/splice.h"

struct sftp_task;
typedef void sftp_task_step(struct sftp_task *task);

struct sftp_task {
	struct sftp_job job;
	struct sftp_run *run;
	struct change *change;
	sftp_task_step *next, *after_check;
	char *target, *source, *temporary; /* the server's paths */
	struct sftp_tree_stat found;       /* at the target */
	struct sftp_tree_stat origin;      /* at the source */
	struct sftp_answer outcome;        /* of the request that makes the change */
	struct sftp_answer result;         /* what the target then is */
	int64_t mtime_ns;                  /* for CHANGE_TIME_SOURCE */
	int64_t committed_ns;
	struct sftp_answer space, source_space; /* to diagnose a failure */
	enum fault fault; /* once it has ended; while a failure is diagnosed, the likeliest cause */
	bool held;        /* its owner still needs it, even if it ends */
	bool ended, settled;

	/* Keeping the old version. */
	char *trash;           /* in the tree; NULL if nothing is to be kept */
	unsigned trash_number; /* how many names in the trash were taken already */
	struct sftp_answer in_trash, linked, set_aside;
	bool short_lived, dated; /* `trash` is below TREE_PREVIOUS; its name is final */
	bool saved_in_trash;     /* the old version has a second name there, or a copy */
	bool linking;            /* `linked` comes with the answers of the check */
	bool cannot_link, copy_tried;

	/* Writing the temporary file. */
	sftp_task_step *when_open;
	struct sftp_answer resolved, handle, source_handle, written;
	struct sftp_read_back read_back, old_content; /* the second through `source_handle` */
	struct sftp_splice *splice; /* NULL unless ranges were copied from the target */
	size_t handles;             /* of the run's, that are promised to it */
	uint64_t length;
	uint32_t initial_mode;
	bool is_open, source_is_open, has_temporary, opened_twice, ends_in_hole, group_tried;
};

/* It frees itself when it ends. One that is `held` does not, nor counts as unsettled, until
 * released. */
struct sftp_task *sftp_task_new(struct sftp_run *run, struct change *change, bool held);
/* Returns false, and frees it, if it has ended. */
bool sftp_task_release(struct sftp_task *task);

/* For a request whose answer the next step needs. */
struct sftp_requester sftp_task_awaiting(struct sftp_task *task, struct sftp_answer *answer);
/* For a request whose outcome does not matter. */
struct sftp_requester sftp_task_ignoring(const struct sftp_task *task);
/* True, with the attributes to set, if a new path may not inherit the group that it must have. */
bool sftp_task_needs_group(const struct sftp_task *task, struct sftp_attrs *attrs);

/*
 * Examines the target, the source and the folders above them. If all is as the change expects and
 * the lease is held, goes on with `then`; otherwise ends the task.
 */
void sftp_task_check(struct sftp_task *task, sftp_task_step *then);
/* What the last check saw at the target. */
struct stamp sftp_task_found(const struct sftp_task *task);

/* Says that the last request that alters the tree's shape is queued. */
void sftp_task_settle(struct sftp_task *task);
/* Closes what it has open, and gives its handles back. */
void sftp_task_close(struct sftp_task *task);
/* Removes what it leaves unfinished, and sets the change's fault. */
void sftp_task_end(struct sftp_task *task, enum fault fault);
/* Ends it with the stamp in `result`. */
void sftp_task_succeed(struct sftp_task *task);
/* Ends it for a request that failed. SFTP_FAILURE is first diagnosed, with `otherwise`. */
void sftp_task_fail(struct sftp_task *task, enum sftp_status status, enum fault otherwise);

/* True while the old version is to be kept, and is not in the trash yet. */
bool sftp_task_needs_trash(const struct sftp_task *task);
/* After a check: makes the folders that the target needs in the trash, and returns its place. */
char *sftp_task_prepare_trash(struct sftp_task *task);
/*
 * After a check: copies the target into the trash, checks again, and goes on with `then`, which
 * finds `saved_in_trash` set if that worked. False if it was tried before, or the target cannot be
 * copied.
 */
bool sftp_task_copy_to_trash(struct sftp_task *task, sftp_task_step *then);
