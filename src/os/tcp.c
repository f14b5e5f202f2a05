/* No name is looked up here, since the static helper cannot load the host's name services. */
#include "ccsync/os/tcp.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "ccsync/os/fd.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static const int on = 1;

static in_port_t *port_of(union address *address)
{
	return address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port;
}

static socklen_t size_of(const union address *address)
{
	return address->any.sa_family == AF_INET ? sizeof(address->v4) : sizeof(address->v6);
}

static int open_socket(const char *text, uint16_t port, union address *address)
{
	*address = (union address){.v6 = {0}};
	if (inet_pton(AF_INET, text, &address->v4.sin_addr) == 1) {
		address->any.sa_family = AF_INET;
	} else if (inet_pton(AF_INET6, text, &address->v6.sin6_addr) == 1) {
		address->any.sa_family = AF_INET6;
	} else {
		errno = EADDRNOTAVAIL;
		return -1;
	}
	*port_of(address) = htons(port);
	return socket(address->any.sa_family, SOCK_STREAM, 0);
}

static int prepare(int fd)
{
	if (fd >= 0) {
		fd_set_cloexec(fd);
		fd_set_nonblocking(fd);
		(void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
	}
	return fd;
}

int tcp_listen(const char *address, uint16_t *port)
{
	union address own;
	socklen_t size = sizeof(own);
	int fd = open_socket(address, *port, &own);

	if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
		bind(fd, &own.any, size_of(&own)) == 0 && listen(fd, SOMAXCONN) == 0 &&
		getsockname(fd, &own.any, &size) == 0)
		*port = ntohs(*port_of(&own));
	else
		fd_close(&fd);
	return prepare(fd);
}

int tcp_accept(int listener)
{
	return prepare(accept(listener, NULL, NULL));
}

int tcp_connect(const char *address, uint16_t port)
{
	union address peer;
	int fd = open_socket(address, port, &peer);

	if (fd >= 0 && connect(fd, &peer.any, size_of(&peer)) != 0)
		fd_close(&fd);
	return prepare(fd);
}
