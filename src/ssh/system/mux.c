/*
 * Sessions on an OpenSSH master. It is handed each channel's sockets and moves the bytes itself.
 * Speaking its protocol, rather than starting ssh for each, tells a refused session from a failed
 * command, and can never fall back to a second login.
 */
#undef _XOPEN_SOURCE
#define _XOPEN_SOURCE 700 /* for pseudo-terminals */
#include "ssh/system/mux.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "ccsync/os/file.h"
#include "ccsync/os/process.h"
#include "ssh/socket_dir.h"

#define MUX_VERSION 4U
#define MUX_HELLO 0x00000001U
#define MUX_NEW_SESSION 0x10000002U
#define MUX_ALIVE_CHECK 0x10000004U
#define MUX_NEW_FORWARD 0x10000008U
#define MUX_DENIED 0x80000002U
#define MUX_FAILURE 0x80000003U
#define MUX_EXIT 0x80000004U
#define MUX_ALIVE 0x80000005U
#define MUX_OPENED 0x80000006U
#define MUX_NO_ESCAPE 0xffffffffU

struct mux_channel {
	struct transport_channel base;
	struct mux_channel *next;
	struct ipc control;
	int theirs[3]; /* kept until the master has them, or macOS may shut them down */
	bool terminal;
};

struct mux {
	struct transport base;
	char *path;
	int exit_fd;
	pid_t master, owned;
	struct mux_channel *channels;
	struct transport_channel *ping;
};

static void mux_check(struct transport *transport)
{
	int fd = socket_dir_connect(((struct mux *)transport)->path);

	transport->dead = transport->dead || fd < 0;
	fd_close(&fd);
}

static void set_size(int terminal, uint32_t columns, uint32_t rows)
{
	const struct winsize size = {
		.ws_col = (unsigned short)columns, .ws_row = (unsigned short)rows};

	(void)ioctl(terminal, TIOCSWINSZ, &size);
}

/* The master learns a window's size only from the session's input, which must be a terminal. */
static bool use_terminal(struct mux_channel *channel, int *input, const struct ssh_request *request)
{
	int *near = &channel->base.fds[0];

	fd_close(near);
	fd_close(input);
	*near = posix_openpt(O_RDWR | O_NOCTTY);
	if (*near < 0 || grantpt(*near) != 0 || unlockpt(*near) != 0)
		return false;

	const char *name = ptsname(*near);
	*input = name != NULL ? open(name, O_RDWR | O_NOCTTY) : -1;
	set_size(*near, request->columns, request->rows);
	channel->terminal = true;
	return *input >= 0;
}

/* Once the master has copied its usual modes to the far terminal, ours only passes bytes on. */
static void make_raw(int terminal)
{
	struct termios modes;

	if (tcgetattr(terminal, &modes) != 0)
		return;
	cfmakeraw(&modes);
	(void)tcsetattr(terminal, TCSANOW, &modes);
}

static bool send_number(struct ipc *control, uint32_t type, uint32_t number)
{
	struct buf body = {0};

	buf_u32(&body, number);
	return ipc_send_and_free(control, type, &body);
}

/*
 * Nothing else is asked until the session is open. A master that fails to write an answer before
 * then, because we have hung up, exits with "no remote_id" and takes the login along.
 */
static bool ask_session(struct ipc *control, const struct ssh_request *request, const int fds[3])
{
	const char *terminal = request->terminal != NULL ? request->terminal : "";
	struct reader variables = request->variables;
	struct buf body = {0};

	buf_u32(&body, 1);       /* the request's number */
	buf_bytes(&body, "", 0); /* reserved */
	buf_u32(&body, request->terminal != NULL);
	buf_u32(&body, false);                                      /* X11 */
	buf_u32(&body, request->tag == NULL && !request->no_agent); /* if the master forwards it */
	buf_u32(&body, request->subsystem);
	buf_u32(&body, MUX_NO_ESCAPE);
	buf_bytes(&body, terminal, strlen(terminal));
	buf_bytes(&body, request->command, strlen(request->command));
	for (const char *variable = NULL; reader_text(&variables, &variable);)
		buf_bytes(&body, variable, strlen(variable));

	const bool ok = send_number(control, MUX_HELLO, MUX_VERSION) &&
		ipc_send(control, MUX_NEW_SESSION, &body) && ipc_pass_fd(control, fds[0]) &&
		ipc_pass_fd(control, fds[1]) && ipc_pass_fd(control, fds[2]);
	buf_free(&body);
	return ok;
}

/* What `ssh -W` asks for. It has no standard error. */
static bool ask_port(struct ipc *control, const struct ssh_request *request, const int fds[3])
{
	struct buf body = {0};

	buf_u32(&body, 1);       /* the request's number */
	buf_bytes(&body, "", 0); /* reserved */
	buf_bytes(&body, request->command, strlen(request->command));
	buf_u32(&body, request->port);

	const bool ok = send_number(control, MUX_HELLO, MUX_VERSION) &&
		ipc_send(control, MUX_NEW_FORWARD, &body) && ipc_pass_fd(control, fds[0]) &&
		ipc_pass_fd(control, fds[1]);
	buf_free(&body);
	return ok;
}

static struct transport_channel *mux_open(
	struct transport *transport, const struct ssh_request *request)
{
	struct mux *mux = (struct mux *)transport;
	struct mux_channel *channel = xcalloc(1, sizeof(*channel));
	int *theirs = channel->theirs;

