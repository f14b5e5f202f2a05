/* Finding a way to the ports, and one loop for all of their connections. */
#include "ccsync/remote/streams/tunnel.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/fd.h"
#include "ccsync/os/fd_copy.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/tcp.h"
#include "ccsync/remote/address.h"
#include "remote/streams/relay.h"

/* The keeper's note that the server forwards to any port. */
#define ALLOWED_NOTE "forwarding"

/* Further connections wait their turn. */
enum { CONNECTIONS_MAX = 256, DESCRIPTORS_EACH = 8 };

/*
 * Channels to the relay are opened ahead, as many as a browser uses at once. That saves each
 * connection a round trip, and libssh2 opens only one channel at a time.
 */
enum { SPARES = 6 };

/* A browser takes "localhost" for either. */
static const char *const loopbacks[] = {"127.0.0.1", "::1"};

struct listener {
	struct tunnel_port port;
	int fds[COUNT_OF(loopbacks)];
	double quiet_until; /* it has warned, and a browser tries again and again */
};
static const double QUIET_SECONDS = 30;

struct connection {
	int client; /* -1 while it is a spare */
	size_t listener;
	struct ssh_channel *channel;
	bool open, over; /* the server has connected; it has closed the channel */
	struct fd_copy up, down;
};

struct tunnel {
	struct {
		struct listener *items;
		size_t count, capacity;
	} listeners;
	struct {
		struct connection *items;
		size_t count, capacity;
	} connections;
	size_t connections_max;
	char *address; /* of the machine that has the ports, as the login node knows it */
	struct relay relay;
};

/* What is polled: these, then each connection's, and then the listeners. */
enum { SLOT_KEEPER, SLOT_RELAY_OUT, SLOT_RELAY_ERRORS, FIXED_SLOTS };
enum { SLOT_CONTROL, SLOT_UP, SLOT_DOWN, CONNECTION_SLOTS };

bool tunnel_parse_port(const char *text, struct tunnel_port *port)
{
	const char *colon = strchr(text, ':');
	char *local = xstrndup(text, strcspn(text, ":"));

	*port = (struct tunnel_port){0};

	const bool ok = address_parse_port(colon != NULL ? colon + 1 : text, &port->remote) &&
		(strcmp(local, "0") == 0 || address_parse_port(local, &port->local));
	free(local);
	return ok;
}

struct tunnel *tunnel_new(void)
{
	struct tunnel *tunnel = xcalloc(1, sizeof(*tunnel));
	const size_t room = platform_raise_descriptor_limit() / DESCRIPTORS_EACH;

	tunnel->connections_max = MIN_OF(room, CONNECTIONS_MAX);
	return tunnel;
}

static void close_connection(struct connection *connection)
{
	fd_close(&connection->client);
	ssh_channel_close(connection->channel, false);
	buf_free(&connection->up.held);
	buf_free(&connection->down.held);
}

static bool is_spare(const struct connection *connection)
{
	return connection->client < 0;
}

/* Its spares are marked, and go with the next step. */
static void stop_relay(struct tunnel *tunnel)
{
	for (size_t i = 0; i < tunnel->connections.count; i++)
		tunnel->connections.items[i].over |= is_spare(&tunnel->connections.items[i]);
	relay_stop(&tunnel->relay);
}

static void close_connections(struct tunnel *tunnel)
{
	while (tunnel->connections.count > 0)
		close_connection(&tunnel->connections.items[--tunnel->connections.count]);
	relay_stop(&tunnel->relay);
}

static void stop_listening(struct tunnel *tunnel)
{
	for (size_t i = 0; i < tunnel->listeners.count; i++)
		for (size_t k = 0; k < COUNT_OF(loopbacks); k++)
			fd_close(&tunnel->listeners.items[i].fds[k]);
}

void tunnel_free(struct tunnel *tunnel)
{
	if (tunnel == NULL)
		return;
	close_connections(tunnel);
	stop_listening(tunnel);
	free(tunnel->connections.items);
	free(tunnel->listeners.items);
	free(tunnel->address);
	free(tunnel);
}

