/* A command that has not connected starts no follower, since that one could not connect either. */
#include "cli/background.h"

#include <stdatomic.h>

#include "ccsync/base/log.h"
#include "ccsync/ops/follower/control.h"
#include "ccsync/ops/follower/news.h"

static atomic_bool has_connected;

/* A command such as `shell` may go on for hours after its login. */
static void note_connection(bool fresh)
{
	has_connected = true;
	if (fresh)
		follower_start_all();
}

/* The command itself says what is wrong with the project. */
static bool open_quietly(struct project *project)
{
	const struct log_listener listener = log_listen((struct log_listener){0});
	struct error ignored;
	const bool ok = project_open(project, &ignored);

	(void)log_listen(listener);
	return ok && project->root != NULL;
}

int background_run_command(const struct invocation *call)
{
	struct project project = {0};
	const bool in_project = open_quietly(&project);
	/* pull-logs reports its jobs in full, so it is left with the news of the others. */
	const bool news_last = call->command == &command_pull_logs;

	if (in_project && !news_last)
		news_tell(&project);
	remote_listen_for_connections(note_connection);

	const int status = call->command->run(call);

	if (in_project && news_last)
		news_tell(&project);
	if (in_project && has_connected)
		follower_start(&project);
	if (call->command == &command_disconnect)
		follower_wake_all();
	project_free(&project);
	return status;
}
