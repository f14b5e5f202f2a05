/*
 * The helper's framing: messages gathered into blocks, which are compressed as one zstd stream for
 * each request or reply. The level follows the speed of the connection.
 */
#pragma once

#include "ccsync/os/stream.h"

enum { WIRE_BLOCK_MAX = 64 << 20, WIRE_EXTRA_MAX = 3 };

enum wire_message {
	/* Requests. Each is followed by items and WIRE_DONE. */
	WIRE_STAT,
	WIRE_REMEMBER, /* has no reply */
	WIRE_SCAN,
	WIRE_DESCRIBE,
	WIRE_PRODUCE,
	WIRE_APPLY,
	WIRE_LOCATE,
	WIRE_RUN,
	WIRE_FORWARD, /* be an extra channel: see extra_channels.h */
	WIRE_JOIN,    /* during a transfer: its blocks may also go through this extra channel */
	/* Both ways. */
	WIRE_ITEM,
	WIRE_OP,
	WIRE_DONE,
	WIRE_ERROR, /* in place of WIRE_DONE */
	/* Replies. */
	WIRE_MISS, /* in place of the whole reply: the helper does not have that listing */
	WIRE_STOP, /* opens the reply to WIRE_APPLY; if it comes early, send no more content
		    */
	WIRE_MESSAGE_COUNT,
};

struct wire;

/* Borrows the stream. */
struct wire *wire_new(struct stream *stream);
void wire_free(struct wire *wire);

/* Starts a message, and returns the buffer to add its content to. */
struct buf *wire_begin(struct wire *wire, enum wire_message type);
/* Ends it. It goes out once its block is full. */
bool wire_end(struct wire *wire, struct error *err);
/* Sends what has gathered. */
bool wire_flush(struct wire *wire, struct error *err);
/* Ends the message that was begun and with it the request or reply, and sends it. */
bool wire_finish(struct wire *wire, struct error *err);

/* Waits for a message, whose content is valid until the next one is received. */
bool wire_receive(
	struct wire *wire, enum wire_message *type, struct reader *content, struct error *err);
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
bool wire_add_extra(struct wire *wire, struct stream *extra, bool sender);
/* From now on wire_receive gives each WIRE_JOIN to `join`, which returns false to refuse it. */
void wire_on_join(struct wire *wire, bool (*join)(void *, struct reader *), void *context);
/* After the last block. Forgets the extra channels and `join`; the sender marks each one's end. */
void wire_drop_extras(struct wire *wire);
/* Passes blocks from the wire's stream to `other`, or `outward` from `other`, up to that mark. */
bool wire_forward(struct wire *wire, struct stream *other, bool outward, struct error *err);

/* Tells the peer that work is going on. The one call that another thread may make. */
void wire_send_heartbeat(struct wire *wire);
