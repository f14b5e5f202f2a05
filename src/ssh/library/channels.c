/* The phases of each channel on a libssh2 session. */
#include "ssh/library/channels.h"

#include <stdlib.h>
#include <string.h>

#include "ssh/library/channel_io.h"

/* Where a forwarded connection is said to come from, as with `ssh -W`. */
#define ORIGIN "127.0.0.1"

/* Larger windows made downloads slower. */
enum { WINDOW_BYTES = 4 << 20 };

enum phase {
	PHASE_OPEN,
	PHASE_VARIABLES,
	PHASE_TERMINAL,
	PHASE_START,
	PHASE_RUN,
	PHASE_CLOSE,
	PHASE_OVER
};

struct library_channel {
	struct transport_channel base;
	struct library_channel *next;
	enum phase phase;
	LIBSSH2_CHANNEL *ssh;
	struct channel_io io;
	char *command, *terminal; /* no command: a ping */
	struct buf target;        /* for a port: the rest of the message that opens the channel */
	struct buf variables;     /* those that are yet to be sent */
	int columns, rows;
	bool subsystem, resized;
	bool dropped; /* the keeper has forgotten it */
};

struct library_channels {
	struct transport base;
	struct library_session *session;
	struct library_channel *channels; /* oldest first */
	/* libssh2 mixes up the answers if two channels open, or two make a request, at once. */
	struct library_channel *opening, *requesting;
};

static struct library_channel *add_channel(struct library_channels *self)
{
	struct library_channel *channel = xcalloc(1, sizeof(*channel)), **last = &self->channels;

	while (*last != NULL)
		last = &(*last)->next;
	*last = channel;
	self->base.busy = true;
	return channel;
}

static struct transport_channel *do_open(
	struct transport *transport, const struct ssh_request *request)
{
	struct library_channel *channel = add_channel((struct library_channels *)transport);
	int ours[3];

	if (!transport_channel_init(&channel->base, ours)) {
		channel->base.state = TRANSPORT_REFUSED;
		channel->phase = PHASE_OVER;
	}
	channel->io = channel_io_new(ours);
	channel->command = xstrdup(request->command);
	channel->terminal = request->terminal != NULL ? xstrdup(request->terminal) : NULL;
	channel->subsystem = request->subsystem;
	channel->columns = (int)request->columns;
	channel->rows = (int)request->rows;
	buf_add(&channel->variables, request->variables.next, request->variables.left);
	if (request->port != 0) {
		buf_bytes(&channel->target, request->command, strlen(request->command));
		buf_u32(&channel->target, request->port);
		buf_bytes(&channel->target, ORIGIN, strlen(ORIGIN));
		buf_u32(&channel->target, UINT16_MAX);
	}
	return &channel->base;
}

/*
 * Asks for a kind of channel that no server has. libssh2 would keep the answers to its own
 * keepalives for ever, in a list that every read walks. So those are only for the minutes in which
 * a server may try to reach a port, when no other channel can open.
 */
static void do_ping(struct transport *base)
{
	struct library_channels *self = (struct library_channels *)base;

	if (self->opening != NULL && self->opening->target.len > 0) {
		libssh2_keepalive_config(self->session->ssh, 1, 2);
		(void)libssh2_keepalive_send(self->session->ssh, NULL);
	}
	if (self->opening != NULL)
		return;
	self->opening = add_channel(self);
	self->opening->io = channel_io_new((const int[]){-1, -1, -1});
	self->opening->dropped = true;
}

static void do_close(struct transport *transport, struct transport_channel *base)
{
	struct library_channel *channel = (struct library_channel *)base;

	transport_close_fds(base->fds);
	channel_io_free(&channel->io);
	channel->dropped = true;
	transport->busy = true;
}

static void do_resize(struct transport *transport, struct transport_channel *base, uint32_t columns,
	uint32_t rows)
{
	struct library_channel *channel = (struct library_channel *)base;

	channel->columns = (int)columns;
	channel->rows = (int)rows;
	channel->resized = transport->busy = true;
}

/* libssh2 gives the server's reason only in words. */
static enum ssh_outcome read_refusal(const struct library_session *session)
{
	const char *words = library_session_error(session);

