/* Whether the link still leads anywhere. A pure function of what the keeper tells it. */
#pragma once

#include "ccsync/ssh/link.h"

/* The keeper calls keepalive_step at least this often, in seconds. */
enum { KEEPALIVE_TICK = 5 };

struct moment {
	double elapsed; /* a clock that may stop while the machine sleeps */
	double wall;
};

struct keepalive {
	enum ping_rule rule;
	struct moment last_step;
	double heard_at, pinged_at, doubted_at;
	bool pinged, slept, doubted;
};

struct keepalive_input {
	struct moment now;
	bool heard;  /* since the last step */
	bool in_use; /* a channel is lent */
	bool wanted; /* a command waits to start work */
};

enum keepalive_action { KEEPALIVE_NOTHING, KEEPALIVE_PING, KEEPALIVE_DEAD };

struct keepalive keepalive_new(enum ping_rule rule, struct moment now);
enum keepalive_action keepalive_step(struct keepalive *pulse, const struct keepalive_input *input);
/* False while new work should wait for a sign of life. */
bool keepalive_is_trusted(const struct keepalive *pulse);
