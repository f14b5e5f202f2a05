/* Asking the keeper for a channel, and the messages on its control socket. */
#include "ccsync/ssh/channel.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "ccsync/base/log.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ssh/protocol.h"

bool ssh_lost(const char *label, struct error *err)
{
	return error_set(err, ERROR_DISCONNECTED, "check the network, and run the command again",
		"the connection to %s was lost", label);
}

enum { PING_MS = 3000 };

static const char *const refusals[] = {
	[SSH_REFUSED] = "finds nothing listening there, or forbids forwarding",
	[SSH_FORBIDDEN] = "forbids forwarding",
	[SSH_UNREACHABLE] = "finds nothing listening there"};

/* A question to the keeper, with a socket of its own for the answer. */
struct question {
	int ends[2];
};

static struct question ask(struct ssh_connection *connection, uint32_t type, const struct buf *body)
{
	struct question q = {.ends = {-1, -1}};

	if (platform_socketpair(q.ends) &&
		!ipc_send_fds(&connection->keeper, type, body, &q.ends[1], 1))
		fd_close(&q.ends[0]);
	return q;
}

/*
 * False if the keeper has neither answered nor gone in that time. Both ends stay open meanwhile,
 * since macOS may shut down a socket whose sender closes it before it has arrived.
 */
static bool await_answer(const struct ssh_connection *connection, int own_end, int milliseconds)
{
	struct pollfd answers[] = {
		{.fd = own_end, .events = POLLIN}, {.fd = connection->keeper.fd, .events = POLLIN}};
	int ready = 1;

	while (own_end >= 0 && (ready = poll(answers, COUNT_OF(answers), milliseconds)) < 0 &&
		errno == EINTR)
		continue;
	return ready != 0;
}

enum stream_link ssh_check_link(struct ssh_connection *connection, struct error *err)
{
	struct question q = ask(connection, PROTOCOL_PING, NULL);
	const bool answered = await_answer(connection, q.ends[0], PING_MS);

	fd_close(&q.ends[0]);
	fd_close(&q.ends[1]);
	if (answered)
		return STREAM_LINK_UP;
	(void)error_set(err, ERROR_CONNECT, "check the network or VPN, and run the command again",
		"the network connection to %s has gone silent", connection->label);
	return connection->impatient ? STREAM_LINK_GIVEN_UP : STREAM_LINK_SILENT;
}

struct ssh_channel *ssh_channel_request(
	struct ssh_connection *connection, const struct ssh_request *request)
{
	struct ssh_channel *channel = xmalloc(sizeof(*channel));
	struct buf body = {0};

	protocol_write_request(&body, request);

	const struct question q = ask(connection, PROTOCOL_OPEN, &body);
	*channel = (struct ssh_channel){
		.in = -1, .out = -1, .errors = -1, .control = ipc_of(q.ends[0]), .sent = q.ends[1]};
	buf_free(&body);
	return channel;
}

/* False if the link was given up. */
static bool await_keeper(
	struct ssh_connection *connection, struct ssh_channel *channel, struct error *err)
{
	const enum stream_link link =
		await_answer(connection, channel->control.fd, STREAM_CHECK_SECONDS * 1000)
		? STREAM_LINK_UP
		: ssh_check_link(connection, err);

	if (link == STREAM_LINK_SILENT)
		log_warning("%s; waiting for it", err->message);
	if (link != STREAM_LINK_GIVEN_UP)
		(void)await_answer(connection, channel->control.fd, -1);
	fd_close(&channel->sent);
	return link != STREAM_LINK_GIVEN_UP;
}

static bool take_opened(struct ssh_channel *channel, struct reader body)
{
	uint8_t warm = 0;

	channel->in = ipc_take_fd(&channel->control);
	channel->out = ipc_take_fd(&channel->control);
	channel->errors = ipc_take_fd(&channel->control);
	if (channel->errors < 0 || !reader_u8(&body, &warm))
		return false;
	channel->warm = warm != 0;
	buf_add(&channel->saved, body.next, body.left);
	return true;
}

enum ssh_outcome ssh_channel_await(
	struct ssh_connection *connection, struct ssh_channel **channel, struct error *err)
{
	struct ssh_channel *fresh = *channel;
	struct ipc_message reply = {0};
	bool answered = false;

	*channel = NULL;
	if (!await_keeper(connection, fresh, err)) {
		ssh_channel_close(fresh, false);
		return SSH_LOST;
	}
	while ((answered = ipc_receive(&fresh->control, IPC_FOR_EVER, &reply)) &&
		reply.type == PROTOCOL_WAITING)
		log_note("%s allows no more sessions at once; waiting for another ccsync command",
			connection->label);
	if (answered && reply.type == PROTOCOL_OPENED && take_opened(fresh, reply.body)) {
		*channel = fresh;
		return SSH_OPENED;
	}

	uint8_t why = 0;
	const bool refused = answered && reply.type == PROTOCOL_NOT_CONNECTED &&
		reader_below(&reply.body, SSH_UNREACHABLE + 1, &why) && why >= SSH_REFUSED;
	ssh_channel_close(fresh, false);
	if (refused) {
		(void)error_set(err, ERROR_FAILED, NULL, "%s %s", connection->label, refusals[why]);
		return (enum ssh_outcome)why;
	}
	if (!answered || reply.type != PROTOCOL_FULL) {
		(void)ssh_lost(connection->label, err);
		return SSH_LOST;
	}
	(void)error_set(err, ERROR_FAILED,
		"close other sessions that share it, or run `ccsync disconnect` and try again",
		"%s allows no more sessions on this connection", connection->label);
	return SSH_FULL;
}

enum ssh_outcome ssh_channel_open(struct ssh_connection *connection,
	const struct ssh_request *request, struct ssh_channel **channel, struct error *err)
{
	*channel = ssh_channel_request(connection, request);
	return ssh_channel_await(connection, channel, err);
}

bool ssh_channel_has_ended(const struct ssh_channel *channel)
{
	struct pollfd control = {.fd = channel->control.fd, .events = POLLIN};

	return poll(&control, 1, 0) != 0;
}

void ssh_channel_end_input(struct ssh_channel *channel)
{
	(void)shutdown(channel->in, SHUT_WR);
}

void ssh_channel_resize(struct ssh_channel *channel, uint32_t columns, uint32_t rows)
{
	struct buf body = {0};

	buf_u32(&body, columns);
	buf_u32(&body, rows);
	(void)ipc_send_and_free(&channel->control, PROTOCOL_RESIZE, &body);
}

bool ssh_channel_wait(struct ssh_channel *channel, int *status)
{
	struct ipc_message message;
	uint32_t number = 0;

	if (!ipc_receive(&channel->control, IPC_FOR_EVER, &message) ||
		message.type != PROTOCOL_EXIT)
		return false;
	*status = reader_u32(&message.body, &number) ? (int)MIN_OF(number, 255) : SSH_NO_STATUS;
	return true;
}

void ssh_channel_close(struct ssh_channel *channel, bool keep)
{
	if (channel == NULL)
		return;
	if (keep)
		(void)ipc_send(&channel->control, PROTOCOL_KEEP, &channel->saved);
	ipc_close(&channel->control);
	fd_close(&channel->sent);
	fd_close(&channel->in);
	fd_close(&channel->out);
	fd_close(&channel->errors);
	buf_free(&channel->saved);
	free(channel);
}
