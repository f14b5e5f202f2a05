/* One thread for each kind of task, each with a remote of its own on the kept connection. */
#include "cli/browse/workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/fd.h"
#include "ccsync/os/platform.h"

enum worker_kind { WORKER_LOCAL, WORKER_REMOTE, WORKER_BULK, WORKER_COMPARE, WORKER_COUNT };

struct worker {
	struct workers *workers;
	struct endpoint endpoint;
	struct task_queue queue;
	pthread_t thread;
};

struct workers {
	pthread_mutex_t lock; /* guards the queues, and all below */
	pthread_cond_t changed;
	struct worker all[WORKER_COUNT];
	size_t started;
	int wake_pipe[2]; /* a pipe; a byte in it wakes the thread that draws */
	struct log_listener old_listener;
	struct task_queue finished;
	struct strlist notes;
	bool cancelled, stopping;
	/* The running copy. */
	struct progress_state progress;
	char *progress_path;
	uint64_t first_done;
	double first_seen;
};

static void wake(const struct workers *workers)
{
	(void)fd_write(workers->wake_pipe[1], "", 1);
}

static void take_note(void *context, const struct log_event *event)
{
	struct workers *workers = context;

	pthread_mutex_lock(&workers->lock);
	strlist_take(&workers->notes, xasprintf("%s%s", event->label, event->line));
	pthread_mutex_unlock(&workers->lock);
	wake(workers);
}

static bool take_progress(void *context, uint64_t done, uint64_t total, const char *path)
{
	struct workers *workers = context;
	const double now = clock_elapsed();

	pthread_mutex_lock(&workers->lock);
	if (workers->progress_path == NULL || done < workers->progress.done) {
		workers->first_done = done;
		workers->first_seen = now;
	}
	free(workers->progress_path);
	workers->progress_path = xstrdup(path != NULL ? path : "");

	const double seconds = now - workers->first_seen;
	const bool go_on = !workers->cancelled;
	workers->progress = (struct progress_state){.done = done,
		.total = total,
		.rate = seconds > 0.5 ? (double)(done - workers->first_done) / seconds : 0,
		.path = workers->progress_path};
	pthread_mutex_unlock(&workers->lock);
	return go_on;
}

static void perform(struct worker *worker, struct browse_task *task)
{
	struct endpoint *endpoint = &worker->endpoint;

	if (task_needs_remote(task) && endpoint->remote == NULL &&
		!remote_open(&endpoint->remote, &endpoint->destination.ssh, &task->err))
		return;
	task_perform(task, endpoint, (struct meter){take_progress, worker->workers});
	if (endpoint->remote != NULL)
		remote_release_channels(endpoint->remote);
}

static void *serve(void *context)
{
	struct worker *worker = context;
	struct workers *workers = worker->workers;
	const bool bulk = worker == &workers->all[WORKER_BULK];

	pthread_mutex_lock(&workers->lock);
	while (worker->queue.first != NULL || !workers->stopping) {
		struct browse_task *task = task_queue_take(&worker->queue);

		if (task == NULL) {
			pthread_cond_wait(&workers->changed, &workers->lock);
			continue;
		}
		if (!workers->stopping || task->kind == TASK_SAVE) {
			workers->cancelled &= !bulk;
			pthread_mutex_unlock(&workers->lock);
			perform(worker, task);
			pthread_mutex_lock(&workers->lock);
		}
		if (bulk) {
			free(workers->progress_path);
			workers->progress_path = NULL;
		}
		task_queue_add(&workers->finished, task);
		wake(workers);
	}
	pthread_mutex_unlock(&workers->lock);
	remote_close(worker->endpoint.remote);
	return NULL;
}

