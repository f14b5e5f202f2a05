/* Turns the operands of cp, ls, mkdir, mv, rm and browse into locations, connecting as needed. */
#pragma once

#include "ccsync/cli/command.h"
#include "ccsync/files/location.h"
#include "ccsync/remote/address.h"
#include "ccsync/storage/storage.h"

/* A host with its settings, and a connection to it. */
struct endpoint {
	struct project project;
	struct destination destination; /* the project's, with the typed ssh options added */
	struct remote *remote;
	const struct address *address; /* the first that led here */
};

struct operand {
	struct address address;
	struct endpoint *endpoint; /* NULL: this machine */
	struct location location;
};

enum operand_rule {
	OPERANDS_REMOTE,   /* each is HOST:PATH or :PATH */
	OPERANDS_ONE_HOST, /* likewise, and all name the same host */
	OPERANDS_COPY,     /* any may be local, and the last has a connection of its own */
};

struct endpoints {
	/* The caller may set these first. They win over the settings. */
	struct strlist ssh_args;
	const char *ssh_config;
	enum remote_login login; /* unless it is REMOTE_LOGIN_ASK */
	/* One for each typed operand. */
	struct operand *operands;
	size_t count;
};

/*
 * Checks every operand before it connects for any. No operand is the same as ":". Close it even
 * after a failure.
 */
bool endpoints_open(struct endpoints *endpoints, const struct invocation *call,
	enum operand_rule rule, struct error *err);
void endpoints_close(struct endpoints *endpoints);

/* Adds what the first `count` operands stand for, as wildcards_expand does. */
bool endpoints_expand(
	const struct endpoints *endpoints, size_t count, struct strlist *paths, struct error *err);

struct storage endpoint_storage(const struct endpoint *endpoint);

/* Warns of a target on scratch, and keeps a tree off nearline. */
struct admission {
	struct storage storage;
	struct short_text note; /* for the summary line */
	bool passed[2];         /* for files, and for a tree */
};

bool admission_open(
	struct admission *admission, const struct endpoint *endpoint, struct error *err);
/* The `admit` of a copy or a move, whose context is an open admission. */
bool admission_check(void *context, const char *path, bool tree, struct error *err);
/* The `fits` of a copy, with the same context. */
bool admission_fits(
	void *context, const char *root, uint64_t bytes, uint64_t files, struct error *err);
