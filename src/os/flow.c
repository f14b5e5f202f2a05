/* Copying between descriptors, a step at a time. */
#include "ccsync/os/flow.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

enum { STEP = 256 * 1024 };

static bool is_temporary(int number)
{
	return number == EAGAIN || number == EINTR;
}

struct pollfd flow_wanted(const struct flow *flow)
{
	if (flow->ended)
		return (struct pollfd){.fd = -1};
	return flow->written < flow->held.len ? (struct pollfd){.fd = flow->to, .events = POLLOUT}
					      : (struct pollfd){.fd = flow->from, .events = POLLIN};
}

static bool refill(struct flow *flow)
{
	flow->held.len = flow->written = 0;

	const ssize_t step = read(flow->from, buf_reserve(&flow->held, STEP), STEP);
	flow->held.len = (size_t)MAX_OF(step, 0);
	flow->ended = step == 0 || (step < 0 && !is_temporary(errno));
	if (flow->ended && flow->pass_end)
		(void)shutdown(flow->to, SHUT_WR);
	return step > 0;
}

bool flow_step(struct flow *flow)
{
	if (flow->written == flow->held.len && !refill(flow))
		return flow->ended;

	const ssize_t step =
		write(flow->to, flow->held.data + flow->written, flow->held.len - flow->written);
	flow->written += (size_t)MAX_OF(step, 0);
	if (step < 0 && !is_temporary(errno)) {
		flow->write_error = errno;
		flow->ended = true;
	}
	return step > 0 || flow->ended;
}

void flow_run(struct flow *flow)
{
	while (!flow->ended) {
		if (flow_step(flow))
			continue;

		struct pollfd wanted = flow_wanted(flow);
		(void)poll(&wanted, 1, -1);
	}
}
