/* Each connection has a thread, so that none waits for another. */
#include "ccsync/os/port_relay.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/fd.h"
#include "ccsync/os/fd_copy.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/tcp.h"

enum { CONNECTIONS_MAX = 512, STACK_BYTES = 256 * 1024, FULL_WAIT_MS = 50 };
static const double GREETING_SECONDS = 10;

/* Threads use it until the process ends. */
static struct {
	char secret[PORT_RELAY_SECRET_LEN];
	const char *const *addresses;
	atomic_int connections;
} relay;

/* Frees the line. */
static void say(char *line)
{
	(void)fd_write(STDOUT_FILENO, line, strlen(line));
	free(line);
}

/* A negative `seconds` is no limit. */
static bool read_whole(int client, uint8_t *bytes, size_t n, double seconds)
{
	const double deadline = clock_elapsed() + seconds;

	for (size_t got = 0; got < n;) {
		const int left =
			seconds < 0 ? -1 : (int)(MAX_OF(deadline - clock_elapsed(), 0) * 1000);

		if (poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, left) <= 0)
			return false;

		const ssize_t step = read(client, bytes + got, n - got);
		if (step <= 0)
			return false;
		got += (size_t)step;
	}
	return true;
}

/* Other users can connect too, so they get little time, and learn nothing from how long it took. */
static bool read_greeting(int client, uint32_t *port)
{
	uint8_t secret[PORT_RELAY_SECRET_LEN], number[sizeof(*port)];
	unsigned difference = 0;

	if (!read_whole(client, secret, sizeof(secret), GREETING_SECONDS))
		return false;
	for (size_t i = 0; i < PORT_RELAY_SECRET_LEN; i++)
		difference |= secret[i] ^ (uint8_t)relay.secret[i];
	return difference == 0 && read_whole(client, number, sizeof(number), -1) &&
		reader_u32(&(struct reader){number, sizeof(number)}, port) && *port <= UINT16_MAX;
}

static int connect_here(uint16_t port)
{
	int server = tcp_connect("127.0.0.1", port);

	if (server < 0)
		server = tcp_connect("::1", port);
	for (const char *const *address = relay.addresses; server < 0 && *address != NULL;
		address++)
		server = tcp_connect(*address, port);
	if (server < 0)
		say(xasprintf(PORT_RELAY_CLOSED "%u\n", port));
	return server;
}

/* A server that stops reading may still have an answer on its way. */
static void pass_bytes(int client, int server)
{
	struct fd_copy up = {.from = client, .to = server, .pass_end = true};
	struct fd_copy down = {.from = server, .to = client, .pass_end = true};

	while (!(up.ended && down.ended) && down.write_error == 0) {
		struct pollfd wanted[] = {fd_copy_wanted(&up), fd_copy_wanted(&down)};

		(void)poll(wanted, COUNT_OF(wanted), -1);
		if (wanted[0].revents != 0)
			(void)fd_copy_step(&up);
		if (wanted[1].revents != 0)
			(void)fd_copy_step(&down);
	}
	buf_free(&up.held);
	buf_free(&down.held);
}

/* Takes over the allocated descriptor. */
static void *serve(void *context)
{
	int *client = context;
	uint32_t port = 0;
	int server = read_greeting(*client, &port) ? connect_here((uint16_t)port) : -1;

	if (server >= 0)
		pass_bytes(*client, server);
	fd_close(&server);
	fd_close(client);
	free(client);
	relay.connections--;
	return NULL;
}

static void accept_one(int listener)
{
	int *client = xmalloc(sizeof(*client));
	pthread_attr_t attributes;
	pthread_t thread;

	(void)pthread_attr_init(&attributes);
	(void)pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	(void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
	relay.connections++;
	*client = tcp_accept(listener);
	if (*client < 0 || pthread_create(&thread, &attributes, serve, client) != 0) {
		relay.connections--;
		fd_close(client);
		free(client);
		clock_sleep((double)FULL_WAIT_MS / 1000.0);
	}
	(void)pthread_attr_destroy(&attributes);
}

bool port_relay_run(const char *const *addresses, struct error *err)
{
	uint16_t port = 0;
	int listener = tcp_listen(addresses[0], &port);

	if (listener < 0)
		return fault_errno_error(err, "listen on", addresses[0]);
	(void)platform_raise_descriptor_limit();
	relay.addresses = addresses;
	platform_random(relay.secret, sizeof(relay.secret));
	for (size_t i = 0; i < sizeof(relay.secret); i++)
		relay.secret[i] = (char)('a' + (relay.secret[i] & 0xf));
	say(xasprintf(PORT_RELAY_READY "%u %.*s\n", port, PORT_RELAY_SECRET_LEN, relay.secret));
	for (;;) {
		const bool full = relay.connections >= CONNECTIONS_MAX;
		struct pollfd wanted[] = {{.fd = STDIN_FILENO, .events = POLLIN},
			{.fd = full ? -1 : listener, .events = POLLIN}};

		(void)poll(wanted, COUNT_OF(wanted), full ? FULL_WAIT_MS : -1);
		if (wanted[0].revents != 0)
			break;
		if (wanted[1].revents != 0)
			accept_one(listener);
	}
	fd_close(&listener);
	return true;
}
