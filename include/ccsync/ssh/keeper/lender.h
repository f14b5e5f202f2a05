/* The keeper's channels: who has which, who waits for one, and those that are kept warm. */
#pragma once

#include "ccsync/ssh/link.h"

struct lender {
	struct link *link;
	struct loan *loans; /* oldest first */
	double closed_at;   /* when a channel was last closed */
	size_t unsettled;   /* channels closed lately, less those opened since */
};

/* Queues the body of a IPC_OPEN, and takes over its control socket. */
void lender_request(struct lender *lender, uint64_t owner, struct reader body, int control);
/* Returns the longest time to wait, in seconds. */
double lender_watch(const struct lender *lender, struct pollset *set);
/* Requests are held back unless the link is `trusted`. */
void lender_step(struct lender *lender, const struct pollset *set, bool trusted);

bool lender_has_requests(const struct lender *lender);
bool lender_is_in_use(const struct lender *lender);
void lender_free(struct lender *lender);
