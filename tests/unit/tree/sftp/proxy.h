/*
 * A process between the SFTP client and a real sftp-server. It passes on one request at a time, so
 * that a test can falsify a reply, or change the disk, at an exact point. It holds replies back
 * until the client can do nothing but wait, and so counts round trips without a clock.
 */
#pragma once

#include "tree/rig.h"
#include "tree/sftp/packet.h"

struct proxy_exchange {
	enum sftp_verb verb;
	unsigned number;  /* how many requests with this verb came before */
	const char *path; /* its first field, which for some verbs is a handle */
	uint32_t id;
	struct buf reply; /* with its length */
};

struct proxy_options {
	const char *denied; /* as for rig_spawn_server */
	/* Runs before the server sees a request. If it writes a reply, the server never does. */
	void (*before)(struct proxy_exchange *exchange);
	void (*after)(struct proxy_exchange *exchange);
	size_t cut_after; /* hang up when this many requests have been served; 0: never */
	bool reverse;     /* send each flight's replies in reverse order */
};

/* Shared with the proxy. A test may reset any of it between calls on the tree. */
extern struct proxy_counts {
	size_t round_trips, requests, bytes;
	size_t handles, handles_max;
	unsigned verbs[SFTP_VERB_COUNT];
	bool alarm; /* for a test's own use */
} * counts;

/* Sets up the rig's tree. */
void proxy_start(struct proxy_options proxy);

/* Each replaces the reply. */
void reply_with(struct proxy_exchange *exchange, uint8_t type, const void *body, size_t size);
void reply_status(struct proxy_exchange *exchange, enum sftp_status status);
/* A listing that has each word of `names`: a folder, or with a leading @, a link. */
void reply_names(struct proxy_exchange *exchange, const char *names);
