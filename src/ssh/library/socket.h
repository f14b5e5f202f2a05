/* The socket on which libssh2 reaches the server. */
#pragma once

#include "ssh/transport.h"

/* A socket to the host: over TCP, or to its ProxyCommand or ProxyJump. */
bool library_socket_open(const struct transport_login *login, int *socket, struct error *err);
/* How long to wait for the host's greeting. */
double library_socket_timeout(const struct ssh_config *config);