bool tunnel_add(struct tunnel *tunnel, struct tunnel_port *port, struct error *err)
{
	struct listener listener = {.port = *port};

	listener.fds[0] = tcp_listen(loopbacks[0], &listener.port.local);
	listener.fds[1] =
		listener.fds[0] >= 0 ? tcp_listen(loopbacks[1], &listener.port.local) : -1;
	/* Not every machine has IPv6. */
	if (listener.fds[0] >= 0 && (listener.fds[1] >= 0 || errno != EADDRINUSE)) {
		*port = listener.port;
		*ARRAY_PUSH(&tunnel->listeners) = listener;
		return true;
	}
	fd_close(&listener.fds[0]);
	if (errno == EADDRINUSE)
		(void)error_set(err, ERROR_FAILED, NULL, "port %u is in use on this laptop",
			listener.port.local);
	else
		(void)error_set(err, ERROR_FAILED, NULL, "cannot listen on port %u here: %s",
			listener.port.local, strerror(errno));
	return error_hint(err, "write 0:%u to take any free port, or LOCAL:%u to choose one",
		port->remote, port->remote);
}

static bool forbidden(
	const struct tunnel *tunnel, const struct remote *remote, uint16_t port, struct error *err)
{
	return error_set(err, ERROR_FAILED,
		"ask the site's support how it wants such servers reached; many have a web portal",
		"%s does not allow forwarding to port %u of %s", remote_label(remote), port,
		tunnel->address);
}

/* Connects and hangs up. */
static enum ssh_outcome try_port(
	const struct tunnel *tunnel, struct remote *remote, uint16_t port, struct error *err)
{
	const struct ssh_request request = {.command = tunnel->address, .port = port};
	struct ssh_channel *channel = NULL;
	const enum ssh_outcome outcome =
		host_open_channel(remote_host(remote), &request, &channel, err);

	ssh_channel_close(channel, false);
	return outcome;
}

/*
 * The relay is tried first, since it surely listens, and the user's server may take just one
 * connection. If it cannot be reached, it is stopped, and the site may yet allow these very ports.
 */
static bool check_allowed(struct tunnel *tunnel, struct remote *remote, struct error *err)
{
	const bool had_relay = tunnel_has_relay(tunnel);
	enum ssh_outcome outcome =
		had_relay ? try_port(tunnel, remote, tunnel->relay.port, err) : SSH_REFUSED;

	if (outcome == SSH_OPENED) {
		ssh_note(remote_host(remote)->connection, ALLOWED_NOTE, "yes");
		return true;
	}
	relay_stop(&tunnel->relay);
	for (size_t i = 0; outcome != SSH_LOST && i < tunnel->listeners.count; i++) {
		const uint16_t port = tunnel->listeners.items[i].port.remote;

		outcome = try_port(tunnel, remote, port, err);
		if (outcome == SSH_FORBIDDEN || (outcome == SSH_REFUSED && had_relay))
			return forbidden(tunnel, remote, port, err);
	}
	return outcome != SSH_LOST;
}

static void set_address(struct tunnel *tunnel, const char *address)
{
	stop_relay(tunnel);
	free(tunnel->address);
	tunnel->address = xstrdup(address);
}

bool tunnel_to_login_node(struct tunnel *tunnel, struct remote *remote, struct error *err)
{
	char *known = ssh_recall(remote_host(remote)->connection, ALLOWED_NOTE);

	set_address(tunnel, "localhost");

	const bool ok = known != NULL ||
		((relay_start(&tunnel->relay, remote, loopbacks[0], &(struct strlist){0}, err) ||
			 err->kind == ERROR_FAILED) &&
			check_allowed(tunnel, remote, err));
	relay_stop(&tunnel->relay);
	free(known);
	return ok;
}

static struct connection *add_connection(struct tunnel *tunnel, struct host *host, uint16_t port)
{
	struct connection *c = ARRAY_PUSH(&tunnel->connections);

	c->client = -1;
	if (tunnel_has_relay(tunnel))
		buf_add(&c->up.held, tunnel->relay.secret, PORT_RELAY_SECRET_LEN);
	c->channel = ssh_channel_request(host->connection,
		&(struct ssh_request){.command = tunnel->address, .port = port, .no_wait = true});
	return c;
}

/* Returns the oldest. */
static struct connection *keep_spares(struct tunnel *tunnel, struct host *host, size_t wanted)
{
	size_t oldest = tunnel->connections.count, count = 0;

	for (size_t i = oldest; i-- > 0;) {
		if (is_spare(&tunnel->connections.items[i]) && !tunnel->connections.items[i].over) {
			oldest = i;
			count++;
		}
	}
	for (; count < wanted; count++)
		(void)add_connection(tunnel, host, tunnel->relay.port);
	return &tunnel->connections.items[oldest];
}

