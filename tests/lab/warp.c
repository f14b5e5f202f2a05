/*
 * A library to preload, which changes how time passes for a program.
 *
 * $WARP_LEAD   the wall clock is this many seconds ahead; or it is the path of a link that says so
 * $WARP_HURRY  while this file exists, a poll that would wait ten seconds or more ends at once
 */
#define _GNU_SOURCE
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LONG_WAIT_MS = 10000, SLICE_MS = 50 };

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	const char *lead = getenv("WARP_LEAD");
	char text[32] = "";

	if (lead != NULL && lead[0] == '/')
		lead = readlink(lead, text, sizeof(text) - 1) > 0 ? text : NULL;

	const long r = syscall(SYS_clock_gettime, clock_id, tp);
	if (r == 0 && clock_id == CLOCK_REALTIME && lead != NULL)
		tp->tv_sec += strtol(lead, NULL, 10);
	return (int)r;
}

static int poll_for(struct pollfd *fds, nfds_t count, int ms)
{
	const struct timespec wait = {ms / 1000, ms % 1000 * 1000000L};

	return ppoll(fds, count, ms < 0 ? NULL : &wait, NULL);
}

int poll(struct pollfd *fds, nfds_t nfds, int timeout)
{
	const char *hurry = getenv("WARP_HURRY");
	int ready = 0;

	if (hurry == NULL || timeout < LONG_WAIT_MS)
		return poll_for(fds, nfds, timeout);
	do
		ready = poll_for(fds, nfds, SLICE_MS);
	while (ready == 0 && (timeout -= SLICE_MS) > 0 && access(hurry, F_OK) != 0);
	return ready;
}
