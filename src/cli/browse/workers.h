/* Threads that perform tasks, so that a long copy holds up neither a listing nor the screen. */
#pragma once

#include "cli/browse/task.h"
#include "cli/progress.h"

struct workers;

/* Borrows the endpoint's settings, but not its remote. Takes over the log until workers_stop. */
bool workers_start(struct workers **workers, const struct endpoint *endpoint, struct error *err);
/* Takes over the task. */
void workers_submit(struct workers *workers, struct browse_task *task);
/* Stops the copy that is running, and drops the copies and removals that wait. */
void workers_cancel(struct workers *workers);

/* Readable when there is something to collect. */
int workers_wake_fd(const struct workers *workers);
/* Hands over the finished tasks, and the lines that were logged. */
void workers_collect(struct workers *workers, struct task_queue *finished, struct strlist *notes);
/* The running copy's progress bar, narrower than `columns`, or NULL. The caller frees it. */
char *workers_progress(struct workers *workers, size_t columns);

/* Cancels all but the saving of edited files, waits, and hands over what has finished. */
void workers_stop(struct workers *workers, struct task_queue *finished);
