/* ccsync shell: a login shell on the cluster. */
#include "cli/commands/cluster/attach.h"

static int run(const struct invocation *call)
{
	return attach_command(call, NULL);
}

const struct command command_shell = {
	.name = "shell",
	.operands = "",
	.summary = "open a shell in the destination folder",
	.description =
		"Opens your login shell on the cluster, with no new login, and exits with its "
		"status. It starts in the destination folder, or in the home folder if `-R` names "
		"a host that is not one of the project's remotes. Its terminal follows the size of "
		"yours.",
	.options = (const struct command_option[]){ATTACH_JOB_OPTION, {0}},
	.examples = (const struct command_example[]){{"ccsync shell",
							     "work on the cluster, as for salloc"},
		{"ccsync shell --job 4811023", "look around on a running job's node"},
		{"ccsync shell -R narval", "outside a project"}, {0}},
	.run = run,
};
