/* Users and groups of a host. They are looked up by a command, which not every account may run. */
#pragma once

#include "ccsync/remote/remote.h"

/* The home folder of `user`, which the caller frees. It is "" for the account's own. */
bool accounts_home(struct remote *remote, const char *user, char **home, struct error *err);

struct accounts_entry {
	uint32_t id;
	char *name; /* the number, until it has been looked up */
};

struct accounts_list {
	struct accounts_entry *items;
	size_t count, capacity;
};

/* Adds the id if it is new, and returns its name, which stays in the list. */
const char *accounts_name(struct accounts_list *names, uint32_t id);
/* Replaces the numbers with names, as far as the host will tell. One round trip. */
void accounts_look_up(
	struct remote *remote, struct accounts_list *users, struct accounts_list *groups);
void accounts_free(struct accounts_list *names);
