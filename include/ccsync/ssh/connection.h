/* A command's connection to a host, which a keeper holds. Each serves one thread at a time. */
#pragma once

#include <sys/types.h>

#include "ccsync/ssh/config.h"
#include "ccsync/ssh/ipc.h"

struct ssh_connection {
	struct ipc keeper;
	char *label, *user, *hostname, *socket;
	char *transport, *why; /* "libssh2" or "ssh", and the reason for it */
	pid_t pid;             /* the keeper's */
	uint32_t idle_seconds;
	bool fresh;     /* this process logged in */
	bool impatient; /* a silent link fails the work at once, and is not waited for */
};

/*
 * Finds the keeper, or starts one that logs in. Fails with ERROR_DISCONNECTED if the host could not
 * be reached, so that no login was tried, and with ERROR_CONNECT if one failed.
 */
bool ssh_connect(
	struct ssh_connection **connection, const struct ssh_options *options, struct error *err);
void ssh_close(struct ssh_connection *connection);

/* True if the last login there needed nobody, and was not ended by ssh_disconnect. */
bool ssh_may_log_in_again(const struct ssh_options *options);

/* Ends the host's keepers, or all for NULL, and adds "USER@HOSTNAME" to `closed` for each. */
bool ssh_disconnect(const struct ssh_options *options, struct strlist *closed, struct error *err);

/* Says whether later logins to this account should ask for SSH's compression. */
void ssh_compress_later_logins(const struct ssh_connection *connection, bool compress);

/* What was noted under `name` since the login, which the caller frees; NULL if nothing was. */
char *ssh_recall(struct ssh_connection *connection, const char *name);
/* Notes a text for the life of the login. */
void ssh_note(struct ssh_connection *connection, const char *name, const char *text);
