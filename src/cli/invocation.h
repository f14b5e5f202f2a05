/* A command line that has been parsed. */
#pragma once

#include "ccsync/base/error.h"
#include "ccsync/base/strlist.h"

struct project;
struct session;

struct invocation_option {
	const struct command_option *spec;
	const char *value;
};

struct invocation {
	const struct command *command;
	struct {
		struct invocation_option *items; /* in the order typed */
		size_t count, capacity;
	} options;
	struct strlist operands, foreign;
	const char *remote; /* -R, or NULL */
	bool json;
	bool dashes; /* a -- ended the options */
};

/* By the option's long name. */
bool invocation_has(const struct invocation *call, const char *name);
/* The last value given, or NULL. */
const char *invocation_value(const struct invocation *call, const char *name);

/*
 * Makes the error's hint this very command with one more option, such as "-r", to be run for
 * `purpose`. Returns false.
 */
bool invocation_hint_option(
	const struct invocation *call, const char *option, const char *purpose, struct error *err);

/*
 * If all operands are :PATH or REMOTE:PATH in a destination, adds to `paths` what they stand for in
 * the project, and sets the call's remote to the one that they name, which lives in `project`.
 */
bool invocation_read_addresses(struct invocation *call, const struct project *project,
	struct strlist *paths, struct error *err);

/* Adds each of the typed paths or globs on the cluster to `paths`, relative to the project. */
bool invocation_patterns(const struct session *session, const struct strlist *typed,
	struct strlist *paths, struct error *err);

/* Starts a session in a project. Before it logs in, adds the operands to `paths`, relative to it.
 */
bool invocation_connect(const struct invocation *call, struct session *session,
	struct strlist *paths, struct error *err);
