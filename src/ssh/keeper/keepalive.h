/* Whether the connection is still alive. A pure function of what the keeper tells it. */
#pragma once

#include "ssh/transport.h"

/* The keeper calls keepalive_step at least this often, in seconds. */
enum { KEEPALIVE_TICK = 5 };

struct keepalive_time {
	double elapsed; /* a clock that may stop while the machine sleeps */
	double wall;
};

struct keepalive {
	enum transport_ping_rule rule;
	struct keepalive_time last_step;
	double heard_at, pinged_at, doubted_at;
	bool pinged, slept, doubted;
};

struct keepalive_input {
	struct keepalive_time now;
	bool heard;  /* since the last step */
	bool in_use; /* a command has a channel */
	bool wanted; /* a command waits to start work */
};

enum keepalive_action { KEEPALIVE_NOTHING, KEEPALIVE_PING, KEEPALIVE_DEAD };

struct keepalive keepalive_new(enum transport_ping_rule rule, struct keepalive_time now);
enum keepalive_action keepalive_step(
	struct keepalive *keepalive, const struct keepalive_input *input);
/* False while new work should wait for a sign of life. */
bool keepalive_is_trusted(const struct keepalive *keepalive);
