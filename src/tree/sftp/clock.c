/* Keeping track of how far the server's clock is ahead of ours. */
#include "tree/sftp/clock.h"

#include "ccsync/os/clock.h"

/* A reading that is lower by more than this is not a late reply, but another clock. */
#define CLOCK_STEP_NS (10 * NS_PER_SECOND)

static int64_t lead_of(const struct sftp_answer *answer)
{
	return answer->attrs.mtime * NS_PER_SECOND - clock_wall_ns();
}

void sftp_clock_advance(struct sftp *sftp, const struct sftp_answer *written)
{
	struct sftp_server_facts *facts = &sftp->facts;
	const int64_t lead_ns = lead_of(written);

	if (!(written->attrs.fields & SFTP_HAS_TIMES) ||
		(facts->clock == SFTP_CLOCK_KNOWN && lead_ns <= facts->clock_lead_ns))
		return;
	facts->clock = SFTP_CLOCK_KNOWN;
	facts->clock_lead_ns = lead_ns;
	sftp_server_facts_write(sftp->greeting, facts);
}

void sftp_clock_learn(struct sftp *sftp, const struct sftp_answer *fresh)
{
	if ((fresh->attrs.fields & SFTP_HAS_TIMES) && sftp->facts.clock == SFTP_CLOCK_KNOWN &&
		lead_of(fresh) < sftp->facts.clock_lead_ns - CLOCK_STEP_NS)
		sftp->facts.clock = SFTP_CLOCK_UNKNOWN;
	sftp_clock_advance(sftp, fresh);
}

static int64_t server_seconds(const struct sftp *sftp, int64_t our_ns)
{
	const bool known = sftp->facts.clock == SFTP_CLOCK_KNOWN;

	return (our_ns + (known ? sftp->facts.clock_lead_ns : 0)) / NS_PER_SECOND;
}

int64_t sftp_clock_now(const struct sftp *sftp)
{
	return server_seconds(sftp, clock_wall_ns());
}

bool sftp_clock_is_racy(const struct sftp *sftp, const struct stamp *stamp, int64_t asked_ns)
{
	const int64_t mtime = stamp->mtime_ns / NS_PER_SECOND;

	return stamp->type == STAMP_FILE &&
		mtime > server_seconds(sftp, asked_ns) - SFTP_CLOCK_TICK_SECONDS &&
		mtime < sftp_clock_now(sftp) + SFTP_CLOCK_AHEAD_SECONDS;
}