/* The threads leave a resize to the one that draws, whose wait it must interrupt. */
static bool start_threads(struct workers *workers, const struct endpoint *endpoint)
{
	sigset_t resize, before;

	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	pthread_sigmask(SIG_BLOCK, &resize, &before);
	for (; workers->started < WORKER_COUNT; workers->started++) {
		struct worker *worker = &workers->all[workers->started];

		*worker = (struct worker){.workers = workers, .endpoint = *endpoint};
		worker->endpoint.remote = NULL;
		/* A prompt would be drawn over, and its answer taken for keys. */
		worker->endpoint.destination.ssh.login = REMOTE_LOGIN_SILENT;
		worker->endpoint.destination.ssh.own_thread = true;
		if (pthread_create(&worker->thread, NULL, serve, worker) != 0)
			break;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return workers->started == WORKER_COUNT;
}

bool workers_start(struct workers **started, const struct endpoint *endpoint, struct error *err)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));

	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->changed, NULL);
	workers->wake_pipe[0] = workers->wake_pipe[1] = -1;
	workers->old_listener = log_listen((struct log_listener){take_note, workers});
	if (!platform_pipe(workers->wake_pipe) || !start_threads(workers, endpoint)) {
		workers_stop(workers, &(struct task_queue){0});
		return error_set(err, ERROR_FAILED, "close some programs, and try again",
			"cannot start the browser: this laptop is short of threads or open files");
	}
	fd_set_nonblocking(workers->wake_pipe[0]);
	fd_set_nonblocking(workers->wake_pipe[1]);
	*started = workers;
	return true;
}

static enum worker_kind worker_for(const struct browse_task *task)
{
	if (task->kind == TASK_COPY || task->kind == TASK_REMOVE)
		return WORKER_BULK;
	if (task->kind == TASK_COMPARE)
		return WORKER_COMPARE;
	return task->side == SIDE_LOCAL ? WORKER_LOCAL : WORKER_REMOTE;
}

void workers_submit(struct workers *workers, struct browse_task *task)
{
	pthread_mutex_lock(&workers->lock);
	task_queue_add(&workers->all[worker_for(task)].queue, task);
	pthread_cond_broadcast(&workers->changed);
	pthread_mutex_unlock(&workers->lock);
}

void workers_cancel(struct workers *workers)
{
	struct task_queue *waiting = &workers->all[WORKER_BULK].queue;

	pthread_mutex_lock(&workers->lock);
	workers->cancelled = true;
	while (waiting->first != NULL) {
		struct browse_task *task = task_queue_take(waiting);

		(void)error_set(&task->err, ERROR_FAILED, NULL, "cancelled before it began");
		task_queue_add(&workers->finished, task);
	}
	pthread_mutex_unlock(&workers->lock);
	wake(workers);
}

int workers_wake_fd(const struct workers *workers)
{
	return workers->wake_pipe[0];
}

void workers_collect(struct workers *workers, struct task_queue *finished, struct strlist *notes)
{
	char bytes[256];

	while (read(workers->wake_pipe[0], bytes, sizeof(bytes)) > 0)
		continue;
	pthread_mutex_lock(&workers->lock);
	*finished = workers->finished;
	*notes = workers->notes;
	workers->finished = (struct task_queue){0};
	workers->notes = (struct strlist){0};
	pthread_mutex_unlock(&workers->lock);
}

char *workers_progress(struct workers *workers, size_t columns)
{
	pthread_mutex_lock(&workers->lock);

	char *line =
		workers->progress_path != NULL ? progress_line(&workers->progress, columns) : NULL;
	pthread_mutex_unlock(&workers->lock);
	return line;
}

void workers_stop(struct workers *workers, struct task_queue *finished)
{
	(void)log_listen(workers->old_listener);
	pthread_mutex_lock(&workers->lock);
	workers->stopping = workers->cancelled = true;
	pthread_cond_broadcast(&workers->changed);
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < workers->started; i++)
		pthread_join(workers->all[i].thread, NULL);
	*finished = workers->finished;
	strlist_free(&workers->notes);
	fd_close(&workers->wake_pipe[0]);
	fd_close(&workers->wake_pipe[1]);
	pthread_cond_destroy(&workers->changed);
	pthread_mutex_destroy(&workers->lock);
	free(workers);
}
