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
	size_t others; /* older versions of the paths that were restored */
};

static void show(void *context, const struct trash_item *version, size_t others)
{
	struct shown *shown = context;
	const time_t time = (time_t)(version->run_us / 1000000);
	const struct tree_run_id id = trash_item_id(version);
	const char *where = version->side == SIDE_LOCAL ? "here" : shown->remote;
	char when[32] = "";
	struct tm local;

	(void)strftime(when, sizeof(when), "%Y-%m-%d %H:%M", localtime_r(&time, &local));
	shown->others += others;
	output_line("%s  %s  %-8s %9s  %s", when, id.text, where,
		text_size(version->entry.stamp.size).text, version->path);
	(void)json_array_append_new(shown->versions,
		json_pack("{s:o, s:s, s:I, s:I, s:o, s:s, s:b}", "path", json_text(version->path),
			"side", version->side == SIDE_LOCAL ? "local" : "remote", "time",
			(json_int_t)time, "size", (json_int_t)version->entry.stamp.size,
			"stored_as", json_text(version->entry.path), "id", id.text, "short_lived",
			version->short_lived));
}

static bool restore(const struct session *session, const struct invocation *call,
	struct tree *remote, const struct strlist *paths, struct error *err)
{
	char *address = destination_address(session->destination);
	const struct sync_pair pair = {.root = session->project.root,
		.name = session->destination->name,
		.checkout = session->project.checkout,
		.address = address,
		.remote = remote};
	struct shown shown = {.remote = pair.name, .versions = json_array()};
	struct progress *progress = progress_new();
	const struct restore_request request = {.paths = paths,
		.id = invocation_value(call, "id"),
		.list = paths->count == 0 || invocation_has(call, "list"),
		.meter = progress_meter(progress),
		.visit = show,
		.context = &shown};
	const bool ok = restore_run(&pair, &request, err);
	const size_t count = json_array_size(shown.versions);

	progress_free(progress);
	if (ok && !request.list)
		log_note("restored %zu file%s; anything that was in the way is in the project's "
			 "trash",
			count, text_plural(count));
	else if (ok && count == 0)
		log_note(paths->count > 0 || request.id != NULL ? "the trash holds no such version"
								: "the trash is empty");
	if (ok && shown.others > 0)
		log_note("%zu older version%s kept too: `ccsync restore` lists their ids, for --id",
			shown.others, shown.others == 1 ? " is" : "s are");
	if (ok)
		output_json(json_pack("{s:o, s:O}", "remote", json_text(shown.remote),
			request.list ? "trash" : "restored", shown.versions));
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
		if (!restore(&session, call, remote, &paths, &err)) {
			const int failure = output_error(&err);

			status = status != STATUS_OK ? status : failure;
		}
	}
	tree_free(remote);
	strlist_free(&paths);
	session_close(&session);
	return status;
}

static const struct command_option option_specs[] = {
	{"list", 'l', NULL, "list the versions of these paths, and change nothing"},
	{"id", 0, "ID", "take the version that has this id in the list"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync restore", "list both trashes"},
	{"ccsync restore notes.txt", "bring back its newest copy"},
	{"ccsync restore -l notes.txt", "list its copies"},
	{"ccsync restore --id 5f0c21ab notes.txt", "bring back one of them"},
	{"ccsync restore data", "bring back all that was in a folder"},
	{0},
};

const struct command command_restore = {
	.name = "restore",
	.operands = "[PATH...]",
	.summary = "list the trash, or bring files back from it",
	.description =
		"What push, pull, restore or browse replaces or removes is kept in that side's "
		"trash for 30 days, if it was edited on that side or removed. An older copy that "
		"an ordinary push or pull replaces is kept for a day. Without a path, lists both "
		"trashes. With one, copies its newest version from either into the local project. "
		"A file that is in the way goes to the trash, so restoring again undoes it.",
	.options = option_specs,
	.examples = examples,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_LOCAL_PATH,
	.run = run,
};
