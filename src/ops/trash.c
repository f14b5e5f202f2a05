/* Reaches one side's trash through a session. */
#include "ccsync/ops/trash.h"

#include <stdlib.h>

#include "ccsync/base/text.h"
#include "ccsync/sync/tidy.h"
#include "ccsync/tree/local.h"

static bool with_side(const struct session *session, enum side side, session_work *work,
	void *context, struct error *err)
{
	if (side == SIDE_REMOTE)
		return session_with_pair(session, work, context, err);

	/* The project's own tree stands where the work expects the destination's. */
	const struct sync_pair pair = {.root = session->project.root,
		.checkout = session->project.checkout,
		.remote = local_tree_new(session->project.root)};
	const bool ok = work(&pair, context, err);

	tree_free(pair.remote);
	return ok;
}

static bool measure(const struct sync_pair *pair, void *size, struct error *err)
{
	return trash_measure(pair->remote, size, err);
}

static bool erase_all(const struct sync_pair *pair, void *context, struct error *err)
{
	(void)context;
	return tidy_empty(pair->remote, err);
}

bool trash_run(const struct session *session, enum side side, bool empty, struct trash_size *size,
	struct error *err)
{
	return with_side(session, side, measure, size, err) &&
		(!empty || with_side(session, side, erase_all, NULL, err));
}

char *trash_empty_command(const struct session *session, enum side side)
{
	const bool several = side == SIDE_REMOTE && session->project.destinations.count > 1;
	char *name = text_quote(session->destination->name);
	char *command = xasprintf("ccsync trash --empty --only %s%s%s",
		side == SIDE_LOCAL ? "here" : "cluster", several ? " -R " : "",
		several ? name : "");

	free(name);
	return command;
}

void trash_add_hint(const struct session *session, enum side side, struct error *err)
{
	struct trash_size size;
	struct error ignored;

	if (!trash_run(session, side, false, &size, &ignored) || size.files == 0)
		return;

	char *command = trash_empty_command(session, side), *before = xstrdup(err->hint);
	(void)error_hint(err, "the trash holds %s in %zu file%s, which `%s` frees; or %s",
		text_size(size.bytes).text, (size_t)size.files, text_plural(size.files), command,
		before);
	free(before);
	free(command);
}

static bool make_room(const struct sync_pair *pair, void *made, struct error *err)
{
	(void)err;
	*(bool *)made = tidy_make_room(pair, pair->remote);
	return true;
}

bool trash_make_room(const struct session *session, enum side side)
{
	struct error ignored;
	bool made = false;

	return with_side(session, side, make_room, &made, &ignored) && made;
}
