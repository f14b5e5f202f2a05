/* Finding a project's destination, and connecting to it. */
#include "ccsync/ops/session.h"

#include <stdlib.h>

#include "ccsync/config/destination.h"

bool session_select(
	struct session *session, const char *name, enum session_scope scope, struct error *err)
{
	*session = (struct session){0};
	if (!project_open(&session->project, err))
		return false;
	if (session->project.root == NULL && (scope == SESSION_PROJECT || name == NULL))
		return error_set(err, ERROR_USAGE,
			scope == SESSION_PROJECT ? "run `ccsync init HOST` in the project's folder"
						 : "name a host with -R, or run `ccsync init HOST` "
						   "in a project's folder",
			"this folder is not in a ccsync project");
	return project_destination(
		&session->project, name, scope == SESSION_ANY_HOST, &session->destination, err);
}

bool session_connect(struct session *session, struct error *err)
{
	return remote_open(&session->remote, &session->destination->ssh, err);
}

bool session_open(
	struct session *session, const char *name, enum session_scope scope, struct error *err)
{
	return session_select(session, name, scope, err) && session_connect(session, err);
}

void session_close(struct session *session)
{
	if (session->remote != NULL)
		remote_close(session->remote);
	project_free(&session->project);
	*session = (struct session){0};
}

bool session_paths(const struct session *session, const struct strlist *typed,
	struct strlist *paths, struct error *err)
{
	for (size_t i = 0; i < typed->count; i++) {
		char *path = NULL;

		if (!project_relative(&session->project, typed->items[i], &path, err))
			return false;
		strlist_take(paths, path);
	}
	return true;
}

struct pair_call {
	const struct session *session;
	session_work *work;
	void *context;
};

static bool call_with_pair(struct remote *remote, void *context, struct error *err)
{
	const struct pair_call *call = context;
	const struct session *session = call->session;
	char *address = destination_address(session->destination);
	struct sync_pair pair = {
		.root = session->project.root,
		.name = session->destination->name,
		.checkout = session->project.checkout,
		.address = address,
	};
	const bool ok = remote_tree(remote, session->destination->path, &pair.remote, err) &&
		call->work(&pair, call->context, err);

	tree_free(pair.remote);
	free(address);
	return ok;
}

bool session_with_pair(
	const struct session *session, session_work *work, void *context, struct error *err)
{
	struct pair_call call = {.session = session, .work = work, .context = context};

	return remote_retry(session->remote, call_with_pair, &call, err);
}
