/* The process that stays logged in, and lends channels to commands. */
#pragma once

#include "ccsync/ssh/link.h"

struct keeper {
	struct link *link;
	const char *socket;
	int listener;
	const char *user, *hostname, *transport, *why;
	uint32_t idle_seconds;
};

/* Returns when the link is dead or idle, or the keeper is told to stop. Frees the link. */
void keeper_serve(struct keeper *keeper);
