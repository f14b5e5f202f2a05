/*
 * What the helper does on a job's node for `forward`: it listens where the login node can reach it,
 * and passes each connection on to a port of its own machine. A connection starts with the secret,
 * and may then wait for any time before it gives the 32-bit port. The relay prints these lines:
 *
 *     PORT_RELAY_READY PORT SECRET    once, when it listens
 *     PORT_RELAY_CLOSED PORT          for each connection that found nothing there
 */
#pragma once

#include "ccsync/base/error.h"

#define PORT_RELAY_OPTION "--relay"
#define PORT_RELAY_READY "ccsync-relay-ready "
#define PORT_RELAY_CLOSED "ccsync-relay-closed "

enum { PORT_RELAY_SECRET_LEN = 32 };

/*
 * Listens on the first of the numeric `addresses`, which end with NULL. It looks for a port on the
 * loopback, and then on each of them. Returns when standard input ends; the process must then exit.
 */
bool port_relay_run(const char *const *addresses, struct error *err);
