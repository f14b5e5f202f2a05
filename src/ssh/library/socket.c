/* A socket that leads to the server. */
#include "ssh/library/socket.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/process.h"

#define UNREACHABLE_HINT "check the host's name, the network or VPN, and the cluster's status"

enum { PROXY_SECONDS = 300 };
static const double NEXT_ADDRESS_SECONDS = 4;

double library_socket_timeout(const struct ssh_config *config)
{
	uint64_t seconds = 0;

	if (text_parse_u64(ssh_config_get(config, "connecttimeout"), &seconds) && seconds > 0)
		return (double)MIN_OF(seconds, SECONDS_PER_DAY);
	return ssh_config_has_proxy(config) ? PROXY_SECONDS : TRANSPORT_CONNECT_SECONDS;
}

/* Returns the socket, or -1 with errno set. */
static int connect_to(const struct addrinfo *address, struct dialog *dialog, double seconds)
{
	const int on = 1;
	int fd = socket(address->ai_family, SOCK_STREAM, 0), failure = ETIMEDOUT;
	socklen_t size = sizeof(failure);

	if (fd < 0)
		return -1;
	fd_set_cloexec(fd);
	fd_set_nonblocking(fd);
	(void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	if (connect(fd, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)
		failure = errno;
	else if (dialog_wait(dialog, fd, POLLOUT, seconds))
		(void)getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &size);
	if (failure != 0)
		fd_close(&fd);
	errno = failure;
	return fd;
}

static bool open_tcp(const struct transport_login *login, int *socket, struct error *err)
{
	const char *host = ssh_config_get(login->config, "hostname");
	const char *port = ssh_config_get(login->config, "port");
	const char *family = ssh_config_get(login->config, "addressfamily");
	const double seconds = library_socket_timeout(login->config);
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *addresses = NULL;

	if (strcmp(family, "any") != 0)
		hints.ai_family = strcmp(family, "inet6") == 0 ? AF_INET6 : AF_INET;

	const int failure = getaddrinfo(host, port, &hints, &addresses);
	if (failure != 0)
		return error_set(err, ERROR_DISCONNECTED, UNREACHABLE_HINT,
			"cannot find the host %s: %s", host, gai_strerror(failure));
	for (const struct addrinfo *at = addresses; at != NULL && *socket < 0; at = at->ai_next)
		*socket = connect_to(at, login->dialog,
			at->ai_next != NULL ? MIN_OF(seconds, NEXT_ADDRESS_SECONDS) : seconds);

	const bool ok = *socket >= 0 ||
		error_set(err, ERROR_DISCONNECTED, UNREACHABLE_HINT,
			"cannot connect to %s (%s port %s): %s", login->options->label, host, port,
			strerror(errno));
	freeaddrinfo(addresses);
	return ok;
}

/* As ssh does it: the last jump host forwards, and those before it are its own jumps. */
static void jump_command(struct strlist *argv, const struct transport_login *login)
{
	char *jumps =
		ssh_config_expand(login->config, ssh_config_get(login->config, "proxyjump"), false);
	char *comma = strrchr(jumps, ',');
	const char *last = comma != NULL ? comma + 1 : jumps;

	strlist_add(argv, "ssh");
	if (login->options->config != NULL)
		strlist_take(argv, xasprintf("-F%s", login->options->config));
	if (comma != NULL)
		strlist_take(argv, xasprintf("-J%.*s", (int)(comma - jumps), jumps));
	strlist_take(argv,
		xasprintf("-W[%s]:%s", ssh_config_get(login->config, "hostname"),
			ssh_config_get(login->config, "port")));
	strlist_add(argv, "--");
	/* Only the form of a URI has room for a port. */
	strlist_take(argv,
		xasprintf("%s%s",
			strchr(last, ':') != NULL && !text_starts_with(last, "ssh://") ? "ssh://"
										       : "",
			last));
	free(jumps);
}

static void proxy_command(struct strlist *argv, const struct ssh_config *config)
{
	const char *shell = getenv("SHELL");
	char *line = ssh_config_expand(config, ssh_config_get(config, "proxycommand"), false);

	strlist_add(argv, shell != NULL && shell[0] != '\0' ? shell : "/bin/sh");
	strlist_add(argv, "-c");
	strlist_take(argv, xasprintf("exec %s", line));
	free(line);
}

static bool open_proxy(const struct transport_login *login, int *socket, struct error *err)
{
	struct strlist argv = {0};
	int ends[2] = {-1, -1};
	pid_t pid = -1;

	if (ssh_config_is_on(login->config, "proxycommand"))
		proxy_command(&argv, login->config);
	else
		jump_command(&argv, login);

	const struct process_spec spec = {.argv = (const char *const *)argv.items};
	const bool ok =
		(platform_socketpair(ends) || fault_errno_error(err, "run", argv.items[0])) &&
		process_start(&spec, (const int[]){ends[1], ends[1], STDERR_FILENO}, &pid, err);
	fd_close(&ends[1]);
	*socket = ends[0];
	if (ok)
		fd_set_nonblocking(*socket);
	strlist_free(&argv);
	return ok;
}

bool library_socket_open(const struct transport_login *login, int *socket, struct error *err)
{
	return ssh_config_has_proxy(login->config) ? open_proxy(login, socket, err)
						   : open_tcp(login, socket, err);
}
