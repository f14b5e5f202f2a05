/* The data path of the libssh2 transport. */
#include "ccsync/ssh/library/pump.h"

#include <errno.h>
#include <unistd.h>

#include "ccsync/os/file.h"

/* Eight of the largest packets that libssh2 writes. */
enum { STEP = 8 * 32700, BACKLOG_MAX = STEP };

struct pump pump_new(const int fds[3])
{
	return (struct pump){.flows = {{.fd = fds[0]}, {.fd = fds[1]}, {.fd = fds[2]}}};
}

static size_t waiting(const struct flow *flow)
{
	return flow->held.len - flow->taken;
}

static uint8_t *empty(struct flow *flow)
{
	flow->held.len = flow->taken = 0;
	return buf_reserve(&flow->held, STEP);
}

void pump_watch(const struct pump *pump, struct pollset *set)
{
	for (int i = 0; i < 3; i++)
		if ((waiting(&pump->flows[i]) == 0) == (i == 0))
			pollset_add(set, pump->flows[i].fd, i == 0 ? POLLIN : POLLOUT);
}

static void check(struct lib_session *session, ssize_t result)
{
	if (result < 0 && result != LIBSSH2_ERROR_EAGAIN)
		session->broken = true;
}

static bool pump_input(struct pump *pump, struct lib_session *session, LIBSSH2_CHANNEL *channel,
	const struct pollset *set)
{
	struct flow *flow = &pump->flows[0];
	bool moved = false;

	if (waiting(flow) == 0 && pollset_ready(set, flow->fd)) {
		const ssize_t step = read(flow->fd, empty(flow), STEP);

		flow->held.len = (size_t)MAX_OF(step, 0);
		if (step == 0 || (step < 0 && errno != EAGAIN && errno != EINTR))
			fd_close(&flow->fd);
	}
	while (waiting(flow) > 0 && lib_session_backlog(session) < BACKLOG_MAX) {
		const ssize_t step = libssh2_channel_write_ex(
			channel, 0, (const char *)flow->held.data + flow->taken, waiting(flow));

		check(session, step);
		if (step <= 0)
			break;
		flow->taken += (size_t)step;
		moved = true;
	}
	if (flow->fd < 0 && !pump->input_closed) {
		const int result = libssh2_channel_send_eof(channel);

		check(session, result);
		pump->input_closed = result == 0;
	}
	return moved;
}

static bool pump_output(
	struct flow *flow, struct lib_session *session, LIBSSH2_CHANNEL *channel, int stream)
{
	bool moved = false;

	if (flow->fd < 0)
		return false;
	if (waiting(flow) == 0) {
		const ssize_t step =
			libssh2_channel_read_ex(channel, stream, (char *)empty(flow), STEP);

		check(session, step);
		flow->held.len = (size_t)MAX_OF(step, 0);
		moved = step > 0;
	}
	if (waiting(flow) > 0) {
		const ssize_t step = write(flow->fd, flow->held.data + flow->taken, waiting(flow));

		if (step < 0 && errno != EAGAIN && errno != EINTR)
			flow->taken = flow->held.len;
		flow->taken += (size_t)MAX_OF(step, 0);
		moved = waiting(flow) == 0;
	}
	return moved;
}

bool pump_step(struct pump *pump, struct lib_session *session, LIBSSH2_CHANNEL *channel,
	const struct pollset *set)
{
	bool moved = pump_input(pump, session, channel, set);

	moved = pump_output(&pump->flows[1], session, channel, 0) || moved;
	moved = pump_output(&pump->flows[2], session, channel, SSH_EXTENDED_DATA_STDERR) || moved;
	/* libssh2 reports the end only once both streams are read. */
	if (!pump_is_done(pump) && waiting(&pump->flows[1]) + waiting(&pump->flows[2]) == 0 &&
		libssh2_channel_eof(channel) == 1) {
		fd_close(&pump->flows[1].fd);
		fd_close(&pump->flows[2].fd);
		moved = true;
	}
	return moved;
}

bool pump_is_done(const struct pump *pump)
{
	return pump->flows[1].fd < 0;
}

void pump_free(struct pump *pump)
{
	for (int i = 0; i < 3; i++) {
		fd_close(&pump->flows[i].fd);
		buf_free(&pump->flows[i].held);
		pump->flows[i].taken = 0;
	}
}