	channel->next = mux->channels;
	mux->channels = channel;
	channel->control = ipc_of(-1);
	if (transport_channel_init(&channel->base, theirs) &&
		(request->terminal == NULL || use_terminal(channel, &theirs[0], request))) {
		channel->control = ipc_of(socket_dir_connect(mux->path));
		transport->dead = transport->dead ||
			!(request->port != 0 ? ask_port : ask_session)(
				&channel->control, request, theirs);
	} else {
		channel->base.state = TRANSPORT_REFUSED;
	}
	return &channel->base;
}

static void mux_close(struct transport *transport, struct transport_channel *base)
{
	struct mux_channel *channel = (struct mux_channel *)base;
	struct mux_channel **at = &((struct mux *)transport)->channels;

	while (*at != channel)
		at = &(*at)->next;
	*at = channel->next;
	ipc_close(&channel->control);
	transport_close_fds(base->fds);
	transport_close_fds(channel->theirs);
	free(channel);
}

static void mux_resize(struct transport *transport, struct transport_channel *base,
	uint32_t columns, uint32_t rows)
{
	const pid_t master = ((struct mux *)transport)->master;

	set_size(base->fds[0], columns, rows);
	if (master > 0)
		(void)kill(master, SIGWINCH);
}

/* No server has this subsystem, so the answer costs it no process. */
static void mux_ping(struct transport *transport)
{
	static const struct ssh_request request = {
		.command = "ccsync-ping", .subsystem = true, .tag = "ping"};
	struct mux *mux = (struct mux *)transport;

	if (mux->ping == NULL)
		mux->ping = mux_open(transport, &request);
}

static void mux_watch(struct transport *transport, struct pollset *set)
{
	const struct mux *mux = (const struct mux *)transport;

	pollset_add(set, mux->exit_fd, POLLIN);
	for (const struct mux_channel *channel = mux->channels; channel != NULL;
		channel = channel->next)
		pollset_add(set, channel->control.fd, POLLIN);
}

static void handle_message(struct mux *mux, struct mux_channel *channel, struct ipc_message message)
{
	uint32_t id = 0, value = 0;
	const bool has_value = reader_u32(&message.body, &id) && reader_u32(&message.body, &value);

	if (message.type == MUX_ALIVE && has_value)
		mux->master = (pid_t)value;
	if (message.type == MUX_EXIT && has_value)
		channel->base.status = (int)MIN_OF(value, 255);
	if (message.type == MUX_FAILURE || message.type == MUX_DENIED)
		channel->base.state = TRANSPORT_REFUSED;
	if (message.type == MUX_OPENED) {
		channel->base.state = TRANSPORT_OPEN;
		transport_close_fds(channel->theirs);
		if (channel->terminal) {
			make_raw(channel->base.fds[0]);
			/* The answer has the master's process id, for mux_resize. */
			(void)send_number(&channel->control, MUX_ALIVE_CHECK, 0);
		}
	}
	if (message.type == MUX_OPENED || message.type == MUX_FAILURE || message.type == MUX_EXIT)
		mux->base.heard = true;
}

static void mux_step(struct transport *transport, const struct pollset *set)
{
	struct mux *mux = (struct mux *)transport;
	struct ipc_message message;

	transport->dead = transport->dead || pollset_ready(set, mux->exit_fd);
	for (struct mux_channel *channel = mux->channels; channel != NULL;
		channel = channel->next) {
		if (!pollset_ready(set, channel->control.fd))
			continue;
		while (ipc_receive(&channel->control, 0, &message))
			handle_message(mux, channel, message);
		if (!channel->control.ended)
			continue;
		/* The master hangs up once it has written all of the session's output. */
		ipc_close(&channel->control);
		if (channel->base.state != TRANSPORT_REFUSED)
			channel->base.state = TRANSPORT_ENDED;
		if (channel->base.status == SSH_NO_STATUS)
			mux_check(transport);
	}
	if (mux->ping != NULL && mux->ping->state != TRANSPORT_OPENING) {
		mux_close(transport, mux->ping);
		mux->ping = NULL;
	}
}

static void mux_free(struct transport *transport)
{
	struct mux *mux = (struct mux *)transport;

	if (mux->ping != NULL)
		mux_close(transport, mux->ping);
	if (mux->owned > 0 && kill(mux->owned, SIGTERM) == 0)
		(void)process_wait(mux->owned);
	fd_close(&mux->exit_fd);
	free(mux->path);
	free(mux);
}

struct transport *mux_new(const char *path, pid_t owned, int exit_fd)
{
	static const struct transport_ops ops = {.open = mux_open,
		.close = mux_close,
		.resize = mux_resize,
		.ping = mux_ping,
		.check = mux_check,
		.watch = mux_watch,
		.step = mux_step,
		.free = mux_free};
	struct mux *mux = xcalloc(1, sizeof(*mux));

	mux->base = (struct transport){.ops = &ops,
		.ping_rule = owned > 0 ? TRANSPORT_PING_AFTER_SLEEP : TRANSPORT_PING_IN_USE,
		.warm_seconds = TRANSPORT_WARM_SECONDS};
	mux->path = xstrdup(path);
	mux->owned = owned;
	mux->exit_fd = exit_fd;
	return &mux->base;
}
