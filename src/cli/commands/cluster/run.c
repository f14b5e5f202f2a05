/* ccsync run: one command on the cluster. */
#include <string.h>

#include "ccsync/base/log.h"
#include "cli/commands/cluster/attach.h"

enum { STATUS_NOT_FOUND = 127 };

static int run(const struct invocation *call)
{
	const int status = attach_command(call, (const char *const *)call->operands.items);

	if (status == STATUS_NOT_FOUND && strchr(call->operands.items[0], ' ') != NULL)
		log_note("no shell reads the arguments; for a whole line, use: ccsync run bash -c "
			 "'LINE'");
	return status;
}

const struct command command_run = {
	.name = "run",
	.operands = "[--] COMMAND...",
	.summary = "run a command in the destination folder",
	.description = "Runs COMMAND on the cluster in your login environment, with no new login, "
		       "and exits with its status. It starts in the destination folder, or in the "
		       "home folder if `-R` names a host that is not one of the project's remotes. "
		       "It pushes first with `--push` or the setting `run_pushes`, and otherwise "
		       "says if edits are unsent.\n\n"
		       "Each argument arrives exactly as it is, so for pipes, globs and variables "
		       "run a shell. The command gets a terminal unless something is redirected.",
	.options =
		(const struct command_option[]){
			{"push", 0, NULL, "push first, and run it only if that succeeds"},
			{"no-push", 0, NULL, "do not push, whatever the settings say"},
			ATTACH_JOB_OPTION,
			{0},
		},
	.examples = (const struct command_example[]){{"ccsync run --push make -j4",
							     "push, and build on the login node"},
		{"ccsync run bash -c 'du -sh results/* | sort -h'", "use the cluster's shell"},
		{"ccsync run --job last nvidia-smi", "look at a running job's GPUs"},
		{"ccsync run -R narval module avail python", "outside a project"}, {0}},
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.style = PARSE_OPTIONS_FIRST,
	.run = run,
};
