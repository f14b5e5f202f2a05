/* The clocks. */
#include "ccsync/os/clock.h"

#include <time.h>

static int64_t read_ns(clockid_t clock)
{
	struct timespec now = {0};

	(void)clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t clock_wall_ns(void)
{
	return read_ns(CLOCK_REALTIME);
}

int64_t clock_wall_seconds(void)
{
	return clock_wall_ns() / NS_PER_SECOND;
}

double clock_elapsed(void)
{
	return (double)read_ns(CLOCK_MONOTONIC) / 1e9;
}

double clock_thread_cpu(void)
{
	return (double)read_ns(CLOCK_THREAD_CPUTIME_ID) / 1e9;
}

double clock_process_cpu(void)
{
	return (double)read_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9;
}

void clock_sleep(double seconds)
{
	const time_t whole = (time_t)seconds;
	const struct timespec span = {whole, (long)((seconds - (double)whole) * 1e9)};

	(void)nanosleep(&span, NULL);
}

bool clock_within_a_day(int64_t seconds)
{
	const int64_t now = clock_wall_seconds();

	return seconds > now - SECONDS_PER_DAY && seconds < now + SECONDS_PER_DAY;
}
