/* One thread for each kind of wait, each with a remote of its own on the kept connection. */
#include "ccsync/cli/browse/workers.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/cli/terminal.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

enum lane_kind { LANE_LOCAL, LANE_REMOTE, LANE_BULK, LANE_MARKS, LANE_COUNT };

struct lane {
	struct workers *workers;
	struct endpoint endpoint;
	struct task_queue queue;
	pthread_t thread;
};

struct workers {
	pthread_mutex_t lock; /* guards the queues, and all below */
	pthread_cond_t changed;
	struct lane lanes[LANE_COUNT];
	size_t started;
	int bell[2];
	struct task_queue finished;
	struct strlist notes;
	bool cancelled, stopping;
	/* The running copy. */
	struct progress_state progress;
	char *progress_path;
	uint64_t first_done;
	double first_seen;
};

static void ring(const struct workers *workers)
{
	(void)fd_write(workers->bell[1], "", 1);
}

static void take_note(void *context, const struct log_event *event)
{
	struct workers *workers = context;

	pthread_mutex_lock(&workers->lock);
	strlist_take(&workers->notes, xasprintf("%s%s", event->label, event->line));
	pthread_mutex_unlock(&workers->lock);
	ring(workers);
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
	workers->progress = (struct progress_state){done, total,
		seconds > 0.5 ? (double)(done - workers->first_done) / seconds : 0,
		workers->progress_path};
	pthread_mutex_unlock(&workers->lock);
	return go_on;
}

static void perform(struct lane *lane, struct browse_task *task)
{
	struct endpoint *endpoint = &lane->endpoint;

	if (task_needs_remote(task) && endpoint->remote == NULL &&
		!remote_open(&endpoint->remote, &endpoint->destination.ssh, &task->err))
		return;
	task_perform(task, endpoint, (struct meter){take_progress, lane->workers});
	if (endpoint->remote != NULL)
		remote_rest(endpoint->remote);
}

static void *serve(void *context)
{
	struct lane *lane = context;
	struct workers *workers = lane->workers;
	const bool bulk = lane == &workers->lanes[LANE_BULK];

	pthread_mutex_lock(&workers->lock);
	while (lane->queue.first != NULL || !workers->stopping) {
		struct browse_task *task = task_queue_take(&lane->queue);

		if (task == NULL) {
			pthread_cond_wait(&workers->changed, &workers->lock);
			continue;
		}
		if (!workers->stopping || task->kind == TASK_RETURN) {
			workers->cancelled &= !bulk;
			pthread_mutex_unlock(&workers->lock);
			perform(lane, task);
			pthread_mutex_lock(&workers->lock);
		}
		if (bulk) {
			free(workers->progress_path);
			workers->progress_path = NULL;
		}
		task_queue_add(&workers->finished, task);
		ring(workers);
	}
	pthread_mutex_unlock(&workers->lock);
	remote_close(lane->endpoint.remote);
	return NULL;
}

/* The threads leave a resize to the one that draws, whose wait it must interrupt. */
static bool start_lanes(struct workers *workers, const struct endpoint *endpoint)
{
	sigset_t resize, before;

	sigemptyset(&resize);
	sigaddset(&resize, SIGWINCH);
	pthread_sigmask(SIG_BLOCK, &resize, &before);
	for (; workers->started < LANE_COUNT; workers->started++) {
		struct lane *lane = &workers->lanes[workers->started];

		*lane = (struct lane){workers, *endpoint};
		lane->endpoint.remote = NULL;
		/* A prompt would be drawn over, and its answer taken for keys. */
		lane->endpoint.destination.ssh.login = REMOTE_LOGIN_SILENT;
		lane->endpoint.destination.ssh.own_thread = true;
		if (pthread_create(&lane->thread, NULL, serve, lane) != 0)
			break;
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return workers->started == LANE_COUNT;
}

bool workers_start(struct workers **started, const struct endpoint *endpoint, struct error *err)
{
	struct workers *workers = xcalloc(1, sizeof(*workers));

	pthread_mutex_init(&workers->lock, NULL);
	pthread_cond_init(&workers->changed, NULL);
	workers->bell[0] = workers->bell[1] = -1;
	if (!platform_pipe(workers->bell) || !start_lanes(workers, endpoint)) {
		workers_stop(workers, &(struct task_queue){0});
		return error_set(err, ERROR_FAILED, "close some programs, and try again",
			"cannot start the browser: this machine is short of threads or open files");
	}
	fd_set_nonblocking(workers->bell[0]);
	fd_set_nonblocking(workers->bell[1]);
	(void)log_listen((struct log_listener){take_note, workers});
	*started = workers;
	return true;
}

static enum lane_kind lane_for(const struct browse_task *task)
{
	if (task->kind == TASK_COPY || task->kind == TASK_REMOVE)
		return LANE_BULK;
	if (task->kind == TASK_MARK)
		return LANE_MARKS;
	return task->side == SIDE_LOCAL ? LANE_LOCAL : LANE_REMOTE;
}

void workers_submit(struct workers *workers, struct browse_task *task)
{
	pthread_mutex_lock(&workers->lock);
	task_queue_add(&workers->lanes[lane_for(task)].queue, task);
	pthread_cond_broadcast(&workers->changed);
	pthread_mutex_unlock(&workers->lock);
}

void workers_cancel(struct workers *workers)
{
	struct task_queue *waiting = &workers->lanes[LANE_BULK].queue;

	pthread_mutex_lock(&workers->lock);
	workers->cancelled = true;
	while (waiting->first != NULL) {
		struct browse_task *task = task_queue_take(waiting);

		(void)error_set(&task->err, ERROR_FAILED, NULL, "cancelled before it began");
		task_queue_add(&workers->finished, task);
	}
	pthread_mutex_unlock(&workers->lock);
	ring(workers);
}

int workers_bell(const struct workers *workers)
{
	return workers->bell[0];
}

void workers_collect(struct workers *workers, struct task_queue *finished, struct strlist *notes)
{
	char rings[256];

	while (read(workers->bell[0], rings, sizeof(rings)) > 0)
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
	(void)log_listen((struct log_listener){.receive = terminal_print_event});
	pthread_mutex_lock(&workers->lock);
	workers->stopping = workers->cancelled = true;
	pthread_cond_broadcast(&workers->changed);
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < workers->started; i++)
		pthread_join(workers->lanes[i].thread, NULL);
	*finished = workers->finished;
	strlist_free(&workers->notes);
	fd_close(&workers->bell[0]);
	fd_close(&workers->bell[1]);
	pthread_cond_destroy(&workers->changed);
	pthread_mutex_destroy(&workers->lock);
	free(workers);
}
