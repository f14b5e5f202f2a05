/* Whether the link still leads anywhere. A pure function of what the keeper tells it. */
#pragma once

#include "ccsync/ssh/link.h"

/* The keeper calls pulse_step at least this often, in seconds. */
enum { PULSE_TICK = 5 };

struct moment {
	double elapsed; /* a clock that may stop while the machine sleeps */
	double wall;
};

struct pulse {
	enum ping_rule rule;
	struct moment last_step;
	double heard_at, pinged_at, doubted_at;
	bool pinged, slept, doubted;
};

struct pulse_input {
	struct moment now;
	bool heard;  /* since the last step */
	bool in_use; /* a channel is lent */
	bool wanted; /* a command waits to start work */
};

enum pulse_action { PULSE_NOTHING, PULSE_PING, PULSE_DEAD };

struct pulse pulse_new(enum ping_rule rule, struct moment now);
enum pulse_action pulse_step(struct pulse *pulse, const struct pulse_input *input);
/* False while new work should wait for a sign of life. */
bool pulse_is_trusted(const struct pulse *pulse);
