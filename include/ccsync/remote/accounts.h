/* Users and groups of a host. They are looked up by a command, which not every account may run. */
#pragma once

#include "ccsync/remote/remote.h"

/* The home folder of `user`, which the caller frees. It is "" for the account's own. */
bool accounts_home(struct remote *remote, const char *user, char **home, struct error *err);

struct account_name {
	uint32_t id;
	char *name; /* the number, until it has been looked up */
};

struct account_names {
	struct account_name *items;
	size_t count, capacity;
};

/* Adds the id if it is new, and returns its name, which stays in the list. */
const char *accounts_name(struct account_names *names, uint32_t id);
/* Replaces the numbers with names, as far as the host will tell. One round trip. */
void accounts_look_up(
	struct remote *remote, struct account_names *users, struct account_names *groups);
void accounts_free(struct account_names *names);
