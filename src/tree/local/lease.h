/* The lease of the local tree. Each call does nothing if the apply has none. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "tree/local/at_path.h"

struct local_lease {
	const struct at_path_root *root;
	const struct tree_apply *apply;
	pthread_mutex_t lock;
	/* In seconds since the epoch. */
	atomic_int_least64_t checked_at;
	int64_t renewed_at;
	atomic_bool lost;
};

/* FAULT_EXISTS means that another checkout holds it. */
enum fault local_lease_take(struct local_lease *lease);
/*
 * False once it is lost. It looks at most once a second, and renews the lease if that is due. This
 * call alone is thread-safe.
 */
bool local_lease_keep(struct local_lease *lease);
/* False if it was lost. */
bool local_lease_release(const struct local_lease *lease);
