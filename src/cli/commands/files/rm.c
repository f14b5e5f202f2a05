/* ccsync rm. */
#include "ccsync/base/log.h"
#include "ccsync/ops/files.h"
#include "cli/command.h"
#include "cli/output.h"

static bool remove_all(
	const struct invocation *call, const struct endpoints *endpoints, struct error *err)
{
	const struct remote *remote = endpoints->operands[0].location.remote;
	struct strlist removed = {0};
	const bool ok = files_remove(endpoints, invocation_has(call, "recursive"),
		invocation_has(call, "force"), &removed, err);

	for (size_t i = 0; ok && i < removed.count; i++)
		log_verbose("removed %s:%s", remote_label(remote), removed.items[i]);
	if (ok)
		output_json(json_pack("{s:o}", "removed", json_texts(&removed)));
	strlist_free(&removed);
	return ok;
}

static int run(const struct invocation *call)
{
	struct endpoints endpoints = {0};
	struct error err;
	const bool ok = endpoints_connect(&endpoints, &call->operands, call->remote,
				ENDPOINTS_ONE_HOST, &err) &&
		remove_all(call, &endpoints, &err);

	endpoints_close(&endpoints);
	return ok ? STATUS_OK : output_error(&err);
}

const struct command command_rm = {
	.name = "rm",
	.operands = "[HOST]:PATH...",
	.summary = "remove files or folders on a host",
	.description =
		"Removes the paths for good: they do not go to a trash. Patterns are matched "
		"on the host. A link is removed, and never followed. If any path is missing "
		"or refused, nothing is removed.\n\n"
		"A home folder, a group's folder, a scratch folder and any folder above one "
		"are refused.",
	.options =
		(const struct command_option[]){
			{"recursive", 'r', NULL, "remove folders, with all that they hold"},
			{"force", 'f', NULL, "accept paths that do not exist"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync rm -r narval:scratch/runs/may", "remove a folder"},
			{"ccsync rm ':slurm-*.out'",
				"remove old logs from the project's destination"},
			{0},
		},
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_REMOTE_PATH,
	.run = run,
};
