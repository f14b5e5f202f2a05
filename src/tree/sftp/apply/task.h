/*
 * One change on its way, as a chain of steps: each queues some requests and names the step that
 * gets their answers. Thousands of tasks share each round trip. A task sets its change's results.
 */
#pragma once

#include "tree/sftp/apply/run.h"

struct sftp_task;

/* Starts any change but a CHANGE_FILE. The task needs at most two handles, and frees itself. */
void sftp_task_start(struct sftp_run *run, struct change *change);

/*
 * Starts a CHANGE_FILE by opening its temporary file, which takes one handle. The caller holds the
 * task until sftp_task_install or sftp_task_abandon.
 */
struct sftp_task *sftp_task_start_file(struct sftp_run *run, struct change *change);
/* Waits until the file is open, or the task has failed. */
void sftp_task_wait_open(struct sftp_task *task);
bool sftp_task_has_failed(const struct sftp_task *task);
/* Appends to the file. It waits while too much is on its way. */
void sftp_task_write(struct sftp_task *task, struct reader bytes);
/* Appends the range of an OP_COPY from the target. False if that cannot be done. */
bool sftp_task_copy(struct sftp_task *task, const struct op *copy);
/* Closes the file, given its OP_END. False, with nothing done, if it has another length. */
bool sftp_task_end_content(struct sftp_task *task, const struct op *end);
/* After that, if it is not installed at once: a write that fails sets the run's `write_failed`. */
void sftp_task_defer(struct sftp_task *task);
/* Checks the target, and renames the file to it. */
void sftp_task_install(struct sftp_task *task);
/* Ends it with `fault`, unless it has failed by itself. With `keep`, a large file is left. */
void sftp_task_abandon(struct sftp_task *task, enum fault fault, bool keep);
