/* ccsync disconnect: end kept connections. */
#include "ccsync/base/log.h"
#include "ccsync/config/project.h"
#include "cli/command.h"
#include "cli/output.h"

static bool close_chosen(const struct invocation *call, struct strlist *closed, struct error *err)
{
	const char *name = call->operands.count > 0 ? call->operands.items[0] : call->remote;
	const struct destination *destination = NULL;
	struct project project = {0};

	if (invocation_has(call, "all"))
		return name == NULL ? remote_disconnect(NULL, closed, err)
				    : error_set(err, ERROR_USAGE, "leave out one of the two",
					      "--all cannot go with a host");

	bool ok = project_open(&project, err);
	if (ok && name != NULL)
		ok = project_destination(&project, name, true, &destination, err) &&
			remote_disconnect(&destination->ssh, closed, err);
	else if (ok && project.root == NULL)
		ok = remote_disconnect(NULL, closed, err);
	else
		for (size_t i = 0; ok && i < project.destinations.count; i++)
			ok = remote_disconnect(&project.destinations.items[i].ssh, closed, err);
	project_free(&project);
	return ok;
}

static int run(const struct invocation *call)
{
	struct strlist closed = {0};
	struct error err;
	const bool ok = close_chosen(call, &closed, &err);
	json_t *names = json_array();

	for (size_t i = 0; i < closed.count; i++) {
		log_note("disconnected from %s", closed.items[i]);
		json_array_append_new(names, json_text(closed.items[i]));
	}
	if (ok && closed.count == 0)
		log_note("no connection was open");
	if (ok)
		output_json(json_pack("{s:O}", "closed", names));
	json_decref(names);
	strlist_free(&closed);
	return ok ? STATUS_OK : output_error(&err);
}

const struct command command_disconnect = {
	.name = "disconnect",
	.operands = "[HOST]",
	.summary = "close the kept login",
	.description =
		"Closes the connection to HOST. Without HOST it closes those to the project's "
		"remotes, or outside a project all of yours. A command that is using one "
		"loses it. A ControlMaster of your own stays open.",
	.options =
		(const struct command_option[]){
			{"all", 'a', NULL, "close every connection, also inside a project"}, {0}},
	.examples = (const struct command_example[]){{"ccsync disconnect narval",
							     "log out of one cluster"},
		{"ccsync disconnect --all", "log out everywhere"}, {0}},
	.max_operands = 1,
	.operand_kind = ARGUMENT_HOST,
	.run = run,
};