	if (strstr(words, "prohibited") != NULL || strstr(words, "unknown channel type") != NULL)
		return SSH_FORBIDDEN;
	return strstr(words, "connect failed") != NULL ? SSH_UNREACHABLE : SSH_REFUSED;
}

static enum phase first_request(const struct library_channel *channel)
{
	if (channel->variables.len > 0)
		return PHASE_VARIABLES;
	return channel->terminal != NULL ? PHASE_TERMINAL : PHASE_START;
}

static enum phase step_open(struct library_channels *self, struct library_channel *channel)
{
	const bool to_port = channel->target.len > 0;
	const char *type = to_port         ? "direct-tcpip"
		: channel->command != NULL ? "session"
					   : "ping@ccsync";

	if (self->opening != channel && channel->dropped)
		return PHASE_OVER;
	if (self->opening != channel && self->opening != NULL)
		return PHASE_OPEN;
	self->opening = channel;
	channel->ssh = libssh2_channel_open_ex(self->session->ssh, type, (unsigned)strlen(type),
		WINDOW_BYTES, LIBSSH2_CHANNEL_PACKET_DEFAULT, (const char *)channel->target.data,
		(unsigned)channel->target.len);

	const int result =
		channel->ssh != NULL ? 0 : libssh2_session_last_errno(self->session->ssh);
	if (result == LIBSSH2_ERROR_EAGAIN)
		return PHASE_OPEN;
	self->opening = NULL;
	if (result != 0 && result != LIBSSH2_ERROR_CHANNEL_FAILURE)
		self->session->broken = true;
	channel->base.state = result == 0 ? TRANSPORT_OPEN : TRANSPORT_REFUSED;
	if (result == 0)
		return to_port ? PHASE_RUN : first_request(channel);
	channel->base.refusal = read_refusal(self->session);
	return PHASE_OVER;
}

static int send_variable(struct library_channel *channel)
{
	const char *name = buf_string(&channel->variables);
	const size_t len = strcspn(name, "=");
	const char *value = name + len + (name[len] == '=');
	const int result = libssh2_channel_setenv_ex(
		channel->ssh, name, (unsigned)len, value, (unsigned)strlen(value));

	if (result != LIBSSH2_ERROR_EAGAIN)
		buf_consume(&channel->variables, MIN_OF(strlen(name) + 1, channel->variables.len));
	return result;
}

static int send_request(struct library_channel *channel)
{
	const bool shell = !channel->subsystem && channel->command[0] == '\0';
	const char *kind = shell ? "shell" : channel->subsystem ? "subsystem" : "exec";

	if (channel->phase == PHASE_VARIABLES)
		return send_variable(channel);
	if (channel->phase == PHASE_TERMINAL)
		return libssh2_channel_request_pty_ex(channel->ssh, channel->terminal,
			(unsigned)strlen(channel->terminal), NULL, 0, channel->columns,
			channel->rows, 0, 0);
	return libssh2_channel_process_startup(channel->ssh, kind, (unsigned)strlen(kind),
		shell ? NULL : channel->command, (unsigned)strlen(channel->command));
}

static enum phase end(struct library_channel *channel, int status)
{
	channel_io_free(&channel->io);
	channel->base.status = status;
	channel->base.state = TRANSPORT_ENDED;
	return PHASE_CLOSE;
}

/* A server that takes no variable, or gives no terminal, may still run the command. */
static enum phase step_request(struct library_channels *self, struct library_channel *channel)
{
	if (self->requesting != channel && channel->dropped)
		return PHASE_CLOSE;
	if (self->requesting != channel && self->requesting != NULL)
		return channel->phase;
	self->requesting = channel;

	const int result = send_request(channel);
	if (result == LIBSSH2_ERROR_EAGAIN)
		return channel->phase;
	self->requesting = NULL;
	self->base.busy = true;
	if (channel->phase == PHASE_VARIABLES)
		return first_request(channel);
	if (channel->phase == PHASE_TERMINAL)
		return PHASE_START;
	return result == 0 ? PHASE_RUN : end(channel, SSH_NO_STATUS);
}

/* libssh2 reports 0 for a program that a signal ended. */
static int exit_status(LIBSSH2_SESSION *session, LIBSSH2_CHANNEL *channel)
{
	char *signal = NULL;

	(void)libssh2_channel_get_exit_signal(channel, &signal, NULL, NULL, NULL, NULL, NULL);
	if (signal == NULL)
		return libssh2_channel_get_exit_status(channel) & 0xff;
	libssh2_free(session, signal);
	return SSH_NO_STATUS;
}

