/* The commands in the order of the help, and the options that they share. */
#include "cli/command.h"

const struct command *const command_table[] = {&command_init, &command_doctor, &command_connect,
	&command_disconnect, &command_push, &command_status, &command_diff, &command_pull,
	&command_restore, &command_trash, &command_submit, &command_jobs, &command_pull_logs,
	&command_rerun, &command_cancel, &command_run, &command_shell, &command_forward,
	&command_ssh, &command_cp, &command_browse, &command_ls, &command_du, &command_mkdir,
	&command_mv, &command_rm, &command_scratch, NULL};

const char *command_group_heading(const struct command *command)
{
	static const struct {
		const struct command *first;
		const char *heading;
	} groups[] = {
		{&command_init, "Set up and log in"},
		{&command_push, "Send code and fetch results"},
		{&command_submit, "Run jobs"},
		{&command_run, "Work on the cluster"},
		{&command_cp, "Copy and manage files"},
	};

	for (size_t i = 0; i < COUNT_OF(groups); i++)
		if (groups[i].first == command)
			return groups[i].heading;
	return NULL;
}

const struct command_option command_global_options[] = {
	{"remote", 'R', "NAME", "use this one remote; outside a project, NAME is a [USER@]HOST",
		ARGUMENT_REMOTE_NAME},
	{"json", 0, NULL, "print the result as JSON"},
	{"quiet", 'q', NULL, "print only results, warnings and errors"},
	{"verbose", 'v', NULL, "say more about what is done"},
	{"help", 'h', NULL, "show how to use a command"},
	{"version", 0, NULL, "show the version"},
	{0},
};
