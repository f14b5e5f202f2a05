/* The keeper's loop, and what it says to the commands that are attached. */
#include "ssh/keeper/keeper.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ssh/keeper/channel_pool.h"
#include "ssh/keeper/keepalive.h"
#include "ssh/socket_dir.h"

/* How often to look at the clock while an answer is awaited, in seconds. */
#define PING_CHECK_SECONDS 0.5

/*
 * Half of the descriptors that the keeper does not need for itself go to commands, and half to
 * channels. A few are left for telling further commands to wait.
 */
enum {
	OWN_DESCRIPTORS = 24,
	TURNED_AWAY_MAX = 4,
	DESCRIPTORS_PER_CLIENT = 3,
	DESCRIPTORS_PER_CHANNEL = 8
};

enum client_state { CLIENT_NEW, CLIENT_GREETED, CLIENT_WELCOME };

struct client {
	struct ipc ipc;
	enum client_state state;
	uint64_t owner;
	struct ipc ping; /* on which it waits for a sign of life from the server */
};

struct kept_note {
	char *name, *text;
};

struct server {
	struct keeper *keeper;
	struct stat socket; /* to tell it from a successor's */
	struct channel_pool pool;
	struct keepalive keepalive;
	struct pollset set;
	struct {
		struct client *items;
		size_t count, capacity;
	} clients;
	size_t clients_max;
	struct {
		struct kept_note *items;
		size_t count, capacity;
	} notes;
	double used_at;    /* by the wall clock, which counts sleep */
	double checked_at; /* when the socket was last looked for */
	bool served;       /* the command that started it has come */
	bool stopping;
};

static struct keepalive_time time_now(void)
{
	return (struct keepalive_time){
		.elapsed = clock_elapsed(), .wall = (double)clock_wall_ns() / NS_PER_SECOND};
}

static bool owns_socket(const struct server *s)
{
	struct stat st;

	return s->keeper->listener >= 0 && lstat(s->keeper->socket, &st) == 0 &&
		st.st_ino == s->socket.st_ino && st.st_dev == s->socket.st_dev;
}

/* Takes no more commands. Those that are attached may finish. */
static void stop_listening(struct server *s)
{
	if (owns_socket(s))
		socket_dir_remove(s->keeper->socket);
	fd_close(&s->keeper->listener);
}

static size_t count_admitted(const struct server *s)
{
	size_t count = 0;

	for (size_t i = 0; i < s->clients.count; i++)
		count += s->clients.items[i].state != CLIENT_NEW && !s->clients.items[i].ipc.ended;
	return count;
}

static bool handle_hello(struct server *s, struct client *client, struct reader body)
{
	struct transport *transport = s->keeper->transport;
	const char *version = NULL;
	uint32_t idle_seconds = 0;

	if (!reader_text(&body, &version) || strcmp(version, PROTOCOL_VERSION) != 0) {
		stop_listening(s);
		return false;
	}
	if (!reader_u64(&body, &client->owner) || !reader_u32(&body, &idle_seconds))
		return false;
	if (count_admitted(s) >= s->clients_max) {
		(void)ipc_send(&client->ipc, PROTOCOL_WAITING, NULL);
		return false;
	}
	if (idle_seconds != 0)
		s->keeper->idle_seconds = idle_seconds;
	client->state = CLIENT_GREETED;
	if (transport->ops->check != NULL)
		transport->ops->check(transport);
	return true;
}

static void welcome(struct server *s, struct client *client)
{
	const struct keeper *keeper = s->keeper;
	struct buf body = {0};

	buf_text(&body, keeper->user);
	buf_text(&body, keeper->hostname);
	buf_text(&body, keeper->transport_name);
	buf_text(&body, keeper->why);
	buf_u32(&body, (uint32_t)getpid());
	buf_u32(&body, keeper->idle_seconds);
	(void)ipc_send_and_free(&client->ipc, PROTOCOL_WELCOME, &body);
	client->state = CLIENT_WELCOME;
	s->served = true;
}

