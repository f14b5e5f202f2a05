/* Signs of life, by which a client tells a long task from a hung disk. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/helper/server.h"

enum { TICK_SECONDS = 5 };
static const double WORKING_SECONDS_MIN = 100e-6;

struct ticker {
	struct wire *wire;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t stop;
	enum ticking ticking;
	bool running;
};

static double busy_elsewhere(void)
{
	return clock_process_busy() - clock_thread_busy();
}

static void *tick(void *argument)
{
	struct ticker *t = argument;

	pthread_mutex_lock(&t->lock);
	while (t->running) {
		const struct timespec until = {(time_t)clock_wall_seconds() + TICK_SECONDS, 0};
		const double before = busy_elsewhere();

		(void)pthread_cond_timedwait(&t->stop, &t->lock, &until);
		if (t->ticking == TICK_ALWAYS ||
			(t->ticking == TICK_IF_WORKING &&
				busy_elsewhere() - before > WORKING_SECONDS_MIN))
			wire_tick(t->wire);
	}
	pthread_mutex_unlock(&t->lock);
	return NULL;
}

struct ticker *ticker_start(struct wire *wire)
{
	struct ticker *t = xcalloc(1, sizeof(*t));

	t->wire = wire;
	t->running = true;
	pthread_mutex_init(&t->lock, NULL);
	pthread_cond_init(&t->stop, NULL);
	return xcheck(pthread_create(&t->thread, NULL, tick, t) == 0 ? t : NULL);
}

void ticker_set(struct ticker *t, enum ticking ticking)
{
	pthread_mutex_lock(&t->lock);
	t->ticking = ticking;
	pthread_mutex_unlock(&t->lock);
}

void ticker_stop(struct ticker *t)
{
	pthread_mutex_lock(&t->lock);
	t->running = false;
	t->ticking = TICK_NEVER;
	pthread_cond_signal(&t->stop);
	pthread_mutex_unlock(&t->lock);
	pthread_join(t->thread, NULL);
	pthread_cond_destroy(&t->stop);
	pthread_mutex_destroy(&t->lock);
	free(t);
}
