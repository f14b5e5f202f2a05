/* A logged-in connection inside the keeper, whichever transport carries it. Nothing blocks. */
#pragma once

#include <poll.h>

#include "ccsync/ssh/config.h"
#include "ccsync/ssh/dialog.h"

struct pollset {
	struct pollfd *items;
	size_t count, capacity;
};

/* Ignores a descriptor of -1. */
void pollset_add(struct pollset *set, int fd, short events);
/* True if the last poll reported anything for the descriptor. */
bool pollset_ready(const struct pollset *set, int fd);

enum channel_state { CHANNEL_OPENING, CHANNEL_REFUSED, CHANNEL_OPEN, CHANNEL_ENDED };

struct link_channel {
	enum channel_state state;
	int status; /* once it has ended */
	int fds[3]; /* the borrower's ends of standard input, output and error */
};

/* Makes the three pairs of sockets; `ours` gets the transport's ends. False if none are left. */
bool link_channel_init(struct link_channel *channel, int ours[3]);
void link_close_fds(int fds[3]);

struct link;

struct link_ops {
	struct link_channel *(*open)(struct link *, const struct ssh_request *);
	/* In any state. The caller forgets the channel. */
	void (*close)(struct link *, struct link_channel *);
	void (*resize)(struct link *, struct link_channel *, uint32_t columns, uint32_t rows);
	/* Sends something that the server must answer. */
	void (*ping)(struct link *);
	/* Finds out, without the network, if it is dead. May be NULL. */
	void (*check)(struct link *);
	void (*watch)(struct link *, struct pollset *);
	void (*step)(struct link *, const struct pollset *);
	void (*free)(struct link *);
};

enum ping_rule {
	PING_ALWAYS,
	PING_IN_USE,      /* pings leave a line in the server's log */
	PING_AFTER_SLEEP, /* the transport has pings of its own */
};

struct link {
	const struct link_ops *ops;
	enum ping_rule ping_rule;
	unsigned warm_seconds; /* how long an unused channel may stay open */
	bool dead;
	bool heard; /* the server sent something; the keeper clears it */
	bool busy;  /* step again without waiting */
};

enum { LINK_WARM_SECONDS = 20 * 60, LINK_CONNECT_SECONDS = 15 };
#define LINK_DOUBT_SECONDS 4.0

struct login {
	const struct ssh_options *options;
	const struct ssh_config *config;
	const char *socket; /* the keeper's; other files go beside it */
	struct dialog *dialog;
	char *needs_ssh; /* set by library_login when it leaves the login to ssh: the reason */
};

/* Through libssh2. With `needs_ssh` set, no login was tried and `err` is untouched. */
bool library_login(struct login *login, struct link **link, struct error *err);
/* Through a master process of the system's ssh that the keeper starts. */
bool system_login(struct login *login, struct link **link, struct error *err);
/* Through the user's own ControlMaster; NULL unless there is one and it reaches the server. */
struct link *system_join(const struct ssh_config *config);
