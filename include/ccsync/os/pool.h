/* Worker threads: a few where the disk is fast, more where tasks mostly wait for it. */
#pragma once

#include <stddef.h>

enum { POOL_THREADS_MAX = 32 };

struct pool;

struct pool *pool_new(void);

/*
 * Queues a task; tasks may queue others. Workers spread over tasks with different keys (a hash of
 * the folder, say), since a file system serialises changes to one folder. The call waits while
 * queued tasks hold too many `bytes`; a task that is queued by a task must give 0.
 */
void pool_submit(struct pool *pool, void (*run)(void *), void *argument, size_t key, size_t bytes);

/* Returns once no task is queued or running. */
void pool_wait(struct pool *pool);

/* Calls run(context, i) for each i below `count`, in parallel, and waits for the pool. */
void pool_for(struct pool *pool, size_t count, void (*run)(void *, size_t), void *context);

/* Waits, and ends the threads. */
void pool_free(struct pool *pool);
