/* Starting a keeper, and speaking to the user for it while it logs in. */
#pragma once

#include "ccsync/ssh/config.h"

/* Returns once the keeper listens on `socket`. The caller holds that socket's lock. Sets
 * `*needed_user` if the login asked or said anything, or took as long as a tap on a phone. */
bool start_keeper(const struct ssh_options *options, const struct ssh_config *config,
	const char *socket, bool *needed_user, struct error *err);

/* Sets the error for SSH_LOGIN_NEVER with no connection open, and returns false. */
bool start_refuse(const struct ssh_options *options, struct error *err);
