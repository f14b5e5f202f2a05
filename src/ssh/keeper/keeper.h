/* The process that stays logged in, and opens channels for commands. */
#pragma once

#include "ssh/transport.h"

struct keeper {
	struct transport *transport;
	const char *socket;
	int listener;
	const char *user, *hostname, *transport_name, *why;
	uint32_t idle_seconds;
	size_t descriptors; /* how many the process may have open */
};

/* Returns when the connection is dead or idle, or on a request to stop. Frees the transport. */
void keeper_serve(struct keeper *keeper);
