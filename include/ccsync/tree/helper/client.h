/* What the parts of the helper's client share. */
#pragma once

#include "ccsync/tree/helper.h"
#include "ccsync/tree/helper/codec.h"

/* A listing whose stat was sent and is not yet answered. */
struct asked {
	const struct tree *tree;
	struct listing *listing;
	bool by_digest;
};

struct helper {
	struct stream *stream;
	struct wire *wire;
	struct lane_source lane_source;
	struct {
		struct asked *items; /* oldest first */
		size_t count, capacity;
	} asked;
};

struct helper_tree {
	struct tree tree;
	struct helper *helper;
};

struct helper *client_of(const struct tree *tree);
/* False if a request would have more items than the helper takes. Nothing is sent. */
bool client_admits(const struct tree *tree, size_t count, struct error *err);
/* Begins a request on the tree, and returns the buffer for the request's own fields. */
struct buf *client_begin(const struct tree *tree, enum message type);
/* Ends a request, as codec_finish does, and takes in the answers to the stats sent before it. */
bool client_finish(struct helper *helper, const struct error *failure, struct error *err);
/* Takes in the answers to all stats that were sent. */
bool client_catch_up(struct helper *helper, struct error *err);

bool client_stat_send(struct tree *tree, struct listing *listing, struct error *err);
bool client_stat_wait(struct tree *tree, struct listing *listing, struct error *err);
bool client_remember(struct tree *tree, const struct listing *before, const struct listing *after,
	struct error *err);
bool client_apply(struct tree *tree, const struct apply *apply, struct error *err);
