/* What most commands start with: the project, one of its destinations, and a connection to it. */
#pragma once

#include "ccsync/cli/command.h"
#include "ccsync/config/project.h"
#include "ccsync/sync/sync.h"

struct session {
	struct project project;
	const struct destination *destination;
	struct remote *remote;
	bool json;
};

enum session_scope {
	SESSION_PROJECT,  /* the command needs a project */
	SESSION_ANY_HOST, /* -R [USER@]HOST will do */
};

/* Connects to the destination that -R names, or the default one. Close it even after a failure. */
bool session_open(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err);
/* Its two halves, for a command that has more to check before a login is spent. */
bool session_find(struct session *session, const struct invocation *call, enum session_scope scope,
	struct error *err);
bool session_connect(struct session *session, struct error *err);
/* session_open in a project, with session_paths for the operands in between. */
bool session_open_for(struct session *session, const struct invocation *call, struct strlist *paths,
	struct error *err);
void session_close(struct session *session);

/* Adds each typed path to `paths`, relative to the project. */
bool session_paths(const struct session *session, const struct strlist *typed,
	struct strlist *paths, struct error *err);

typedef bool sync_function(const struct sync_pair *, const struct sync_options *,
	struct sync_report *, struct error *);

/* Runs sync_push or sync_pull against the destination, again if the link drops. Prints nothing. */
bool session_sync(struct session *session, sync_function *sync, const struct sync_options *options,
	struct sync_report *report, struct error *err);

/*
 * A whole push as the user sees it: progress, storage checks, notes and the summary line, all on
 * standard error. Returns the exit status. The caller frees the report. With `options->only`,
 * nothing is said if there was nothing to do.
 */
int session_push(
	struct session *session, const struct sync_options *options, struct sync_report *report);

enum direction { DIRECTION_PUSH, DIRECTION_PULL };

/* Lists what a sync would do, and returns the exit status that it would have. */
int session_preview(
	struct session *session, enum direction direction, const struct sync_options *options);
