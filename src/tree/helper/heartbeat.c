/* Signs of life, by which a client tells a long task from a hung disk. */
#include "tree/helper/heartbeat.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "ccsync/os/clock.h"

enum { HEARTBEAT_SECONDS = 5 };
static const double WORKING_SECONDS_MIN = 100e-6;

struct heartbeat {
	struct wire *wire;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t stop;
	enum heartbeat_rule rule;
	bool running;
};

static double busy_elsewhere(void)
{
	return clock_process_cpu() - clock_thread_cpu();
}

static void *send_heartbeats(void *argument)
{
	struct heartbeat *t = argument;

	pthread_mutex_lock(&t->lock);
	while (t->running) {
		const struct timespec until = {(time_t)clock_wall_seconds() + HEARTBEAT_SECONDS, 0};
		const double before = busy_elsewhere();

		(void)pthread_cond_timedwait(&t->stop, &t->lock, &until);
		if (t->rule == HEARTBEAT_ALWAYS ||
			(t->rule == HEARTBEAT_IF_WORKING &&
				busy_elsewhere() - before > WORKING_SECONDS_MIN))
			wire_send_heartbeat(t->wire);
	}
	pthread_mutex_unlock(&t->lock);
	return NULL;
}

struct heartbeat *heartbeat_start(struct wire *wire)
{
	struct heartbeat *t = xcalloc(1, sizeof(*t));

	t->wire = wire;
	t->running = true;
	pthread_mutex_init(&t->lock, NULL);
	pthread_cond_init(&t->stop, NULL);
	return xcheck(pthread_create(&t->thread, NULL, send_heartbeats, t) == 0 ? t : NULL);
}

void heartbeat_set(struct heartbeat *t, enum heartbeat_rule rule)
{
	pthread_mutex_lock(&t->lock);
	t->rule = rule;
	pthread_mutex_unlock(&t->lock);
}

void heartbeat_stop(struct heartbeat *t)
{
	pthread_mutex_lock(&t->lock);
	t->running = false;
	t->rule = HEARTBEAT_NEVER;
	pthread_cond_signal(&t->stop);
	pthread_mutex_unlock(&t->lock);
	pthread_join(t->thread, NULL);
	pthread_cond_destroy(&t->stop);
	pthread_mutex_destroy(&t->lock);
	free(t);
}
