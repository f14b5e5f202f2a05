/* ccsync connect: log in now, for the commands that follow. */
#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/ops/session.h"
#include "cli/command.h"
#include "cli/output.h"

static void report(const struct remote *remote)
{
	const struct remote_state state = remote_state(remote);

	log_note("%s: %s as %s, until unused for %s", remote_label(remote),
		state.fresh ? "connected" : "already connected", state.user,
		text_duration(state.idle_seconds).text);
	output_json(json_pack("{s:o, s:o, s:o, s:o, s:o, s:b, s:I, s:I}", "remote",
		json_text(remote_label(remote)), "user", json_text(state.user), "hostname",
		json_text(state.hostname), "transport", json_text(state.transport), "reason",
		json_text(state.why), "new", state.fresh, "pid", (json_int_t)state.keeper,
		"idle_seconds", (json_int_t)state.idle_seconds));
}

static int run(const struct invocation *call)
{
	const char *name = call->operands.count > 0 ? call->operands.items[0] : call->remote;
	struct session session = {0};
	struct error err;
	const bool ok = session_open(&session, name, SESSION_ANY_HOST, &err);

	if (ok)
		report(session.remote);
	session_close(&session);
	return ok ? STATUS_OK : output_error(&err);
}

const struct command command_connect = {
	.name = "connect",
	.operands = "[HOST]",
	.summary = "log in now (password, Duo), and keep the login",
	.description =
		"Logs in to HOST, which is one of the project's remotes, an ssh alias or "
		"[USER@]HOST, and by default the project's first remote. Every command then "
		"shares that login, in any project, until it has been unused for two hours.\n\n"
		"Any command logs in when it must. Use `connect` to answer the prompts ahead "
		"of a script, a hook or cron, which cannot.",
	.examples = (const struct command_example[]){{"ccsync connect",
							     "log in to this project's cluster"},
		{"ccsync connect alice@narval -v",
			"log in, and say whether libssh2 or ssh is used, and why"},
		{0}},
	.max_operands = 1,
	.operand_kind = ARGUMENT_HOST,
	.run = run,
};
