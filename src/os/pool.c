/* A pool that starts its threads on demand, and adds more when its tasks sleep more than they work.
 */
#include "ccsync/os/pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/alloc.h"
#include "ccsync/os/clock.h"

enum {
	QUEUE_COUNT = 251,
	THREADS_ON_FAST_DISK = 4,
	QUEUED_BYTES_MAX = 32 << 20,
	SLEEPS_TO_GROW_MIN = 3,
	SLEEPS_TO_GROW_MAX = 16,
	SAMPLE_EVERY = 16,
	STACK_BYTES = 1 << 20,
	SPAN_MAX = 32,
};
static const double SLOW_TASK_SECONDS = 300e-6;

struct pool_task {
	struct pool_task *next;
	void (*run)(void *);
	void *argument;
	size_t bytes;
};

struct queue {
	struct pool_task *first, *last;
	unsigned workers;
};

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t work, room;
	struct queue queues[QUEUE_COUNT];
	pthread_t threads[POOL_THREADS_MAX];
	size_t thread_count, thread_limit;
	size_t queued, unfinished, bytes, started, next_queue;
	unsigned sleeps_to_grow; /* more, once the disk has been seen to be fast */
	bool closing;
};

struct pool *pool_new(void)
{
	struct pool *pool = xcalloc(1, sizeof(*pool));
	const long cores = sysconf(_SC_NPROCESSORS_ONLN);

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work, NULL);
	pthread_cond_init(&pool->room, NULL);
	pool->thread_limit = (size_t)MIN_OF(MAX_OF(cores, 2), THREADS_ON_FAST_DISK);
	pool->sleeps_to_grow = SLEEPS_TO_GROW_MIN;
	return pool;
}

/* The queue with work that has the fewest workers. There must be a queued task. */
static struct queue *pick_queue(struct pool *pool)
{
	struct queue *best = NULL;

	for (size_t i = pool->next_queue; best == NULL || i < pool->next_queue + QUEUE_COUNT; i++) {
		struct queue *queue = &pool->queues[i % QUEUE_COUNT];

		if (queue->first != NULL && (best == NULL || queue->workers < best->workers))
			best = queue;
		if (best != NULL && best->workers == 0)
			break;
	}
	pool->next_queue = (size_t)(best - pool->queues);
	return best;
}

static bool run_and_see_if_it_slept(const struct pool_task *task)
{
	const double start = clock_elapsed(), busy = clock_thread_cpu();

	task->run(task->argument);

	const double took = clock_elapsed() - start;
	return took > SLOW_TASK_SECONDS && took > 3 * (clock_thread_cpu() - busy);
}

static void *work(void *argument);

static void add_threads(struct pool *pool)
{
	while (pool->thread_count < MIN_OF(pool->thread_limit, pool->unfinished)) {
		pthread_attr_t attributes;

		pthread_attr_init(&attributes);
		pthread_attr_setstacksize(&attributes, STACK_BYTES);
		const int failed =
			pthread_create(&pool->threads[pool->thread_count], &attributes, work, pool);
		pthread_attr_destroy(&attributes);
		/* A login node may limit threads; those that exist carry on. */
		if (failed && pool->thread_count == 0)
			xcheck(NULL);
		if (failed)
			return;
		pool->thread_count++;
	}
}

/*
 * Called, and returns, with the lock held. `sleeps` counts this thread's slow tasks in a row: a
 * busy machine holds up all threads once, but a slow disk holds up each again and again.
 */
static void run_one(struct pool *pool, unsigned *sleeps)
{
	struct queue *queue = pick_queue(pool);
	struct pool_task *task = queue->first;
	const bool sample = pool->thread_limit < POOL_THREADS_MAX &&
		(pool->started++ % SAMPLE_EVERY == 0 || *sleeps > 0);
	bool slept = false;

	queue->first = task->next;
	queue->workers++;
	pool->queued--;
	pthread_mutex_unlock(&pool->lock);
	if (sample)
		slept = run_and_see_if_it_slept(task);
	else
		task->run(task->argument);
	pthread_mutex_lock(&pool->lock);
	queue->workers--;
	pool->unfinished--;
	pool->bytes -= task->bytes;
	*sleeps = slept ? *sleeps + 1 : 0;
	if (sample && !slept && pool->sleeps_to_grow < SLEEPS_TO_GROW_MAX)
		pool->sleeps_to_grow++;
	if (*sleeps >= pool->sleeps_to_grow) {
		pool->thread_limit = POOL_THREADS_MAX;
		add_threads(pool);
	}
	if (pool->unfinished == 0 || (task->bytes > 0 && pool->bytes < QUEUED_BYTES_MAX * 7 / 8))
		pthread_cond_broadcast(&pool->room);
	free(task);
}

static void *work(void *argument)
{
	struct pool *pool = argument;
	unsigned sleeps = 0;

	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (pool->queued > 0)
			run_one(pool, &sleeps);
		else
			pthread_cond_wait(&pool->work, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

void pool_submit(struct pool *pool, void (*run)(void *), void *argument, size_t key, size_t bytes)
{
	struct pool_task *task = xmalloc(sizeof(*task));
	struct queue *queue = &pool->queues[key % QUEUE_COUNT];

	*task = (struct pool_task){.run = run, .argument = argument, .bytes = bytes};
	pthread_mutex_lock(&pool->lock);
	while (bytes > 0 && pool->bytes > QUEUED_BYTES_MAX)
		pthread_cond_wait(&pool->room, &pool->lock);
	if (queue->first == NULL)
		queue->first = task;
	else
		queue->last->next = task;
	queue->last = task;
	pool->queued++;
	pool->unfinished++;
	pool->bytes += bytes;
	add_threads(pool);
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->work);
}

void pool_wait(struct pool *pool)
{
	pthread_mutex_lock(&pool->lock);
	while (pool->unfinished > 0)
		pthread_cond_wait(&pool->room, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

struct span {
	void (*run)(void *, size_t);
	void *context;
	size_t from, to;
};

static void run_span(void *argument)
{
	const struct span *span = argument;

	for (size_t i = span->from; i < span->to; i++)
		span->run(span->context, i);
}

void pool_for(struct pool *pool, size_t count, void (*run)(void *, size_t), void *context)
{
	const size_t step = MIN_OF(count / 256 + 1, (size_t)SPAN_MAX);
	const size_t span_count = (count + step - 1) / step;
	struct span *spans = xcalloc(span_count, sizeof(*spans));

	for (size_t i = 0; i < span_count; i++) {
		spans[i] = (struct span){.run = run,
			.context = context,
			.from = i * step,
			.to = MIN_OF((i + 1) * step, count)};
		if (span_count == 1)
			run_span(&spans[i]);
		else
			pool_submit(pool, run_span, &spans[i], i, 0);
	}
	pool_wait(pool);
	free(spans);
}

void pool_free(struct pool *pool)
{
	if (pool == NULL)
		return;
	pool_wait(pool);
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->work);
	pthread_mutex_unlock(&pool->lock);
	for (size_t i = 0; i < pool->thread_count; i++)
		pthread_join(pool->threads[i], NULL);
	pthread_cond_destroy(&pool->work);
	pthread_cond_destroy(&pool->room);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}
