/* The last steps of a task that brings something to its target. Each of these ends the task. */
#pragma once

#include "tree/sftp/apply/task.h"

/* After a check: renames the temporary file, or a move's source, to the target. */
void sftp_install(struct sftp_task *task);
/* The same for a temporary file that has been closed, if all of it was written. */
void sftp_install_written(struct sftp_task *task);
/* Makes the check, and then does that. */
void sftp_install_check_written(struct sftp_task *task);
