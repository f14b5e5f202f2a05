/* The lease of the local tree. Each call does nothing if the apply has none. */
#pragma once

#include <stdatomic.h>

#include "tree/local/at_path.h"

struct local_lease {
	const struct at_path_root *root;
	const struct tree_apply *apply;
	atomic_int_least64_t renewed_at; /* in seconds since the epoch */
};

/* FAULT_EXISTS means that another checkout holds it. */
enum fault local_lease_take(struct local_lease *lease);
/* Renews it if that is due. This call alone is thread-safe. */
void local_lease_renew(struct local_lease *lease);
void local_lease_release(const struct local_lease *lease);
