/* When to ping, when to doubt, and when to give the link up. */
#include "ccsync/ssh/keeper/keepalive.h"

static const double QUIET_SECONDS = 8;   /* of silence before a ping */
static const double OVERDUE_SECONDS = 2; /* after which a ping's answer is late */
static const double IN_USE_SECONDS = 20; /* to wait for it while a command is at work */
static const double UNUSED_SECONDS = 50; /* and while none is, since a login is dear */
static const double SLEEP_SECONDS =
	2 * KEEPALIVE_TICK; /* a gap between steps that no timer explains */

struct keepalive keepalive_new(enum ping_rule rule, struct moment now)
{
	return (struct keepalive){.rule = rule, .last_step = now, .heard_at = now.elapsed};
}

bool keepalive_is_trusted(const struct keepalive *pulse)
{
	return !pulse->slept &&
		!(pulse->pinged && pulse->last_step.elapsed - pulse->pinged_at > OVERDUE_SECONDS);
}

static bool is_ping_due(const struct keepalive *pulse, const struct keepalive_input *input)
{
	/* Just after waking, the network may not be back; leave it until somebody needs it. */
	if (pulse->slept && (input->wanted || input->in_use))
		return true;
	return input->now.elapsed - pulse->heard_at >= QUIET_SECONDS &&
		(pulse->rule == PING_ALWAYS || (pulse->rule == PING_IN_USE && input->in_use));
}

enum keepalive_action keepalive_step(struct keepalive *pulse, const struct keepalive_input *input)
{
	const double now = input->now.elapsed;
	const bool woke = now - pulse->last_step.elapsed > SLEEP_SECONDS ||
		input->now.wall - pulse->last_step.wall > SLEEP_SECONDS;

	pulse->last_step = input->now;
	if (input->heard)
		*pulse = keepalive_new(pulse->rule, input->now);
	if (woke) {
		/* What was heard just now may have come before the sleep. */
		pulse->slept = true;
		pulse->pinged = pulse->doubted = false;
	}
	/* Behind another command's transfer, a ping may be late on a link that is only slow. */
	if (input->wanted && !pulse->doubted && !keepalive_is_trusted(pulse) &&
		(pulse->slept || !input->in_use)) {
		pulse->doubted = true;
		pulse->doubted_at = now;
	}
	if (pulse->doubted && now - pulse->doubted_at >= LINK_DOUBT_SECONDS)
		return KEEPALIVE_DEAD;
	if (pulse->pinged)
		return now - pulse->pinged_at >= (input->in_use ? IN_USE_SECONDS : UNUSED_SECONDS)
			? KEEPALIVE_DEAD
			: KEEPALIVE_NOTHING;
	if (!is_ping_due(pulse, input))
		return KEEPALIVE_NOTHING;
	pulse->pinged = true;
	pulse->pinged_at = now;
	return KEEPALIVE_PING;
}