static struct kept_note *find_note(struct server *s, const char *name)
{
	for (size_t i = 0; i < s->notes.count; i++)
		if (strcmp(s->notes.items[i].name, name) == 0)
			return &s->notes.items[i];

	struct kept_note *note = ARRAY_PUSH(&s->notes);
	note->name = xstrdup(name);
	return note;
}

static bool handle_note(struct server *s, struct client *client, struct ipc_message message)
{
	const char *name = NULL, *text = NULL;
	struct buf body = {0};

	if (!reader_text(&message.body, &name))
		return false;

	struct kept_note *note = find_note(s, name);
	if (message.type == PROTOCOL_NOTE && reader_text(&message.body, &text)) {
		free(note->text);
		note->text = xstrdup(text);
		return true;
	}
	if (note->text != NULL)
		buf_text(&body, note->text);
	return ipc_send_and_free(&client->ipc, PROTOCOL_NOTE, &body);
}

static bool handle_stop(struct server *s, struct client *client)
{
	struct buf body = {0};

	buf_printf(&body, "%s@%s", s->keeper->user, s->keeper->hostname);
	buf_u8(&body, 0);
	(void)ipc_send_and_free(&client->ipc, PROTOCOL_STOP, &body);
	s->stopping = true;
	return true;
}

/* False if the client is to be dropped. */
static bool handle_message(struct server *s, struct client *client, struct ipc_message message)
{
	if (message.type == PROTOCOL_STOP)
		return handle_stop(s, client);
	if (client->state != CLIENT_WELCOME)
		return message.type == PROTOCOL_HELLO && handle_hello(s, client, message.body);
	if (message.type == PROTOCOL_NOTE || message.type == PROTOCOL_RECALL)
		return handle_note(s, client, message);
	if (message.type != PROTOCOL_OPEN && message.type != PROTOCOL_PING)
		return false;

	const int answer = ipc_take_fd(&client->ipc);
	if (message.type == PROTOCOL_OPEN) {
		channel_pool_request(&s->pool, client->owner, message.body, answer);
	} else {
		ipc_close(&client->ping);
		client->ping = ipc_of(answer);
		s->keeper->transport->ops->ping(s->keeper->transport);
	}
	/* Without the socket no answer can come, and the client would wait for ever. */
	return answer >= 0;
}

static void close_client(struct client *client)
{
	ipc_close(&client->ipc);
	ipc_close(&client->ping);
}

static void read_clients(struct server *s)
{
	size_t kept = 0;

	for (size_t i = 0; i < s->clients.count; i++) {
		struct client *client = &s->clients.items[i];
		struct ipc_message message;
		bool ok = true;

		if (pollset_ready(&s->set, client->ipc.fd))
			while (ok && ipc_receive(&client->ipc, 0, &message))
				ok = handle_message(s, client, message);
		if (!ok || client->ipc.ended)
			close_client(client);
	}
	for (size_t i = 0; i < s->clients.count; i++)
		if (!s->clients.items[i].ipc.ended)
			s->clients.items[kept++] = s->clients.items[i];
	s->clients.count = kept;

	const int fd = pollset_ready(&s->set, s->keeper->listener)
		? socket_dir_accept(s->keeper->listener)
		: -1;
	if (fd >= 0)
		*ARRAY_PUSH(&s->clients) = (struct client){.ipc = ipc_of(fd), .ping = ipc_of(-1)};
}

