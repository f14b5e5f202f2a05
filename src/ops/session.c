/* Finding a project's destination, and connecting to it. */
#include "ccsync/ops/session.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/config/destination.h"
#include "ccsync/jobs/run_times.h"
#include "ccsync/select/selection.h"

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

		char *respelled = selection_respell(session->project.root, path);
		strlist_add(paths, respelled != NULL ? respelled : path);
		free(respelled);
		free(path);
	}
	return true;
}

static char *as_typed(const struct project *project, const char *path)
{
	char *above = xstrdup(project->here);
	struct buf typed = {0};

	for (; path_below(path, above) == NULL; (void)path_to_parent(above))
		buf_add_text(&typed, "../");

	const char *rest = path_below(path, above);
	/* Neither an option nor HOST:PATH. */
	if (typed.len == 0 && (rest[0] == '\0' || rest[0] == '-' || strchr(rest, ':') != NULL))
		buf_add_text(&typed, "./");
	buf_add_text(&typed, rest);
	free(above);
	return buf_detach(&typed);
}

/* What a terminal must not be sent is written as \xNN, which a shell reads only within $'...'. */
static void add_word(struct buf *command, const char *word)
{
	char *shown = text_escape(word);

	buf_u8(command, ' ');
	if (strcmp(shown, word) == 0) {
		text_quote_into(command, word);
	} else {
		buf_add_text(command, "$'");
		for (const unsigned char *c = (const unsigned char *)word; *c != '\0'; c++)
			if (*c < ' ' || *c > '~' || *c == '\'' || *c == '\\')
				buf_printf(command, "\\x%02x", *c);
			else
				buf_u8(command, *c);
		buf_u8(command, '\'');
	}
	free(shown);
}

void session_add_path(const struct session *session, struct buf *command, const char *path)
{
	char *typed = as_typed(&session->project, path);

	add_word(command, typed);
	free(typed);
}

char *session_command(const struct session *session, const char *words, const struct strlist *paths)
{
	struct buf command = {0};

	buf_printf(&command, "ccsync %s", words);
	if (session->destination != session->project.destinations.items) {
		buf_add_text(&command, " -R");
		add_word(&command, session->destination->name);
	}
	for (size_t i = 0; paths != NULL && i < paths->count; i++)
		session_add_path(session, &command, paths->items[i]);
	return buf_detach(&command);
}

static void list_jobs(const void *context, struct retention_jobs *jobs)
{
	const struct session *session = context;

	run_times_list(&session->project, session->destination->name, jobs);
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
		.list_jobs = list_jobs,
		.context = session,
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