bool tunnel_to_node(struct tunnel *tunnel, struct remote *remote, const char *address,
	const struct strlist *launcher, struct error *err)
{
	struct error why;

	set_address(tunnel, address);
	if (relay_start(&tunnel->relay, remote, address, launcher, &why)) {
		(void)error_set(&why, ERROR_FAILED, NULL,
			"the login node cannot connect to the helper there");
	} else if (why.kind != ERROR_FAILED) {
		*err = why;
		return false;
	}
	if (!check_allowed(tunnel, remote, err))
		return false;
	if (tunnel_has_relay(tunnel))
		(void)keep_spares(tunnel, remote_host(remote), SPARES);
	else
		log_warning("a server that listens only on the localhost of %s is out of reach, as "
			    "%s; have it listen on the node's own address",
			address, why.message);
	return true;
}

bool tunnel_has_relay(const struct tunnel *tunnel)
{
	return tunnel->relay.channel != NULL;
}

static void warn(const struct tunnel *tunnel, struct listener *listener, const char *why)
{
	if (clock_elapsed() < listener->quiet_until)
		return;
	listener->quiet_until = clock_elapsed() + QUIET_SECONDS;
	log_warning("cannot reach port %u of %s: %s", listener->port.remote, tunnel->address, why);
}

static void read_relay(struct tunnel *tunnel, int fd)
{
	if (!relay_read(&tunnel->relay, fd)) {
		stop_relay(tunnel);
		return;
	}
	for (uint16_t port; (port = relay_next_closed(&tunnel->relay)) != 0;)
		for (size_t i = 0; i < tunnel->listeners.count; i++)
			if (tunnel->listeners.items[i].port.remote == port)
				warn(tunnel, &tunnel->listeners.items[i],
					"nothing is listening there");
}

static void accept_one(struct tunnel *tunnel, struct host *host, size_t listener, int fd)
{
	const uint16_t port = tunnel->listeners.items[listener].port.remote;
	const int client = tcp_accept(fd);

	if (client < 0)
		return;

	struct connection *c = tunnel_has_relay(tunnel) ? keep_spares(tunnel, host, SPARES + 1)
							: add_connection(tunnel, host, port);
	c->client = c->up.from = c->down.to = client;
	c->listener = listener;
	if (tunnel_has_relay(tunnel))
		buf_u32(&c->up.held, port);
}

/* The keeper has answered. A connection that was refused is left without a channel. */
static bool take_answer(
	struct tunnel *tunnel, struct remote *remote, struct connection *c, struct error *err)
{
	struct listener *listener = &tunnel->listeners.items[c->listener];
	const enum ssh_outcome outcome =
		ssh_channel_await(remote_host(remote)->connection, &c->channel, err);

	if (outcome == SSH_FORBIDDEN)
		return forbidden(tunnel, remote, listener->port.remote, err);
	if (outcome == SSH_LOST)
		return false;
	if (outcome != SSH_OPENED) {
		if (!is_spare(c))
			warn(tunnel, listener, err->message);
		return true;
	}
	fd_set_nonblocking(c->channel->in);
	fd_set_nonblocking(c->channel->out);
	c->up.to = c->channel->in;
	c->down.from = c->channel->out;
	c->up.pass_end = c->down.pass_end = c->open = true;
	return true;
}

static bool step_connection(struct tunnel *tunnel, struct remote *remote, struct connection *c,
	const struct pollfd slots[CONNECTION_SLOTS], struct error *err)
{
	if (!c->open)
		return slots[SLOT_CONTROL].revents == 0 || take_answer(tunnel, remote, c, err);
	/* The relay sends nothing before it has the port, so on a spare that is its hanging up. */
	c->over = c->over || slots[SLOT_CONTROL].revents != 0 ||
		(is_spare(c) && slots[SLOT_DOWN].revents != 0);
	if (slots[SLOT_UP].revents != 0)
		(void)fd_copy_step(&c->up);
	if (slots[SLOT_DOWN].revents != 0 && !is_spare(c))
		(void)fd_copy_step(&c->down);
	return true;
}

/* Closing a channel before the server has would drop what the keeper has yet to send. */
static bool is_finished(const struct connection *c)
{
	return c->channel == NULL || c->down.write_error != 0 ||
		(c->over && (c->down.ended || is_spare(c)));
}

