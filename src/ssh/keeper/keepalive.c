/* When to ping, when to hold new work back, and when to give the connection up. */
#include "ssh/keeper/keepalive.h"

static const double QUIET_SECONDS = 8;   /* of silence before a ping */
static const double OVERDUE_SECONDS = 2; /* after which a ping's answer is late */
static const double IN_USE_SECONDS = 20; /* to wait for it while a command is at work */
static const double UNUSED_SECONDS = 50; /* and while none is, since a new login costs more */
static const double SLEEP_SECONDS =
	2 * KEEPALIVE_TICK; /* a gap between steps that no timer explains */

struct keepalive keepalive_new(enum transport_ping_rule rule, struct keepalive_time now)
{
	return (struct keepalive){.rule = rule, .last_step = now, .heard_at = now.elapsed};
}

bool keepalive_is_trusted(const struct keepalive *keepalive)
{
	return !keepalive->slept &&
		!(keepalive->pinged &&
			keepalive->last_step.elapsed - keepalive->pinged_at > OVERDUE_SECONDS);
}

static bool is_ping_due(const struct keepalive *keepalive, const struct keepalive_input *input)
{
	/* Just after waking, the network may not be back; leave it until somebody needs it. */
	if (keepalive->slept && (input->wanted || input->in_use))
		return true;
	return input->now.elapsed - keepalive->heard_at >= QUIET_SECONDS &&
		(keepalive->rule == TRANSPORT_PING_ALWAYS ||
			(keepalive->rule == TRANSPORT_PING_IN_USE && input->in_use));
}

enum keepalive_action keepalive_step(
	struct keepalive *keepalive, const struct keepalive_input *input)
{
	const double now = input->now.elapsed;
	const bool woke = now - keepalive->last_step.elapsed > SLEEP_SECONDS ||
		input->now.wall - keepalive->last_step.wall > SLEEP_SECONDS;

	keepalive->last_step = input->now;
	if (input->heard)
		*keepalive = keepalive_new(keepalive->rule, input->now);
	if (woke) {
		/* What was heard just now may have come before the sleep. */
		keepalive->slept = true;
		keepalive->pinged = keepalive->doubted = false;
	}
	/* Behind another command's transfer, a ping may be late on a connection that is only slow.
	 */
	if (input->wanted && !keepalive->doubted && !keepalive_is_trusted(keepalive) &&
		(keepalive->slept || !input->in_use)) {
		keepalive->doubted = true;
		keepalive->doubted_at = now;
	}
	if (keepalive->doubted && now - keepalive->doubted_at >= TRANSPORT_DOUBT_SECONDS)
		return KEEPALIVE_DEAD;
	if (keepalive->pinged)
		return now - keepalive->pinged_at >=
				(input->in_use ? IN_USE_SECONDS : UNUSED_SECONDS)
			? KEEPALIVE_DEAD
			: KEEPALIVE_NOTHING;
	if (!is_ping_due(keepalive, input))
		return KEEPALIVE_NOTHING;
	keepalive->pinged = true;
	keepalive->pinged_at = now;
	return KEEPALIVE_PING;
}
