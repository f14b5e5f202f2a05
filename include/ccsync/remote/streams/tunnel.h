/*
 * Ports on this machine's loopback that lead to ports on the cluster. Each connection is a channel
 * that the server forwards, so its rules hold, and a slow one holds up no other.
 */
#pragma once

#include "ccsync/remote/remote.h"

struct tunnel_port {
	uint16_t local, remote; /* a `local` of 0 stands for any free one */
};

/* [LOCAL:]PORT */
bool tunnel_parse_port(const char *text, struct tunnel_port *port);

struct tunnel;

struct tunnel *tunnel_new(void);
void tunnel_free(struct tunnel *tunnel);
/* Listens on the local port, and sets it if it was 0. Connections wait until tunnel_serve. */
bool tunnel_add(struct tunnel *tunnel, struct tunnel_port *port, struct error *err);

/* Leads the ports to the login node. Fails if the site forbids that. */
bool tunnel_to_login_node(struct tunnel *tunnel, struct remote *remote, struct error *err);
/*
 * Leads them to the machine that the login node knows as `address`. `launcher` has the words that
 * run a program there, which is how its loopback is reached; if that fails, there is a warning.
 */
bool tunnel_to_node(struct tunnel *tunnel, struct remote *remote, const char *address,
	const struct strlist *launcher, struct error *err);
/* True while the program that the launcher started is running. */
bool tunnel_has_relay(const struct tunnel *tunnel);

/*
 * Serves connections until that program ends, or for `seconds` if that is not negative. Those that
 * are open go on with the next call, unless it fails.
 */
bool tunnel_serve(struct tunnel *tunnel, struct remote *remote, double seconds, struct error *err);
/* Passes on what is still on its way here, for at most `seconds`. Takes no more connections. */
void tunnel_drain(struct tunnel *tunnel, struct remote *remote, double seconds);
