/* Channels that a command gets from its keeper, each with a program or a port at the far end. */
#pragma once

#include "ccsync/os/stream.h"
#include "ccsync/ssh/connection.h"

enum { SSH_COMMAND_MAX = 30000, SSH_NO_STATUS = -1 };

struct ssh_request {
	/*
	 * For the shell, or a subsystem's name. "" is the login shell, or with `tag` means that
	 * only a kept channel will do.
	 */
	const char *command;
	bool subsystem;
	uint16_t port; /* if not 0, connect to this port of the host that `command` names */
	bool no_agent; /* even if the login forwards the user's agent */
	struct reader variables; /* "NAME=VALUE" texts, for the server to take or leave */
	bool no_wait;            /* do not wait for other commands to give up their channels */
	const char *tag;         /* if set, a channel that was kept under this tag will do */
	const char *terminal;    /* if set, the $TERM of a pseudo-terminal */
	uint32_t columns, rows;
};

enum ssh_outcome {
	SSH_OPENED,
	SSH_FULL, /* the server allows no further channel */
	SSH_LOST, /* the connection is gone; nothing was run */
	/* For a port. OpenSSH's master does not tell the last two apart, and gives the first. */
	SSH_REFUSED,
	SSH_FORBIDDEN,   /* the server does not forward to it */
	SSH_UNREACHABLE, /* the server tried, and could not connect */
};

struct ssh_channel {
	int in, out, errors; /* the far program's standard input, output and error */
	struct buf saved;    /* what the last user of a kept channel left for the next */
	bool warm;           /* it was kept by an earlier command */
	struct ipc control;
	int sent; /* the keeper's end of `control`, until the keeper has answered */
};

/* A process that holds a channel never waits for another. Fills in `err` unless it is opened. */
enum ssh_outcome ssh_channel_open(struct ssh_connection *connection,
	const struct ssh_request *request, struct ssh_channel **channel, struct error *err);
/* The same in two halves. The second closes and clears `*channel` unless it is opened. */
struct ssh_channel *ssh_channel_request(
	struct ssh_connection *connection, const struct ssh_request *request);
enum ssh_outcome ssh_channel_await(
	struct ssh_connection *connection, struct ssh_channel **channel, struct error *err);
/* True if its program has ended, or the connection is lost. Does not wait. */
bool ssh_channel_has_ended(const struct ssh_channel *channel);
void ssh_channel_end_input(struct ssh_channel *channel);
void ssh_channel_resize(struct ssh_channel *channel, uint32_t columns, uint32_t rows);
/* Once the output has ended: the exit status or SSH_NO_STATUS. False if the connection was lost. */
bool ssh_channel_wait(struct ssh_channel *channel, int *status);
/* With `keep`, it stays open for the next request with its tag, and nothing written is lost. */
void ssh_channel_close(struct ssh_channel *channel, bool keep);

/* Sets the ERROR_DISCONNECTED for a connection that broke, and returns false. */
bool ssh_lost(const char *label, struct error *err);

/* Pings the server, and waits a few seconds for it. Sets `err` unless the link is up. */
enum stream_link ssh_check_link(struct ssh_connection *connection, struct error *err);
