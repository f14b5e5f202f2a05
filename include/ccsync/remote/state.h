/* A remote's insides, for src/remote alone. */
#pragma once

#include "ccsync/remote/line.h"
#include "ccsync/ssh/ssh.h"

struct remote {
	struct ssh_options options;
	bool no_helper;
	bool refused; /* the last login failed, so none is tried again */
	struct ssh_connection *connection;
	char *user, *transport_text;
	struct line *lines; /* the first serves; the rest are spent, but trees may point to them */
	char *why_sftp;
};

/* Opens a channel, logging in again first if the connection has gone since it was last used. */
enum ssh_outcome remote_borrow(struct remote *remote, const struct ssh_request *request,
	struct ssh_channel **channel, struct error *err);

/* The line that serves, or NULL. */
struct line *remote_line(struct remote *remote);
/* Sets `*helper` to the helper, which is started if need be, or to NULL where it cannot run. */
bool remote_helper(struct remote *remote, struct helper **helper, struct error *err);
