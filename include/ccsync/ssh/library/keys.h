/* The user's keys, in the order in which ssh would offer them. */
#pragma once

#include "ccsync/ssh/library/session.h"

struct user_key {
	char *path; /* NULL for a key that only the agent has */
	struct buf public, private;
	struct libssh2_agent_publickey *in_agent;
	bool encrypted;
};

struct user_keys {
	struct user_key *items;
	size_t count, capacity;
	LIBSSH2_AGENT *agent;
	char *unusable; /* a key that ssh would offer and libssh2 cannot, in words; or NULL */
};

void keys_gather(struct user_keys *keys, LIBSSH2_SESSION *ssh, const struct ssh_config *config);
void keys_free(struct user_keys *keys);

/* Takes the session through every step that the server demands. */
bool keys_log_in(struct lib_session *session, const struct login *login,
	const struct user_keys *keys, struct error *err);