/* Returns their number. The caller frees them. */
static size_t list_slots(const struct tunnel *tunnel, const struct host *host, struct pollfd **out)
{
	const struct ssh_channel *relay = tunnel->relay.channel;
	const bool full = tunnel->connections.count >= tunnel->connections_max;
	const size_t count = FIXED_SLOTS + tunnel->connections.count * CONNECTION_SLOTS +
		tunnel->listeners.count * COUNT_OF(loopbacks);
	struct pollfd *slot = *out = xcalloc(count, sizeof(*slot));

	*slot++ = (struct pollfd){.fd = host->connection->keeper.fd, .events = POLLIN};
	*slot++ = (struct pollfd){.fd = relay != NULL ? relay->out : -1, .events = POLLIN};
	*slot++ = (struct pollfd){.fd = relay != NULL ? relay->errors : -1, .events = POLLIN};
	for (size_t i = 0; i < tunnel->connections.count; i++) {
		const struct connection *c = &tunnel->connections.items[i];
		const bool up = c->open && (!is_spare(c) || c->up.written < c->up.held.len);

		*slot++ = (struct pollfd){
			.fd = c->over ? -1 : c->channel->control.fd, .events = POLLIN};
		*slot++ = up ? fd_copy_wanted(&c->up) : (struct pollfd){.fd = -1};
		*slot++ = c->open ? fd_copy_wanted(&c->down) : (struct pollfd){.fd = -1};
	}
	for (size_t i = 0; i < tunnel->listeners.count; i++)
		for (size_t k = 0; k < COUNT_OF(loopbacks); k++)
			*slot++ =
				(struct pollfd){.fd = full ? -1 : tunnel->listeners.items[i].fds[k],
					.events = POLLIN};
	return count;
}

/* Waits once, for at most `milliseconds` unless that is negative, and does all that it can. */
static bool step(struct tunnel *tunnel, struct remote *remote, int milliseconds, struct error *err)
{
	struct pollfd *slots = NULL;
	const size_t count = list_slots(tunnel, remote_host(remote), &slots);
	const struct pollfd *slot = slots + FIXED_SLOTS;
	size_t kept = 0;

	(void)poll(slots, (nfds_t)count, milliseconds);

	bool ok = slots[SLOT_KEEPER].revents == 0 || ssh_lost(remote_label(remote), err);
	for (size_t i = SLOT_RELAY_OUT; i <= SLOT_RELAY_ERRORS; i++)
		if (slots[i].revents != 0 && tunnel_has_relay(tunnel))
			read_relay(tunnel, slots[i].fd);
	for (size_t i = 0; i < tunnel->connections.count; i++, slot += CONNECTION_SLOTS) {
		struct connection *c = &tunnel->connections.items[i];

		ok = ok && step_connection(tunnel, remote, c, slot, err);
		if (is_finished(c))
			close_connection(c);
		else
			tunnel->connections.items[kept++] = *c;
	}
	tunnel->connections.count = kept;
	for (size_t i = 0; ok && slot + i < slots + count; i++)
		if (slot[i].revents != 0)
			accept_one(
				tunnel, remote_host(remote), i / COUNT_OF(loopbacks), slot[i].fd);
	free(slots);
	return ok;
}

static int milliseconds_until(double deadline)
{
	return (int)(MAX_OF(deadline - clock_elapsed(), 0) * 1000) + 1;
}

bool tunnel_serve(struct tunnel *tunnel, struct remote *remote, double seconds, struct error *err)
{
	const double deadline = clock_elapsed() + seconds;
	const bool had_relay = tunnel_has_relay(tunnel);
	bool ok = true;

	while (ok && tunnel_has_relay(tunnel) == had_relay &&
		(seconds < 0 || clock_elapsed() < deadline))
		ok = step(tunnel, remote, seconds < 0 ? -1 : milliseconds_until(deadline), err);
	if (!ok)
		close_connections(tunnel);
	return ok;
}

static bool has_more_to_pass(const struct tunnel *tunnel)
{
	for (size_t i = 0; i < tunnel->connections.count; i++)
		if (!is_spare(&tunnel->connections.items[i]) &&
			!tunnel->connections.items[i].down.ended)
			return true;
	return false;
}

void tunnel_drain(struct tunnel *tunnel, struct remote *remote, double seconds)
{
	const double deadline = clock_elapsed() + seconds;
	struct error ignored;

	stop_listening(tunnel);
	while (has_more_to_pass(tunnel) && clock_elapsed() < deadline &&
		step(tunnel, remote, milliseconds_until(deadline), &ignored))
		continue;
}
