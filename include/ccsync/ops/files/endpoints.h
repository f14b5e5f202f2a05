/* Turns the operands of cp, ls, mkdir, mv, rm and browse into locations, connecting as needed. */
#pragma once

#include "ccsync/files/location.h"
#include "ccsync/remote/address.h"
#include "ccsync/storage/context.h"

/* A host with its settings, and a connection to it. */
struct endpoint {
	struct project project;
	struct destination destination; /* the project's, with the typed ssh options added */
	struct remote *remote;
	const struct address *address; /* the first that led here */
};

struct endpoint_operand {
	struct address address;
	struct endpoint *endpoint; /* NULL: this machine */
	struct location location;
};

enum endpoints_rule {
	ENDPOINTS_REMOTE, /* each is HOST:PATH or :PATH */
	ENDPOINTS_REMOVE, /* likewise, and all name the same host */
	ENDPOINTS_MOVE,   /* likewise, and the last is a target */
	ENDPOINTS_COPY,   /* any may be local, and the last has a connection of its own */
};

struct endpoints {
	/* The caller may set these first. They win over the settings. */
	struct strlist ssh_args;
	const char *ssh_config;
	enum remote_login login; /* unless it is REMOTE_LOGIN_ASK */
	/* One for each typed operand. */
	struct endpoint_operand *operands;
	size_t count;
	/* With ENDPOINTS_COPY: the remote of those sources that name the target's host, or NULL. */
	const struct remote *same_account;
};

/*
 * Checks every operand before it connects for any. No operand is the same as ":". `chosen_remote`
 * is the one that ":" stands for, or NULL for the default. Unless the rule is ENDPOINTS_REMOTE, a
 * :PATH that could also be meant from the current folder is refused. Close it even after a failure.
 */
bool endpoints_connect(struct endpoints *endpoints, const struct strlist *typed,
	const char *chosen_remote, enum endpoints_rule rule, struct error *err);
void endpoints_close(struct endpoints *endpoints);

/* Finds the settings for `endpoint->address`, and does not connect. Close it even after a failure.
 */
bool endpoint_select(const struct endpoints *endpoints, struct endpoint *endpoint,
	const char *chosen_remote, struct error *err);
void endpoint_close(struct endpoint *endpoint);

struct storage_context endpoint_storage(const struct endpoint *endpoint);
