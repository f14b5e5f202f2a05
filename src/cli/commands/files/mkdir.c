/* ccsync mkdir. */
#include "ccsync/base/log.h"
#include "ccsync/ops/files.h"
#include "cli/command.h"
#include "cli/output.h"

static int run(const struct invocation *call)
{
	const bool parents = invocation_has(call, "parents");
	struct endpoints endpoints = {0};
	struct strlist made = {0};
	struct error err;
	const bool connected = endpoints_connect(
		&endpoints, &call->operands, call->remote, ENDPOINTS_REMOTE, &err);
	const bool ok = connected && files_make_folders(&endpoints, parents, &made, &err);

	for (size_t i = 0; i < made.count; i++)
		log_verbose("made %s", made.items[i]);
	if (ok)
		output_json(json_pack("{s:o}", "folders", json_texts(&made)));
	else if (connected && !parents && err.fault == FAULT_MISSING)
		(void)invocation_hint_option(call, "-p", "to make the folders above it too", &err);
	strlist_free(&made);
	endpoints_close(&endpoints);
	return ok ? STATUS_OK : output_error(&err);
}

const struct command command_mkdir = {
	.name = "mkdir",
	.operands = "[HOST]:PATH...",
	.summary = "make folders on a host",
	.description = "Makes each folder in turn, and stops at the first that fails. Inside a "
		       "group's folder, a new folder has that group and setgid.",
	.options =
		(const struct command_option[]){
			{"parents", 'p', NULL,
				"make missing parents, and accept a folder that exists"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync mkdir -p narval:scratch/runs/june",
				"make a folder and its parents"},
			{"ccsync mkdir :logs", "make one in the project's destination"},
			{0},
		},
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_REMOTE_PATH,
	.run = run,
};
