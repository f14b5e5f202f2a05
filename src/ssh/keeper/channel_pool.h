/* The keeper's channels: who has which, who waits for one, and those that are kept warm. */
#pragma once

#include "ssh/transport.h"

struct channel_pool {
	struct transport *transport;
	size_t channels_max;             /* that there are descriptors for */
	struct channel_pool_slot *slots; /* oldest first */
	double closed_at;                /* when a channel was last closed */
	size_t closing;                  /* channels closed lately, less those opened since */
};

/* Queues the body of a PROTOCOL_OPEN, and takes over its control socket. */
void channel_pool_request(
	struct channel_pool *pool, uint64_t owner, struct reader body, int control);
/* Returns the longest time to wait, in seconds. */
double channel_pool_watch(const struct channel_pool *pool, struct pollset *set);
/* Requests are held back unless the connection is `trusted`. */
void channel_pool_step(struct channel_pool *pool, const struct pollset *set, bool trusted);

bool channel_pool_has_requests(const struct channel_pool *pool);
bool channel_pool_is_in_use(const struct channel_pool *pool);
void channel_pool_free(struct channel_pool *pool);
