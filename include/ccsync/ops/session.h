/* What most use cases start with: the project, one of its destinations, and a connection to it. */
#pragma once

#include "ccsync/config/project.h"
#include "ccsync/storage/context.h"
#include "ccsync/sync/sync.h"

struct session {
	struct project project;
	const struct destination *destination;
	struct remote *remote;
	bool has_turn; /* it is submitting a job, and holds the lock of push_take_turn */
};

static inline struct storage_context session_storage(const struct session *session)
{
	return (struct storage_context){.project = &session->project,
		.destination = session->destination,
		.remote = session->remote};
}

enum session_scope {
	SESSION_PROJECT,  /* the work needs a project */
	SESSION_ANY_HOST, /* a [USER@]HOST will do */
};

/*
 * Connects to the destination called `name`, or for NULL to the default one, of the project that
 * holds the current folder. Close the session even after a failure.
 */
bool session_open(
	struct session *session, const char *name, enum session_scope scope, struct error *err);
/* Its two halves, for a caller that has more to check before logging in. */
bool session_select(
	struct session *session, const char *name, enum session_scope scope, struct error *err);
bool session_connect(struct session *session, struct error *err);
void session_close(struct session *session);

/* Adds each typed path to `paths`, relative to the project. */
bool session_paths(const struct session *session, const struct strlist *typed,
	struct strlist *paths, struct error *err);

/*
 * A command to paste, such as "ccsync push --force ../a": `words`, the remote unless it is the
 * default, and the project's `paths` (or NULL) as seen from the current folder. The caller frees
 * it.
 */
char *session_command(
	const struct session *session, const char *words, const struct strlist *paths);
/* Appends a space and one such path. */
void session_add_path(const struct session *session, struct buf *command, const char *path);

typedef bool session_work(const struct sync_pair *pair, void *context, struct error *err);

/* Calls `work` with the project and its destination, and again if the link drops. */
bool session_with_pair(
	const struct session *session, session_work *work, void *context, struct error *err);
