/* The life of each channel on a libssh2 session. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/ssh/library/pump.h"

/* Larger windows made downloads slower. */
enum { WINDOW_BYTES = 4 << 20 };

enum phase { PHASE_OPEN, PHASE_TERMINAL, PHASE_START, PHASE_RUN, PHASE_CLOSE, PHASE_OVER };

struct lib_channel {
	struct link_channel base;
	struct lib_channel *next;
	enum phase phase;
	LIBSSH2_CHANNEL *ssh;
	struct pump pump;
	char *command, *terminal; /* no command: a ping */
	int columns, rows;
	bool subsystem, resized;
	bool dropped; /* the keeper has forgotten it */
};

struct lib_link {
	struct link base;
	struct lib_session *session;
	struct lib_channel *channels; /* oldest first */
	/* libssh2 mixes up the answers if two channels open, or two make a request, at once. */
	struct lib_channel *opening, *requesting;
};

static struct lib_channel *add_channel(struct lib_link *link)
{
	struct lib_channel *channel = xcalloc(1, sizeof(*channel)), **last = &link->channels;

	while (*last != NULL)
		last = &(*last)->next;
	*last = channel;
	link->base.busy = true;
	return channel;
}

static struct link_channel *lib_open(struct link *link, const struct ssh_request *request)
{
	struct lib_channel *channel = add_channel((struct lib_link *)link);
	int ours[3];

	if (!link_channel_init(&channel->base, ours)) {
		channel->base.state = CHANNEL_REFUSED;
		channel->phase = PHASE_OVER;
	}
	channel->pump = pump_new(ours);
	channel->command = xstrdup(request->command);
	channel->terminal = request->terminal != NULL ? xstrdup(request->terminal) : NULL;
	channel->subsystem = request->subsystem;
	channel->columns = (int)request->columns;
	channel->rows = (int)request->rows;
	return &channel->base;
}

/*
 * Asks for a kind of channel that no server has. libssh2 would keep the answers to its own
 * keepalives for ever, in a list that every read walks.
 */
static void lib_ping(struct link *base)
{
	struct lib_link *link = (struct lib_link *)base;

	if (link->opening != NULL)
		return;
	link->opening = add_channel(link);
	link->opening->pump = pump_new((const int[]){-1, -1, -1});
	link->opening->dropped = true;
}

static void lib_close(struct link *link, struct link_channel *base)
{
	struct lib_channel *channel = (struct lib_channel *)base;

	link_close_fds(base->fds);
	pump_free(&channel->pump);
	channel->dropped = true;
	link->busy = true;
}

static void lib_resize(
	struct link *link, struct link_channel *base, uint32_t columns, uint32_t rows)
{
	struct lib_channel *channel = (struct lib_channel *)base;

	channel->columns = (int)columns;
	channel->rows = (int)rows;
	channel->resized = link->busy = true;
}

static enum phase step_open(struct lib_link *link, struct lib_channel *channel)
{
	const char *type = channel->command != NULL ? "session" : "ping@ccsync";

	if (link->opening != channel && channel->dropped)
		return PHASE_OVER;
	if (link->opening != channel && link->opening != NULL)
		return PHASE_OPEN;
	link->opening = channel;
	channel->ssh = libssh2_channel_open_ex(link->session->ssh, type, (unsigned)strlen(type),
		WINDOW_BYTES, LIBSSH2_CHANNEL_PACKET_DEFAULT, NULL, 0);

	const int result =
		channel->ssh != NULL ? 0 : libssh2_session_last_errno(link->session->ssh);
	if (result == LIBSSH2_ERROR_EAGAIN)
		return PHASE_OPEN;
	link->opening = NULL;
	if (result != 0 && result != LIBSSH2_ERROR_CHANNEL_FAILURE)
		link->session->broken = true;
	channel->base.state = result == 0 ? CHANNEL_OPEN : CHANNEL_REFUSED;
	if (result != 0)
		return PHASE_OVER;
	return channel->terminal != NULL ? PHASE_TERMINAL : PHASE_START;
}

static int send_request(struct lib_channel *channel)
{
	const char *kind = channel->subsystem ? "subsystem" : "exec";

	if (channel->phase == PHASE_TERMINAL)
		return libssh2_channel_request_pty_ex(channel->ssh, channel->terminal,
			(unsigned)strlen(channel->terminal), NULL, 0, channel->columns,
			channel->rows, 0, 0);
	return libssh2_channel_process_startup(channel->ssh, kind, (unsigned)strlen(kind),
		channel->command, (unsigned)strlen(channel->command));
}

