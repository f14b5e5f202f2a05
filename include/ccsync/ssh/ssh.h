/* SSH as a source of streams: a connection that a keeper holds, and channels borrowed from it. */
#pragma once

#include <sys/types.h>

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"
#include "ccsync/base/strlist.h"
#include "ccsync/ssh/ipc.h"

enum ssh_transport { SSH_TRANSPORT_AUTO, SSH_TRANSPORT_LIBRARY, SSH_TRANSPORT_SYSTEM };
enum ssh_login { SSH_LOGIN_ASK, SSH_LOGIN_SILENT, SSH_LOGIN_NEVER };

/* Owns its strings. */
struct ssh_options {
	char *host;          /* [USER@]HOST */
	char *label;         /* for messages */
	char *config;        /* as ssh -F, or NULL */
	struct strlist args; /* more options for ssh */
	enum ssh_transport transport;
	enum ssh_login login;
	bool own_thread;       /* it counts as a process of its own in ssh_channel_open */
	uint32_t idle_seconds; /* 0: leave it as it is */
};

void ssh_options_free(struct ssh_options *options);

/* ---- Connections. Each serves one thread at a time. ---- */

struct ssh_connection {
	struct ipc keeper;
	char *label, *user, *hostname;
	char *transport, *why; /* "libssh2" or "ssh", and the reason for it */
	pid_t pid;             /* the keeper's */
	uint32_t idle_seconds;
	bool fresh; /* this process logged in */
};

/*
 * Finds the keeper, or starts one that logs in. Fails with ERROR_LINK if the host could not be
 * reached, so that no login was tried, and with ERROR_CONNECT if one failed.
 */
bool ssh_connect(
	struct ssh_connection **connection, const struct ssh_options *options, struct error *err);
void ssh_close(struct ssh_connection *connection);

/* Ends the host's keepers, or all for NULL, and adds "USER@HOSTNAME" to `closed` for each. */
bool ssh_disconnect(const struct ssh_options *options, struct strlist *closed, struct error *err);

/* What was noted under `name` since the login, which the caller frees; NULL if nothing was. */
char *ssh_recall(struct ssh_connection *connection, const char *name);
/* Notes a text for the life of the login. */
void ssh_note(struct ssh_connection *connection, const char *name, const char *text);

/* ---- Channels ---- */

enum { SSH_COMMAND_MAX = 30000, SSH_NO_STATUS = -1 };

struct ssh_request {
	const char *command; /* for the shell, or a subsystem's name; "": only a kept one will do */
	bool subsystem;
	bool no_wait;         /* do not wait for other commands to give up their channels */
	const char *tag;      /* if set, a channel that was kept under this tag will do */
	const char *terminal; /* if set, the $TERM of a pseudo-terminal */
	uint32_t columns, rows;
};

enum ssh_outcome {
	SSH_OPENED,
	SSH_FULL, /* the server allows no further channel */
	SSH_LOST, /* the connection is gone; nothing was run */
};

struct ssh_channel {
	int in, out, errors; /* the far program's standard input, output and error */
	struct buf memo;     /* travels with a kept channel */
	bool warm;           /* it was kept by an earlier borrower */
	struct ipc control;
};

/* A process that holds a channel never waits for another. Fills in `err` unless it is opened. */
enum ssh_outcome ssh_channel_open(struct ssh_connection *connection,
	const struct ssh_request *request, struct ssh_channel **channel, struct error *err);
void ssh_channel_end_input(struct ssh_channel *channel);
void ssh_channel_resize(struct ssh_channel *channel, uint32_t columns, uint32_t rows);
/* Once the output has ended: the exit status or SSH_NO_STATUS. False if the link was lost. */
bool ssh_channel_wait(struct ssh_channel *channel, int *status);
/* With `keep`, it stays open for the next request with its tag, and all that was written arrives.
 */
void ssh_channel_close(struct ssh_channel *channel, bool keep);

/* Sets the ERROR_LINK for a connection that broke, and returns false. */
bool ssh_lost(const char *label, struct error *err);

/* True if this process was started as a keeper or as ssh's askpass, and has done that work. */
bool ssh_serve_internal(int argc, char **argv, int *status);
