/* What the parts of the helper's server share. */
#pragma once

#include "ccsync/tree/helper/codec.h"

/* Each gets the request's own fields, reads its items and replies. False ends the helper. */
typedef bool request_server(struct wire *, struct tree *, struct reader *, struct error *);

request_server serve_stat, serve_remember, serve_scan, serve_locate;
request_server serve_describe, serve_produce, serve_apply;

/* While a request is in hand, tells the client every few seconds that it is getting on. */
struct ticker;

enum ticking {
	TICK_NEVER,
	TICK_IF_WORKING, /* a helper that uses no processor time is stuck on its disk */
	TICK_ALWAYS,
};

struct ticker *ticker_start(struct wire *wire);
void ticker_set(struct ticker *ticker, enum ticking ticking);
void ticker_stop(struct ticker *ticker);
