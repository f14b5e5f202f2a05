/* Which transfers show that a link is slow or fast. */
#include <criterion/criterion.h>

#include "tree/sftp/speed.h"

static void reply(struct sftp_speed *speed, enum sftp_verb verb, size_t bytes, double seconds)
{
	speed->waited = seconds;
	sftp_speed_note_reply(speed, verb, bytes);
}

static enum sftp_link transfer(
	struct sftp_speed *speed, enum sftp_verb verb, size_t bytes, double seconds)
{
	reply(speed, verb, bytes, seconds);
	sftp_speed_note_idle(speed);
	return speed->link;
}

Test(sftp_link, follows_the_last_long_transfer)
{
	struct sftp_speed speed = {0};

	cr_assert_eq(transfer(&speed, SFTP_WRITE, 3000000, 1.2), SFTP_LINK_SLOW);
	cr_assert_eq(transfer(&speed, SFTP_READ, 30000000, 1), SFTP_LINK_FAST);
	cr_assert_eq(transfer(&speed, SFTP_WRITE, 3000000, 1.2), SFTP_LINK_SLOW);
	cr_assert_eq(transfer(&speed, SFTP_WRITE, 30000000, 1), SFTP_LINK_FAST);
}

Test(sftp_link, is_not_slow_for_a_slow_disk_or_for_round_trips)
{
	struct sftp_speed speed = {0};

	reply(&speed, SFTP_OPEN, 100, 10);
	cr_assert_eq(transfer(&speed, SFTP_WRITE, 3000000, 0.03), SFTP_LINK_UNKNOWN);
	cr_assert_eq(transfer(&speed, SFTP_READ, 3000000, 10), SFTP_LINK_UNKNOWN);
	for (int i = 0; i < 1000; i++)
		cr_assert_eq(transfer(&speed, SFTP_WRITE, 20000, 0.07), SFTP_LINK_UNKNOWN);
}
