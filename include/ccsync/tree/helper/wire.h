/*
 * The helper's framing: messages gathered into blocks, which are compressed as one zstd stream for
 * each request or reply. The level follows the speed of the link.
 */
#pragma once

#include "ccsync/os/stream.h"

enum { WIRE_BLOCK_MAX = 64 << 20, WIRE_LANES_MAX = 3 };

enum message {
	/* Requests. Each is followed by items and MESSAGE_DONE. */
	MESSAGE_STAT,
	MESSAGE_REMEMBER, /* has no reply */
	MESSAGE_SCAN,
	MESSAGE_DESCRIBE,
	MESSAGE_PRODUCE,
	MESSAGE_APPLY,
	MESSAGE_LOCATE,
	MESSAGE_RUN,
	MESSAGE_FORWARD, /* be a lane: see lanes.h */
	/* Both ways. */
	MESSAGE_JOIN, /* among operations: blocks will also come through this lane */
	MESSAGE_ITEM,
	MESSAGE_OP,
	MESSAGE_DONE,
	MESSAGE_ERROR, /* in place of MESSAGE_DONE */
	/* Replies. */
	MESSAGE_MISS, /* in place of the whole reply: the helper does not have that listing */
	MESSAGE_STOP, /* opens the reply to MESSAGE_APPLY; if it comes early, send no more content
		       */
	MESSAGE_COUNT,
};

struct wire;

/* Borrows the stream. */
struct wire *wire_new(struct stream *stream);
void wire_free(struct wire *wire);

/* Starts a message, and returns the buffer to add its content to. */
struct buf *wire_begin(struct wire *wire, enum message type);
/* Ends it. It goes out once its block is full. */
bool wire_end(struct wire *wire, struct error *err);
/* Sends what has gathered. */
bool wire_flush(struct wire *wire, struct error *err);
/* Ends the message that was begun and with it the request or reply, and sends it. */
bool wire_finish(struct wire *wire, struct error *err);

/* Waits for a message, whose content is lent until the next one is received. */
bool wire_receive(struct wire *wire, enum message *type, struct reader *content, struct error *err);
/* True if a message has begun to arrive. Does not wait. */
bool wire_has_input(struct wire *wire);
/* Says that the peer broke the protocol, and gives the stream up. Returns false. */
bool wire_refuse(struct wire *wire, struct error *err);

/* Times the wait for the next block. No reply may be on its way already. */
void wire_time_reply(struct wire *wire);
/* The shortest such wait so far, in seconds; 0 before the first. */
double wire_round_trip(const struct wire *wire);

/*
 * Adds a borrowed stream over which blocks take turns with the wire's own, in the same order at
 * both ends. They are all sent one way. False if there are too many.
 */
bool wire_add_lane(struct wire *wire, struct stream *lane, bool sender);
/* Forgets the lanes; the sender tells each that it has ended. */
void wire_drop_lanes(struct wire *wire);
/* Passes blocks on to `out` until the sender drops this wire's stream as a lane. */
bool wire_forward(struct wire *wire, struct stream *out, struct error *err);

/* Tells the peer that work is going on. The one call that another thread may make. */
void wire_tick(struct wire *wire);
