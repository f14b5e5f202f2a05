/* ccsync diff */
#include "ccsync/ops/diff.h"

#include "ccsync/jobs/typed_ids.h"
#include "ccsync/ops/diff_job.h"
#include "cli/command.h"
#include "cli/commands/sync/report.h"
#include "cli/output.h"

static void show(void *files, const char *path, const struct buf *text)
{
	output_content(text->data, text->len);
	if (files != NULL) {
		struct buf copy = {0};

		buf_add(&copy, text->data, text->len);
		(void)json_array_append_new(files,
			json_pack("{s:o, s:o}", "path", json_text(path), "diff",
				json_text(buf_string(&copy))));
		buf_free(&copy);
	}
}

static bool read_job(const struct invocation *call, const struct project *project,
	const char *typed, struct diff_job_side *side, struct error *err)
{
	struct job_id id;

	side->remote = call->remote;
	if (!typed_ids_read_one(project, typed, &side->remote, &id, err))
		return false;
	side->number = id.number;
	return true;
}

static int run_for_job(const struct invocation *call)
{
	struct session session;
	struct strlist typed = {0}, paths = {0};
	struct error err;
	json_t *files = output_wants_json() ? json_array() : NULL;
	struct diff_job_request request = {.paths = &paths, .visit = show, .context = files};
	const bool two = call->operands.count > 0 && typed_ids_is_one(call->operands.items[0]);

	for (size_t i = two; i < call->operands.count; i++)
		strlist_add(&typed, call->operands.items[i]);

	const bool ok = session_select(&session, call->remote, SESSION_PROJECT, &err) &&
		read_job(call, &session.project, invocation_value(call, "job"), &request.old,
			&err) &&
		(!two ||
			read_job(call, &session.project, call->operands.items[0], &request.new,
				&err)) &&
		session_paths(&session, &typed, &paths, &err) &&
		diff_job_run(&session.project, &request, &err);
	const int status = ok ? STATUS_OK : output_error(&err);

	if (ok && files != NULL)
		output_json(json_pack("{s:o, s:O}", "remote",
			json_text(request.old.remote != NULL ? request.old.remote
							     : session.destination->name),
			"files", files));
	json_decref(files);
	strlist_free(&paths);
	strlist_free(&typed);
	session_close(&session);
	return status;
}

static int run_for_cluster(const struct invocation *call)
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

static int run(const struct invocation *call)
{
	if (!invocation_has(call, "job"))
		return run_for_cluster(call);
	if (!invocation_has(call, "checksum"))
		return run_for_job(call);

	struct error err;
	(void)error_set(&err, ERROR_USAGE, "leave out one of them",
		"--checksum is for a comparison with the cluster, and not with --job");
	return output_error(&err);
}

static const struct command_option option_specs[] = {
	{"job", 0, "JOBID", "compare that job's code with yours, or with a second job's",
		ARGUMENT_JOB},
	{"checksum", 0, NULL, "compare every file by its content, whatever its times say"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync diff", "see all differences"},
	{"ccsync diff train.py | less", "look at a conflict before you choose a version"},
	{"ccsync diff --job 4811023", "what you have changed since that job"},
	{"ccsync diff --job 4811023 4811090", "what changed between two jobs"},
	{0},
};

const struct command command_diff = {
	.name = "diff",
	.operands = "[PATH...]",
	.summary = "show the differences as a unified diff",
	.description = "Shows what `status` lists as a unified diff. Lines with `-` are the "
		       "cluster's, and lines with `+` are the laptop's. Binary files, symlinks and "
		       "files over 16 MiB are only said to differ.\n\n"
		       "With `--job`, the lines with `-` are those that the job was submitted "
		       "with. If the first operand is a job's id too, the lines with `+` are that "
		       "job's. This needs no connection.",
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
