/* The ccsync program: prepares the process, reads the command line and runs one command. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/ops/follower/follower.h"
#include "ccsync/os/platform.h"
#include "ccsync/remote/remote.h"
#include "cli/background.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/output.h"
#include "cli/parser.h"
#include "cli/terminal.h"

enum { HELP_COLUMNS_MAX = 100 };

/* Otherwise the first file opened would take a standard stream's place, and receive its text. */
static bool open_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
			return false;
	return true;
}

static int show_help(const struct command *command, bool asked)
{
	const size_t columns = MIN_OF(terminal_columns(STDOUT_FILENO), HELP_COLUMNS_MAX);
	struct buf text = {0};

	if (command != NULL)
		help_command(&text, command, columns);
	else
		help_overview(&text, command_table, columns);
	if (asked)
		output_content(text.data, text.len);
	else
		(void)fputs(buf_string(&text), stderr);
	buf_free(&text);
	return asked ? STATUS_OK : STATUS_USAGE;
}

static int show_version(void)
{
	output_line("ccsync %s", CCSYNC_VERSION);
	output_json(json_pack("{s:s}", "version", CCSYNC_VERSION));
	return STATUS_OK;
}

static int run(struct parser *parser)
{
	const struct invocation *call = &parser->call;
	const bool wants_help = parser->help || invocation_has(call, "help");
	struct error err;
	const bool ok = parser_finish(parser, &err);

	output_start(call->json && !(ok && wants_help));
	if (!ok) {
		const int status = output_error(&err);

		return call->command != NULL && call->command->failure_status != 0
			? call->command->failure_status
			: status;
	}
	if (!wants_help && invocation_has(call, "version"))
		return show_version();
	if (wants_help || call->command == NULL)
		return show_help(call->command, wants_help);
	if (invocation_has(call, "verbose"))
		log_set_level(LOG_LEVEL_VERBOSE);
	else if (invocation_has(call, "quiet"))
		log_set_level(LOG_LEVEL_WARNING);
	return background_run_command(call);
}

int main(int argc, char **argv)
{
	struct parser parser = {.table = command_table};
	int internal = 0;

	(void)log_listen((struct log_listener){.receive = terminal_print_event});
	if (remote_serve_internal(argc, argv, &internal))
		return internal;
	if (!open_standard_streams())
		return STATUS_FAILED;
	platform_tune_heap();
	(void)signal(SIGPIPE, SIG_IGN);
	if (follower_run_if_asked(argc, argv, &internal))
		return internal;
	if (argc > 1 && strcmp(argv[1], COMPLETION_COMMAND) == 0)
		return completion_run((size_t)argc - 2, argv + 2);
	/* The name for programs that take no more than one word in place of ssh. */
	if (argc > 0 && strcmp(path_name(argv[0]), "ccsync-ssh") == 0)
		parser_feed(&parser, command_ssh.name);
	for (int i = 1; i < argc; i++)
		parser_feed(&parser, argv[i]);

	const int status = output_finish(run(&parser));
	parser_free(&parser);
	return status;
}
