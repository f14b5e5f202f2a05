/* The tasks that write a file: a CHANGE_COPY, and a CHANGE_FILE, whose content the caller gives. */
#pragma once

#include "tree/sftp/apply/task.h"

/* Starts a CHANGE_COPY, which takes two handles. */
void sftp_content_start_copy(struct sftp_run *run, struct change *change);

/*
 * Starts a CHANGE_FILE by opening its temporary file, which takes one handle. The caller holds the
 * task until sftp_content_install or sftp_content_abandon.
 */
struct sftp_task *sftp_content_start_file(struct sftp_run *run, struct change *change);
/* Waits until the file is open, or the task has failed. */
void sftp_content_wait_open(struct sftp_task *task);
bool sftp_content_has_failed(const struct sftp_task *task);
/* Appends to the file. It waits while too much is on its way. */
void sftp_content_write(struct sftp_task *task, struct reader bytes);
/* Appends the range of an OP_COPY from the target. False if that cannot be done. */
bool sftp_content_copy_range(struct sftp_task *task, const struct op *copy);
/* Closes the file, given its OP_END. False, with nothing done, if it has another length. */
bool sftp_content_end(struct sftp_task *task, const struct op *end);
/* After that, if it is not installed at once: a write that fails sets the run's `write_failed`. */
void sftp_content_defer(struct sftp_task *task);
/* Checks the target, and renames the file to it. */
void sftp_content_install(struct sftp_task *task);
/* Ends it with `fault`, unless it has failed by itself. With `keep`, a large file is left. */
void sftp_content_abandon(struct sftp_task *task, enum fault fault, bool keep);
