/*
 * sshd and ssh let a channel have only 2 MiB in flight, which caps a transfer over a long, fast
 * connection. An extra channel has another helper, which passes its share of the blocks to or from
 * the working helper through a socket on the login node. The client adds them one at a time, while
 * that cap is what limits the speed.
 */
#pragma once

#include "ccsync/tree/helper.h"
#include "tree/helper/wire.h"

/* The client's extra channels, during one transfer. */
struct extra_channels {
	struct helper_channel_source source;
	struct wire *wire;     /* of the working helper */
	struct stream *stream; /* under `wire` */
	bool download;
	struct stream *streams[WIRE_EXTRA_MAX];
	void *opened[WIRE_EXTRA_MAX];
	size_t count;
	bool exhausted;
	double since;   /* the last review */
	uint64_t moved; /* by then */
};

/* Call it often, between messages. `left` is the number of bytes still to come. */
bool extra_channels_add_if_useful(struct extra_channels *extras, uint64_t left, struct error *err);
/* After the request's last block. */
void extra_channels_close(struct extra_channels *extras);

/* Serves WIRE_FORWARD. */
bool extra_channels_forward(struct wire *wire, struct reader *request, struct error *err);

/* The working helper's ends. */
struct extra_channels_joined {
	struct wire *wire;
	bool download;
	struct stream streams[WIRE_EXTRA_MAX];
	size_t count;
};

/* Serves WIRE_JOIN, for wire_on_join. */
bool extra_channels_join(void *joined, struct reader *request);
/* Serves a WIRE_JOIN that came after the end of its download. */
bool extra_channels_join_late(struct wire *wire, struct reader *request, struct error *err);
void extra_channels_leave(struct extra_channels_joined *joined);