static enum phase end(struct lib_channel *channel, int status)
{
	pump_free(&channel->pump);
	channel->base.status = status;
	channel->base.state = CHANNEL_ENDED;
	return PHASE_CLOSE;
}

/* A server that gives no terminal may still run the command. */
static enum phase step_request(struct lib_link *link, struct lib_channel *channel)
{
	if (link->requesting != channel && channel->dropped)
		return PHASE_CLOSE;
	if (link->requesting != channel && link->requesting != NULL)
		return channel->phase;
	link->requesting = channel;

	const int result = send_request(channel);
	if (result == LIBSSH2_ERROR_EAGAIN)
		return channel->phase;
	link->requesting = NULL;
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
	struct lib_link *link, struct lib_channel *channel, const struct pollset *set)
{
	if (channel->dropped)
		return PHASE_CLOSE;
	link->session->logging_in = false;
	if (channel->resized)
		channel->resized =
			libssh2_channel_request_pty_size_ex(channel->ssh, channel->columns,
				channel->rows, 0, 0) == LIBSSH2_ERROR_EAGAIN;
	if (pump_step(&channel->pump, link->session, channel->ssh, set))
		link->base.busy = true;
	if (!pump_is_done(&channel->pump) || libssh2_channel_wait_closed(channel->ssh) != 0)
		return PHASE_RUN;
	return end(channel, exit_status(link->session->ssh, channel->ssh));
}

static enum phase step_channel(
	struct lib_link *link, struct lib_channel *channel, const struct pollset *set)
{
	switch (channel->phase) {
	case PHASE_OPEN:
		return step_open(link, channel);
	case PHASE_TERMINAL:
	case PHASE_START:
		return step_request(link, channel);
	case PHASE_RUN:
		return step_run(link, channel, set);
	case PHASE_CLOSE:
		return libssh2_channel_free(channel->ssh) == LIBSSH2_ERROR_EAGAIN ? PHASE_CLOSE
										  : PHASE_OVER;
	default:
		return PHASE_OVER;
	}
}

static void remove_channel(struct lib_channel **at)
{
	struct lib_channel *channel = *at;

	*at = channel->next;
	free(channel->command);
	free(channel->terminal);
	free(channel);
}

/*
 * Any call may take in packets for every channel, after which poll shows nothing. So the link stays
 * busy until a whole pass neither moves anything nor gets a byte from the socket.
 */
static void lib_step(struct link *base, const struct pollset *set)
{
	struct lib_link *link = (struct lib_link *)base;
	struct lib_session *session = link->session;
	const uint64_t received = session->received;
	const size_t backlog = lib_session_backlog(session);

	base->busy = false;
	session->readable = pollset_ready(set, session->socket);
	lib_session_flush(session);
	base->busy = lib_session_backlog(session) < backlog;
	for (struct lib_channel **at = &link->channels; *at != NULL && !session->broken;) {
		const enum phase phase = step_channel(link, *at, set);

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
		lib_ping(base);
	lib_session_flush(session);
	base->heard = base->heard || session->received != received;
	base->busy = base->busy || session->received != received;
	base->dead = base->dead || session->broken;
}

static void lib_watch(struct link *base, struct pollset *set)
{
	const struct lib_link *link = (const struct lib_link *)base;

	pollset_add(set, link->session->socket,
		lib_session_backlog(link->session) > 0 ? POLLIN | POLLOUT : POLLIN);
	for (const struct lib_channel *channel = link->channels; channel != NULL;
		channel = channel->next)
		if (channel->phase == PHASE_RUN)
			pump_watch(&channel->pump, set);
}

static void lib_free(struct link *base)
{
	struct lib_link *link = (struct lib_link *)base;

	lib_session_free(link->session);
	while (link->channels != NULL)
		remove_channel(&link->channels);
	free(link);
}

struct link *lib_link_new(struct lib_session *session)
{
	static const struct link_ops ops = {.open = lib_open,
		.close = lib_close,
		.resize = lib_resize,
		.ping = lib_ping,
		.watch = lib_watch,
		.step = lib_step,
		.free = lib_free};
	struct lib_link *link = xcalloc(1, sizeof(*link));

	link->base = (struct link){
		.ops = &ops, .ping_rule = PING_ALWAYS, .warm_seconds = LINK_WARM_SECONDS};
	link->session = session;
	return &link->base;
}
