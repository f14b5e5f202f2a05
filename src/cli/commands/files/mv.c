/* ccsync mv. */
#include "ccsync/base/log.h"
#include "ccsync/ops/files.h"
#include "cli/command.h"
#include "cli/output.h"

static bool move_all(
	const struct invocation *call, const struct endpoints *endpoints, struct error *err)
{
	const struct endpoint_operand *target = &endpoints->operands[endpoints->count - 1];
	struct strlist paths = {0};
	struct short_text note = {0};
	const bool ok = files_move(endpoints, invocation_has(call, "force"), &paths, &note, err);

	if (!ok && err->kind == ERROR_CONFLICT && err->fault == FAULT_EXISTS)
		(void)invocation_hint_option(call, "-f", "to replace it for good", err);
	for (size_t i = 0; ok && i < paths.count; i++)
		log_verbose("moved %s:%s", remote_label(target->location.remote), paths.items[i]);
	if (ok && note.text[0] != '\0')
		log_note("moved; %s", note.text);
	if (ok)
		output_json(json_pack("{s:o,s:o}", "moved", json_texts(&paths), "to",
			json_text(target->location.path)));
	strlist_free(&paths);
	return ok;
}

static int run(const struct invocation *call)
{
	struct endpoints endpoints = {0};
	struct error err;
	const bool ok = endpoints_connect(
				&endpoints, &call->operands, call->remote, ENDPOINTS_MOVE, &err) &&
		move_all(call, &endpoints, &err);

	endpoints_close(&endpoints);
	return ok ? STATUS_OK : output_error(&err);
}

const struct command command_mv = {
	.name = "mv",
	.operands = "[HOST]:SOURCE... [HOST]:TARGET",
	.summary = "move or rename files on a host",
	.description =
		"Renames SOURCE, or moves each SOURCE into the folder TARGET. Patterns are "
		"matched on the host. Nothing is replaced without `-f`.\n\n"
		"What moves into a group's folder takes that group, so that the right quota is "
		"charged. Between two disks, such as scratch and a project space, the host "
		"copies and verifies everything before it removes the original.",
	.options =
		(const struct command_option[]){
			{"force", 'f', NULL, "replace a file that is in the way"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync mv :outputs :outputs-june",
				"rename a folder in the project's destination"},
			{"ccsync mv narval:scratch/best.pt narval:projects/def-prof/alice/",
				"save a result from scratch"},
			{0},
		},
	.min_operands = 2,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_REMOTE_PATH,
	.run = run,
};
