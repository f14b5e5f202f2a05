/* ccsync mkdir. */
#include "ccsync/files/mkdir.h"
#include "ccsync/base/log.h"
#include "ccsync/ops/files/endpoints.h"
#include "cli/command.h"
#include "cli/output.h"

static int run(const struct invocation *call)
{
	const bool parents = invocation_has(call, "parents");
	struct endpoints endpoints = {0};
	json_t *made = json_array();
	struct error err;
	bool ok = endpoints_connect(
		&endpoints, &call->operands, call->remote, ENDPOINTS_REMOTE, &err);

	for (size_t i = 0; ok && i < endpoints.count; i++) {
		ok = mkdir_folder(&endpoints.operands[i].location, parents, &err);
		if (ok) {
			log_verbose("made %s", call->operands.items[i]);
			json_array_append_new(made, json_text(endpoints.operands[i].location.path));
		}
	}
	if (ok)
		output_json(json_pack("{s:O}", "folders", made));
	json_decref(made);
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
