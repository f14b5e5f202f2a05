/* ccsync rm. */
#include "ccsync/base/log.h"
#include "ccsync/cli/commands/files/endpoints.h"
#include "ccsync/cli/output.h"
#include "ccsync/files/manage.h"

static bool remove_all(
	const struct invocation *call, const struct endpoints *endpoints, struct error *err)
{
	const struct storage storage = endpoint_storage(endpoints->operands[0].endpoint);
	struct strlist paths = {0}, landmarks = {0}, removed = {0};
	const struct remove_options how = {
		.recursive = invocation_has(call, "recursive"),
		.missing_ok = invocation_has(call, "force"),
		.landmarks = &landmarks,
		.removed = &removed,
	};
	const bool ok = endpoints_expand(endpoints, endpoints->count, &paths, err) &&
		storage_landmarks(&storage, &landmarks, err) &&
		manage_remove(storage.remote, &paths, &how, err);

	for (size_t i = 0; ok && i < removed.count; i++)
		log_verbose("removed %s:%s", remote_label(storage.remote), removed.items[i]);
	if (ok)
		output_json(json_pack("{s:o}", "removed", json_texts(&removed)));
	strlist_free(&removed);
	strlist_free(&landmarks);
	strlist_free(&paths);
	return ok;
}

static int run(const struct invocation *call)
{
	struct endpoints endpoints = {0};
	struct error err;
	const bool ok = endpoints_open(&endpoints, call, OPERANDS_ONE_HOST, &err) &&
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
		(const struct option_spec[]){
			{"recursive", 'r', NULL, "remove folders, with all that they hold"},
			{"force", 'f', NULL, "accept paths that do not exist"},
			{0},
		},
	.examples =
		(const struct example[]){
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
