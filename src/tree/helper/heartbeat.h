/* While a request is being served, tells the client every few seconds that work is going on. */
#pragma once

#include "tree/helper/wire.h"

struct heartbeat;

enum heartbeat_rule {
	HEARTBEAT_NEVER,
	HEARTBEAT_IF_WORKING, /* a helper that uses no processor time is stuck on its disk */
	HEARTBEAT_ALWAYS,
};

struct heartbeat *heartbeat_start(struct wire *wire);
void heartbeat_set(struct heartbeat *heartbeat, enum heartbeat_rule rule);
void heartbeat_stop(struct heartbeat *heartbeat);
