/*
 * A wait counts against the reply that ends it, so a disk that is slow to open and rename does not
 * pass for a slow link. Nor does one that is slow to read, since only writes can show that.
 */
#include "tree/sftp/speed.h"

/* In bytes a second. zlib takes in about twice the higher rate, whether it gains anything or not.
 */
static const double SLOW_RATE = 5e6, FAST_RATE = 15e6;
/* Less than this shows only round trips, and TCP gathering speed. */
static const double SLOW_SECONDS_MIN = 0.75, SLOW_BYTES_MIN = 512e3, FAST_BYTES_MIN = 16e6;

static bool is_fast(struct sftp_speed_sample sample)
{
	return sample.bytes >= FAST_BYTES_MIN && sample.bytes > FAST_RATE * sample.seconds;
}

static bool is_slow(struct sftp_speed_sample sample)
{
	return sample.seconds >= SLOW_SECONDS_MIN && sample.bytes >= SLOW_BYTES_MIN &&
		sample.bytes < SLOW_RATE * sample.seconds;
}

void sftp_speed_note_reply(struct sftp_speed *speed, enum sftp_verb verb, size_t bytes)
{
	if (verb == SFTP_WRITE || verb == SFTP_READ) {
		struct sftp_speed_sample *sample = verb == SFTP_WRITE ? &speed->up : &speed->down;

		sample->bytes += (double)bytes;
		sample->seconds += speed->waited;
	}
	speed->waited = 0;
	if (is_fast(speed->up) || is_fast(speed->down))
		speed->link = SFTP_LINK_FAST;
}

/* Many small transfers must not add up to one slow one. Those of a fast link are often idle. */
void sftp_speed_note_idle(struct sftp_speed *speed)
{
	if (is_slow(speed->up))
		speed->link = SFTP_LINK_SLOW;
	if (speed->up.bytes < FAST_RATE * speed->up.seconds)
		speed->up = (struct sftp_speed_sample){0};
	if (speed->down.bytes < FAST_RATE * speed->down.seconds || speed->link == SFTP_LINK_SLOW)
		speed->down = (struct sftp_speed_sample){0};
}
