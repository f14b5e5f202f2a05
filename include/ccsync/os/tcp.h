/* TCP sockets on numeric addresses, IPv4 or IPv6. Each returns -1 and sets errno if it fails. */
#pragma once

#include <stdint.h>

/* The socket does not block. A `*port` of 0 is replaced by the free one that was taken. */
int tcp_listen(const char *address, uint16_t *port);
/* These two give sockets that do not block, and that send small writes at once. */
int tcp_accept(int listener);
/* Waits until it is connected. */
int tcp_connect(const char *address, uint16_t port);
