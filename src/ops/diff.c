/* A dry run of a push, and then the content of both sides of what it lists. */
#include "ccsync/ops/diff.h"

#include "ccsync/ops/push.h"
#include "ccsync/tree/local.h"

bool diff_run(const struct session *session, const struct sync_options *options,
	diff_visitor *visit, void *context, struct sync_result *result)
{
	struct tree *there = NULL;

	result->ok = push_preview(session, options, result) &&
		remote_tree(session->remote, session->destination->path, &there, &result->err);
	if (!result->ok)
		return false;

	struct tree *here = local_tree_new(session->project.root);

	strlist_add_all(&here->follow, &result->report.followed);
	strlist_add_all(&there->follow, &result->report.followed);
	result->ok = diff_report(here, there, &result->report, visit, context, &result->err);
	tree_free(there);
	tree_free(here);
	return result->ok;
}
