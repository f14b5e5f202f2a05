/* A logged-in connection inside the keeper, whichever transport carries it. Nothing blocks. */
#pragma once

#include "ccsync/ssh/config.h"
#include "ssh/dialog.h"
#include "ssh/pollset.h"

enum transport_channel_state {
	TRANSPORT_OPENING,
	TRANSPORT_REFUSED,
	TRANSPORT_OPEN,
	TRANSPORT_ENDED
};

struct transport_channel {
	enum transport_channel_state state;
	int status;               /* once it has ended */
	enum ssh_outcome refusal; /* once a port was refused */
	int fds[3];               /* the command's ends of standard input, output and error */
};

/* Makes the three pairs of sockets; `ours` gets the transport's ends. False if none are left. */
bool transport_channel_init(struct transport_channel *channel, int ours[3]);
void transport_close_fds(int fds[3]);

struct transport;

struct transport_ops {
	struct transport_channel *(*open)(struct transport *, const struct ssh_request *);
	/* In any state. The caller forgets the channel. */
	void (*close)(struct transport *, struct transport_channel *);
	void (*resize)(
		struct transport *, struct transport_channel *, uint32_t columns, uint32_t rows);
	/* Sends something that the server must answer. */
	void (*ping)(struct transport *);
	/* Finds out, without the network, if it is dead. May be NULL. */
	void (*check)(struct transport *);
	void (*watch)(struct transport *, struct pollset *);
	void (*step)(struct transport *, const struct pollset *);
	void (*free)(struct transport *);
};

enum transport_ping_rule {
	TRANSPORT_PING_ALWAYS,
	TRANSPORT_PING_IN_USE,      /* pings leave a line in the server's log */
	TRANSPORT_PING_AFTER_SLEEP, /* the transport has pings of its own */
};

struct transport {
	const struct transport_ops *ops;
	enum transport_ping_rule ping_rule;
	unsigned warm_seconds; /* how long an unused channel may stay open */
	bool dead;
	bool heard; /* the server sent something; the keeper clears it */
	bool busy;  /* step again without waiting */
};

enum { TRANSPORT_WARM_SECONDS = 20 * 60, TRANSPORT_CONNECT_SECONDS = 15 };
#define TRANSPORT_DOUBT_SECONDS 4.0

/* What a transport needs to log in. */
struct transport_login {
	const struct ssh_options *options;
	const struct ssh_config *config;
	const char *socket; /* the keeper's; other files go beside it */
	struct dialog *dialog;
	char *needs_ssh; /* set by library_login when it leaves the login to ssh: the reason */
};
