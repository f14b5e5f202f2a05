/*
 * A byte stream to a peer over two descriptors, which may be one socket. It keeps reading while it
 * writes, so two pipelining ends cannot deadlock. A broken stream gives ERROR_DISCONNECTED; a peer
 * that stays silent is reported, and given up after STREAM_TIMEOUT_SECONDS.
 */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"

/* The first is a little more than the time between a busy helper's signs of life. */
enum { STREAM_CHECK_SECONDS = 6, STREAM_TIMEOUT_SECONDS = 120 };

enum stream_link { STREAM_LINK_UP, STREAM_LINK_SILENT, STREAM_LINK_GIVEN_UP };

struct stream {
	int in, out;             /* borrowed */
	const char *peer;        /* for messages; borrowed */
	bool patient;            /* wait for ever: the peer is a client that may be idle */
	bool broken;             /* a call failed, so the position in the protocol is unknown */
	uint64_t sent, received; /* bytes so far */
	/* If set, tells a silent network from a silent peer. It sets `err` unless the link is up.
	 */
	enum stream_link (*check_link)(void *context, struct error *err);
	void *link_context;
	struct buf input;
	size_t used; /* of `input` */
};

/* Makes the descriptors non-blocking. */
void stream_init(struct stream *s, int in, int out, const char *peer);
bool stream_write(struct stream *s, const void *bytes, size_t n, struct error *err);
/* Waits until `n` bytes have arrived, and lends them until the next call on the stream. */
bool stream_peek(struct stream *s, size_t n, const uint8_t **bytes, struct error *err);
/* Like stream_peek, and consumes them. */
bool stream_take(struct stream *s, size_t n, const uint8_t **bytes, struct error *err);
/* Reads what has arrived, without waiting, and returns the number of unconsumed bytes. */
size_t stream_available(struct stream *s);
/* True if nobody is left to read what is written. Does not wait. Thread-safe. */
bool stream_has_lost_reader(const struct stream *s);
void stream_free(struct stream *s);
