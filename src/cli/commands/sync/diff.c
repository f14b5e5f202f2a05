/* ccsync diff */
#include "ccsync/ops/diff.h"

#include "cli/command.h"
#include "cli/commands/sync/report.h"
#include "cli/output.h"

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

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct sync_result result = {0};
	json_t *files = output_wants_json() ? json_array() : NULL;
	const struct sync_options options = {.paths = call->operands.count > 0 ? &paths : NULL,
		.checksum = invocation_has(call, "checksum")};
	int status = STATUS_OK;

	if (invocation_connect(call, &session, &paths, &result.err) &&
		diff_run(&session, &options, show, files, &result)) {
		if (files != NULL)
			output_json(json_pack("{s:o, s:O}", "remote",
				json_text(session.destination->name), "files", files));
		status = report_failures(&result.report) ? STATUS_FAILED : STATUS_OK;
	} else {
		status = output_error(&result.err);
	}
	json_decref(files);
	sync_result_free(&result);
	strlist_free(&paths);
	session_close(&session);
	return status;
}

static const struct command_option option_specs[] = {
	{"checksum", 0, NULL, "compare every file by its content, whatever its times say"},
	{0},
};

static const struct command_example examples[] = {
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
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
