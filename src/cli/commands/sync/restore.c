/* ccsync restore */
#include <stdlib.h>
#include <time.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/config/destination.h"
#include "ccsync/ops/session.h"
#include "ccsync/sync/restore.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"

struct shown {
	const char *remote;
	json_t *versions;
};

static void show(void *context, const struct trash_item *version)
{
	const struct shown *shown = context;
	const time_t time = (time_t)version->time;
	const char *where = version->side == SIDE_LOCAL ? "here" : shown->remote;
	char when[32] = "";
	struct tm local;

	(void)strftime(when, sizeof(when), "%Y-%m-%d %H:%M", localtime_r(&time, &local));
	output_line("%s  %-8s %9s  %s", when, where, text_size(version->entry.stamp.size).text,
		version->path);
	(void)json_array_append_new(shown->versions,
		json_pack("{s:o, s:s, s:I, s:I, s:o}", "path", json_text(version->path), "side",
			version->side == SIDE_LOCAL ? "local" : "remote", "time",
			(json_int_t)version->time, "size", (json_int_t)version->entry.stamp.size,
			"stored_as", json_text(version->entry.path)));
}

static bool restore(const struct session *session, struct tree *remote, const struct strlist *paths,
	struct error *err)
{
	char *address = destination_address(session->destination);
	const struct sync_pair pair = {.root = session->project.root,
		.name = session->destination->name,
		.checkout = session->project.checkout,
		.address = address,
		.remote = remote};
	struct shown shown = {pair.name, json_array()};
	struct progress *progress = progress_new();
	const bool ok = restore_run(&pair, paths, progress_meter(progress), show, &shown, err);
	const size_t count = json_array_size(shown.versions);

	progress_free(progress);
	if (ok && paths->count > 0)
		log_note("restored %zu file%s; anything that was in the way is in the project's "
			 "trash",
			count, text_plural(count));
	else if (ok && count == 0)
		log_note("the trash is empty");
	if (ok)
		output_json(json_pack("{s:o, s:O}", "remote", json_text(shown.remote),
			paths->count > 0 ? "restored" : "trash", shown.versions));
	json_decref(shown.versions);
	free(address);
	return ok;
}

static int run(const struct invocation *call)
{
	struct session session = {0};
	struct strlist paths = {0};
	struct tree *remote = NULL;
	struct error err;
	int status = STATUS_OK;

	if (!session_select(&session, call->remote, SESSION_PROJECT, &err) ||
		!session_paths(&session, &call->operands, &paths, &err)) {
		status = output_error(&err);
	} else {
		if (!session_connect(&session, &err) ||
			!remote_tree(session.remote, session.destination->path, &remote, &err)) {
			status = output_error(&err);
			log_warning(
				"using the local trash alone; the cluster's may hold newer copies");
		}
		if (!restore(&session, remote, &paths, &err)) {
			const int failure = output_error(&err);

			status = status != STATUS_OK ? status : failure;
		}
	}
	tree_free(remote);
	strlist_free(&paths);
	session_close(&session);
	return status;
}

static const struct command_example examples[] = {
	{"ccsync restore", "list both trashes"},
	{"ccsync restore notes.txt", "bring back its newest copy"},
	{"ccsync restore data", "bring back all that was in a folder"},
	{0},
};

const struct command command_restore = {
	.name = "restore",
	.operands = "[PATH...]",
	.summary = "list the trash, or bring files back from it",
	.description = "What push, pull or restore replaces or removes is kept for 30 days in "
		       "that side's `.ccsync/trash/`. Without a path, lists both trashes. With "
		       "one, copies its newest version from either into the local project. A "
		       "file that is in the way goes to the trash, so restoring again undoes "
		       "it.",
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
