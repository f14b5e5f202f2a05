/* ccsync diff */
#include "ccsync/sync/diff.h"

#include "ccsync/cli/commands/sync/report.h"
#include "ccsync/cli/output.h"
#include "ccsync/cli/session.h"
#include "ccsync/tree/local.h"

static void show(void *files, const struct sync_item *item, const struct buf *text)
{
	output_content(text->data, text->len);
	if (files != NULL) {
		struct buf copy = {0};

		buf_add(&copy, text->data, text->len);
		(void)json_array_append_new(files,
			json_pack("{s:o, s:o}", "path", json_text(item->path), "diff",
				json_text(buf_string(&copy))));
		buf_free(&copy);
	}
}

static bool show_all(struct session *session, const struct sync_report *report, struct error *err)
{
	struct tree *here = local_tree_new(session->project.root), *there = NULL;
	json_t *files = output_wants_json() ? json_array() : NULL;
	bool ok = remote_tree(session->remote, session->destination->path, &there, err);

	for (size_t i = 0; ok && i < report->followed.count; i++) {
		strlist_add(&here->follow, report->followed.items[i]);
		strlist_add(&there->follow, report->followed.items[i]);
	}
	ok = ok && diff_report(here, there, report, show, files, err);
	if (ok && files != NULL)
		output_json(json_pack("{s:o, s:O}", "remote", json_text(session->destination->name),
			"files", files));
	json_decref(files);
	tree_free(there);
	tree_free(here);
	return ok;
}

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct sync_result result = {0};
	const struct sync_options options = {.paths = call->operands.count > 0 ? &paths : NULL};
	int status = STATUS_OK;

	if (!session_open_for(&session, call, &paths, &result.err) ||
		!push_preview(&session, &options, &result) ||
		!show_all(&session, &result.report, &result.err))
		status = output_error(&result.err);
	else if (report_failures(&result.report))
		status = STATUS_FAILED;
	sync_result_free(&result);
	strlist_free(&paths);
	session_close(&session);
	return status;
}

static const struct example examples[] = {
	{"ccsync diff", "see all differences"},
	{"ccsync diff train.py | less", "look at a conflict before choosing a side"},
	{0},
};

const struct command command_diff = {
	.name = "diff",
	.operands = "[PATH...]",
	.summary = "show the differences as a unified diff",
	.description = "Shows what `status` lists as a unified diff. Lines with `-` are the "
		       "cluster's, and lines with `+` are yours. Binary files, links and files "
		       "over 16 MiB are only said to differ.",
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
