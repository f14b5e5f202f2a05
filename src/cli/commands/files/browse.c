/* ccsync browse. */
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/userdirs.h"
#include "cli/browse/screen.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/terminal.h"

/* With no operand, the remote pane starts in the folder that matches the current one. */
static bool browse(
	const struct endpoint_operand *operand, bool typed, const char *home, struct error *err)
{
	const struct endpoint *endpoint = operand->endpoint;
	const bool in_project =
		endpoint->project.root != NULL && endpoint->destination.path[0] != '\0';
	char *here = realpath(".", NULL);
	char *destination = path_from_tidy(home, endpoint->destination.path);
	char *there = typed ? path_from_tidy(home, operand->location.path)
			    : path_from_tidy(destination, in_project ? endpoint->project.here : "");
	struct browser browser = {
		.sides[SIDE_LOCAL] = {.label = "this laptop",
			.home = userdirs_home(),
			.project = in_project ? endpoint->project.root : NULL},
		.sides[SIDE_REMOTE] = {.label = remote_label(endpoint->remote),
			.home = home,
			.project = in_project ? destination : NULL},
	};

	remote_release_channels(endpoint->remote);
	browser_start(&browser, (const char *[]){here != NULL ? here : userdirs_home(), there});

	const bool ok = screen_run(&browser, endpoint, err);
	browser_free(&browser);
	free(there);
	free(destination);
	free(here);
	return ok;
}

static int run(const struct invocation *call)
{
	struct endpoints endpoints = {0};
	char *home = NULL;
	struct error err;
	bool ok = (!call->json && isatty(STDIN_FILENO) && terminal_is_capable(STDOUT_FILENO)) ||
		error_set(&err, ERROR_USAGE, "in a script, use `ccsync ls` and `ccsync cp`",
			"browse needs a terminal, and prints no JSON");

	ok = ok &&
		endpoints_connect(
			&endpoints, &call->operands, call->remote, ENDPOINTS_REMOTE, &err) &&
		location_resolve(&(struct location){endpoints.operands[0].location.remote, ""},
			&home, &err) &&
		browse(&endpoints.operands[0], call->operands.count > 0, home, &err);
	free(home);
	endpoints_close(&endpoints);
	return ok ? STATUS_OK : output_error(&err);
}

const struct command command_browse = {
	.name = "browse",
	.operands = "[[HOST]:PATH]",
	.summary = "look around, and copy files, in two panes",
	.description = "Shows the laptop on the left and a host on the right. You can copy either "
		       "way while you go on browsing, rename, delete, view or follow a file, and "
		       "edit a remote file in `$EDITOR` or the system's default editor. The keys "
		       "are on the screen, and `?` lists them all.\n\n"
		       "In a project it starts in the destination, and marks what is changed, in "
		       "conflict or only on the cluster.",
	.examples =
		(const struct command_example[]){
			{"ccsync browse", "the project, here and on the cluster"},
			{"ccsync browse narval:scratch", "any folder on any host"},
			{0},
		},
	.max_operands = 1,
	.operand_kind = ARGUMENT_REMOTE_PATH,
	.run = run,
};