static void check_alive(struct server *s)
{
	struct transport *transport = s->keeper->transport;
	struct keepalive_input input = {.now = time_now(),
		.heard = transport->heard,
		.in_use = channel_pool_is_in_use(&s->pool),
		.wanted = channel_pool_has_requests(&s->pool)};

	for (size_t i = 0; i < s->clients.count; i++) {
		struct client *client = &s->clients.items[i];

		input.wanted = input.wanted || client->state == CLIENT_GREETED;
		if (input.heard && client->ping.fd >= 0) {
			(void)ipc_send(&client->ping, PROTOCOL_PING, NULL);
			ipc_close(&client->ping);
		}
	}
	transport->heard = false;

	const enum keepalive_action action = keepalive_step(&s->keepalive, &input);
	if (action == KEEPALIVE_PING)
		transport->ops->ping(transport);
	transport->dead = transport->dead || action == KEEPALIVE_DEAD;
}

static void wait_for_work(struct server *s)
{
	struct transport *transport = s->keeper->transport;
	const double tick = s->keepalive.pinged ? PING_CHECK_SECONDS
						: MIN_OF(KEEPALIVE_TICK, s->keeper->idle_seconds);

	s->set.count = 0;
	if (s->clients.count < s->clients_max + TURNED_AWAY_MAX)
		pollset_add(&s->set, s->keeper->listener, POLLIN);
	for (size_t i = 0; i < s->clients.count; i++)
		pollset_add(&s->set, s->clients.items[i].ipc.fd, POLLIN);
	transport->ops->watch(transport, &s->set);

	const double due = channel_pool_watch(&s->pool, &s->set);
	(void)poll(s->set.items, (nfds_t)s->set.count,
		transport->busy ? 0 : (int)(MIN_OF(due, tick) * 1000));
}

/* False once there is no reason to stay. */
static bool step(struct server *s)
{
	struct transport *transport = s->keeper->transport;
	const bool was_used = s->clients.count > 0 || channel_pool_is_in_use(&s->pool);

	wait_for_work(s);
	transport->ops->step(transport, &s->set);
	read_clients(s);
	check_alive(s);
	if (transport->dead || s->stopping)
		return false;

	const bool trusted = keepalive_is_trusted(&s->keepalive);
	const struct keepalive_time now = s->keepalive.last_step;

	for (size_t i = 0; trusted && i < s->clients.count; i++)
		if (s->clients.items[i].state == CLIENT_GREETED)
			welcome(s, &s->clients.items[i]);
	channel_pool_step(&s->pool, &s->set, trusted);
	if (now.elapsed - s->checked_at >= 1) {
		s->checked_at = now.elapsed;
		if (!owns_socket(s))
			stop_listening(s);
	}
	if (was_used)
		s->used_at = now.wall;
	if (s->clients.count > 0 || channel_pool_is_in_use(&s->pool))
		return true;
	return s->keeper->listener >= 0 &&
		now.wall - s->used_at < s->keeper->idle_seconds + (s->served ? 0 : KEEPALIVE_TICK);
}

void keeper_serve(struct keeper *keeper)
{
	const size_t half =
		(keeper->descriptors - MIN_OF(keeper->descriptors, OWN_DESCRIPTORS)) / 2;
	struct server s = {.keeper = keeper,
		.pool = {.transport = keeper->transport,
			.channels_max = MAX_OF(half / DESCRIPTORS_PER_CHANNEL, 1)},
		.clients_max = MAX_OF(half / DESCRIPTORS_PER_CLIENT, 1),
		.keepalive = keepalive_new(keeper->transport->ping_rule, time_now()),
		.used_at = time_now().wall};

	if (lstat(keeper->socket, &s.socket) == 0)
		while (step(&s))
			continue;
	/* In this order, whoever sees a channel break finds no keeper, and logs in afresh. */
	stop_listening(&s);
	channel_pool_free(&s.pool);
	keeper->transport->ops->free(keeper->transport);
	for (size_t i = 0; i < s.clients.count; i++)
		close_client(&s.clients.items[i]);
	for (size_t i = 0; i < s.notes.count; i++) {
		free(s.notes.items[i].name);
		free(s.notes.items[i].text);
	}
	free(s.clients.items);
	free(s.notes.items);
	free(s.set.items);
}
