/* A transport through the control socket of an OpenSSH master (its PROTOCOL.mux, version 4). */
#pragma once

#include "ssh/transport.h"

/*
 * For a master that is our child, `owned` is its id and `lifeline` a descriptor that ends with it;
 * the transport takes over both. For the user's own they are 0 and -1.
 */
struct transport *mux_new(const char *path, pid_t owned, int exit_fd);
