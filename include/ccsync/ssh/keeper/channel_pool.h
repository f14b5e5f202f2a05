/* The keeper's channels: who has which, who waits for one, and those that are kept warm. */
#pragma once

#include "ccsync/ssh/link.h"

struct channel_pool {
	struct link *link;
	struct loan *loans; /* oldest first */
	double closed_at;   /* when a channel was last closed */
	size_t unsettled;   /* channels closed lately, less those opened since */
};

/* Queues the body of a IPC_OPEN, and takes over its control socket. */
void channel_pool_request(
	struct channel_pool *lender, uint64_t owner, struct reader body, int control);
/* Returns the longest time to wait, in seconds. */
double channel_pool_watch(const struct channel_pool *lender, struct pollset *set);
/* Requests are held back unless the link is `trusted`. */
void channel_pool_step(struct channel_pool *lender, const struct pollset *set, bool trusted);

bool channel_pool_has_requests(const struct channel_pool *lender);
bool channel_pool_is_in_use(const struct channel_pool *lender);
void channel_pool_free(struct channel_pool *lender);
