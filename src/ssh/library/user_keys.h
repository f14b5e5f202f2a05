/* The user's keys, in the order in which ssh would offer them. */
#pragma once

#include "ssh/library/session.h"

struct user_keys_entry {
	char *path; /* NULL for a key that only the agent has */
	struct buf public, private;
	struct libssh2_agent_publickey *in_agent;
	bool encrypted;
};

struct user_keys {
	struct user_keys_entry *items;
	size_t count, capacity;
	LIBSSH2_AGENT *agent;
	char *unusable; /* a key that ssh would offer and libssh2 cannot, in words; or NULL */
};

void user_keys_gather(
	struct user_keys *keys, LIBSSH2_SESSION *ssh, const struct ssh_config *config);
void user_keys_free(struct user_keys *keys);
