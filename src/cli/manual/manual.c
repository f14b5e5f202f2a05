/* What the manual says, in any format. */
#include "cli/manual.h"

#include <stdlib.h>

#include "cli/help.h"

struct term {
	const char *literal, *meaning;
};

static const char introduction[] =
	"`ccsync init` makes a folder a project, and gives it a destination on a cluster. The "
	"other commands then work from that folder or any below it. The first one logs in, and "
	"later ones reuse its connection.\n\n"
	"Results go to standard output. Progress, notes and errors go to standard error. Ctrl-C is "
	"safe at any moment: each file has its old or its new content, and the next run carries "
	"on.";

static const char option_rules[] =
	"Every command takes these, before or after its name, unless it gives the letter another "
	"meaning. Long options are not abbreviated. `--` ends the options.";

static const struct term statuses[] = {
	{"0", "all that was asked is done"},
	{"1", "something failed; the message names the path, the cause and the next step"},
	{"2", "wrong usage or configuration"},
	{"3",
		"something was left alone to protect it: a conflict, a large removal, or the code "
		"of a waiting job"},
	{"4", "could not connect or log in"},
	{"5", "a job that was waited for did not succeed"},
	{0},
};

static const struct term files[] = {
	{".ccsync/config", "the project's settings"},
	{".ccsyncignore", "rules in the syntax of .gitignore, which override all other rules"},
	{".ccsync/hooks/post-job", "runs once for each job, when its final logs have arrived"},
	{".ccsync/trash/", "on each side, what was replaced or removed in the last 30 days"},
	{".ccsync/previous/", "on each side, the part of the trash that is kept for a day"},
	{"slurm-logs/REMOTE/JOBID/", "fetched logs"},
	{"~/.config/ccsync/config", "settings for all projects"},
	{0},
};

static const struct term variables[] = {
	{"CCSYNC_HELPER", "the Linux helper to upload, in place of the installed one"},
	{"CCSYNC_POLL_SECONDS",
		"the longest pause between two questions to Slurm while waiting; 60"},
	{"CCSYNC_SSH_CONFIG", "a file to use in place of ~/.ssh/config"},
	{"NO_COLOR", "if it is not empty, results have no colour"},
	{"EDITOR, VISUAL",
		"the editor that browse opens; without them, sensible-editor, nano or vi"},
	{"XDG_CONFIG_HOME", "used in place of ~/.config"},
	{"XDG_RUNTIME_DIR", "holds the sockets of the kept logins"},
	{"XDG_STATE_HOME", "used in place of ~/.local/state"},
	{0},
};

static void write_terms(struct buf *out, const struct manual_format *format, const char *title,
	const char *heading, const struct term *term)
{
	format->section(out, title);
	format->list(out, heading);
	for (; term->literal != NULL; term++)
		format->term(out, term->literal, term->meaning);
}

static void write_options(
	struct buf *out, const struct manual_format *format, const struct command_option *spec)
{
	format->list(out, "Option");
	for (; spec->name != NULL; spec++) {
		char *label = help_option_label(spec);

		format->term(out, label, spec->help);
		free(label);
	}
}

static void write_command(
	struct buf *out, const struct manual_format *format, const struct command *command)
{
	char *synopsis = help_synopsis(command);

	format->command(out, command->name, synopsis);
	format->paragraphs(out, command->description);
	if (command->options != NULL)
		write_options(out, format, command->options);
	if (command->examples != NULL)
		format->examples(out, command->examples);
	free(synopsis);
}

void manual_write(
	struct buf *out, const struct manual_format *format, const struct command *const *table)
{
	format->begin(out, table);
	format->section(out, "Description");
	format->paragraphs(out, introduction);
	format->examples(out, help_first_steps);
	format->section(out, "Options");
	format->paragraphs(out, option_rules);
	write_options(out, format, command_global_options);
	for (; *table != NULL; table++) {
		const char *heading = command_group_heading(*table);

		if (heading != NULL)
			format->section(out, heading);
		write_command(out, format, *table);
	}
	write_terms(out, format, "Exit status", "Status", statuses);
	write_terms(out, format, "Files", "Path", files);
	write_terms(out, format, "Environment", "Variable", variables);
}
