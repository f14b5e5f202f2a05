/*
 * sshd lets a channel have only 2 MiB in flight, which caps an upload over a long, fast link. A
 * lane is another channel with another helper, which passes its share of the blocks to the working
 * helper through a socket on the login node. Lanes are added one at a time, while the cap is what
 * holds.
 */
#pragma once

#include "ccsync/tree/helper/wire.h"

/* The client's lanes, during one upload. */
struct lanes {
	struct helper *helper;
	struct helper *lanes[WIRE_LANES_MAX];
	void *opened[WIRE_LANES_MAX];
	size_t count;
	bool exhausted;
	double since;  /* the last review */
	uint64_t sent; /* by then */
};

/* Call it often, between messages. `left` is the number of bytes still to send. */
bool lanes_review(struct lanes *lanes, uint64_t left, struct error *err);
/* After the request's last block. */
void lanes_close(struct lanes *lanes);

/* Serves MESSAGE_FORWARD. */
bool lanes_forward(struct wire *wire, struct reader *request, struct error *err);

/* The working helper's ends. */
struct joined {
	struct stream streams[WIRE_LANES_MAX];
	size_t count;
};

/* Serves MESSAGE_JOIN. */
bool lanes_join(struct wire *wire, struct joined *joined, struct reader *request);
void lanes_leave(struct wire *wire, struct joined *joined);
