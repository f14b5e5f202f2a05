/* The laptop's end of a relay (os/port_relay.h) that the helper runs on the cluster. */
#pragma once

#include "ccsync/os/port_relay.h"
#include "remote/host.h"

struct relay {
	struct ssh_channel *channel; /* NULL unless it runs */
	uint16_t port;
	char secret[PORT_RELAY_SECRET_LEN + 1];
	struct process_result output; /* what has not been looked at yet */
};

/*
 * Starts one that listens on `address`, as the login node knows it, through the `launcher` words,
 * of which there may be none. Fails with ERROR_FAILED and the reason if there can be none.
 */
bool relay_start(struct relay *relay, struct remote *remote, const char *address,
	const struct strlist *launcher, struct error *err);
/* Takes what has arrived on one of the channel's outputs. False if it has ended. */
bool relay_read(struct relay *relay, int fd);
/* The next port at which it has found nothing listening, or 0. */
uint16_t relay_next_closed(struct relay *relay);
/* It ends with its channel. */
void relay_stop(struct relay *relay);