static enum phase step_run(
	struct library_channels *self, struct library_channel *channel, const struct pollset *set)
{
	if (channel->dropped)
		return PHASE_CLOSE;
	self->session->logging_in = false;
	if (channel->resized)
		channel->resized =
			libssh2_channel_request_pty_size_ex(channel->ssh, channel->columns,
				channel->rows, 0, 0) == LIBSSH2_ERROR_EAGAIN;
	if (channel_io_step(&channel->io, self->session, channel->ssh, set))
		self->base.busy = true;
	if (!channel_io_is_done(&channel->io) || libssh2_channel_wait_closed(channel->ssh) != 0)
		return PHASE_RUN;
	return end(channel, exit_status(self->session->ssh, channel->ssh));
}

static enum phase step_channel(
	struct library_channels *self, struct library_channel *channel, const struct pollset *set)
{
	switch (channel->phase) {
	case PHASE_OPEN:
		return step_open(self, channel);
	case PHASE_VARIABLES:
	case PHASE_TERMINAL:
	case PHASE_START:
		return step_request(self, channel);
	case PHASE_RUN:
		return step_run(self, channel, set);
	case PHASE_CLOSE:
		return libssh2_channel_free(channel->ssh) == LIBSSH2_ERROR_EAGAIN ? PHASE_CLOSE
										  : PHASE_OVER;
	default:
		return PHASE_OVER;
	}
}

static void remove_channel(struct library_channel **at)
{
	struct library_channel *channel = *at;

	*at = channel->next;
	free(channel->command);
	free(channel->terminal);
	buf_free(&channel->target);
	buf_free(&channel->variables);
	free(channel);
}

/*
 * Any call may take in packets for every channel, after which poll shows nothing. So it stays
 * busy until a whole pass neither moves anything nor gets a byte from the socket.
 */
static void do_step(struct transport *base, const struct pollset *set)
{
	struct library_channels *self = (struct library_channels *)base;
	struct library_session *session = self->session;
	const uint64_t received = session->received;
	const size_t backlog = library_session_backlog(session);

	base->busy = false;
	session->readable = pollset_ready(set, session->socket);
	library_session_flush(session);
	base->busy = library_session_backlog(session) < backlog;
	for (struct library_channel **at = &self->channels; *at != NULL && !session->broken;) {
		const enum phase phase = step_channel(self, *at, set);

		base->busy = base->busy || phase != (*at)->phase;
		(*at)->phase = phase;
		if (phase == PHASE_OVER && (*at)->dropped)
			remove_channel(at);
		else
			at = &(*at)->next;
	}
	/* Only a call on a channel makes libssh2 read, so input that none has looked at needs one.
	 */
	if (session->readable && session->received == received && !base->busy)
		do_ping(base);
	library_session_flush(session);
	base->heard = base->heard || session->received != received;
	base->busy = base->busy || session->received != received;
	base->dead = base->dead || session->broken;
}

static void do_watch(struct transport *base, struct pollset *set)
{
	const struct library_channels *self = (const struct library_channels *)base;

	pollset_add(set, self->session->socket,
		library_session_backlog(self->session) > 0 ? POLLIN | POLLOUT : POLLIN);
	for (const struct library_channel *channel = self->channels; channel != NULL;
		channel = channel->next)
		if (channel->phase == PHASE_RUN)
			channel_io_watch(&channel->io, set);
}

static void do_free(struct transport *base)
{
	struct library_channels *self = (struct library_channels *)base;

	library_session_free(self->session);
	while (self->channels != NULL)
		remove_channel(&self->channels);
	free(self);
}

struct transport *library_channels_new(struct library_session *session)
{
	static const struct transport_ops ops = {.open = do_open,
		.close = do_close,
		.resize = do_resize,
		.ping = do_ping,
		.watch = do_watch,
		.step = do_step,
		.free = do_free};
	struct library_channels *self = xcalloc(1, sizeof(*self));

	self->base = (struct transport){.ops = &ops,
		.ping_rule = TRANSPORT_PING_ALWAYS,
		.warm_seconds = TRANSPORT_WARM_SECONDS};
	self->session = session;
	return &self->base;
}
