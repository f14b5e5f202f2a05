/* ccsync rm. */
#include <inttypes.h>
#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/ops/files.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/terminal.h"

/* The caller frees it. */
static char *totals_text(const struct remove_totals *totals)
{
	char *folders = xasprintf(
		" in %" PRIu64 " folder%s", totals->folders, text_plural(totals->folders));
	char *text =
		xasprintf("%" PRIu64 " file%s%s, %s", totals->files, text_plural(totals->files),
			totals->folders > 0 ? folders : "", text_size(totals->bytes).text);

	free(folders);
	return text;
}

static void show_dry_run(const struct remote *remote, const struct strlist *paths,
	const struct remove_totals *totals)
{
	char *text = totals_text(totals);

	for (size_t i = 0; i < paths->count; i++)
		output_line("%s:%s", remote_label(remote), paths->items[i]);
	log_note("this would remove %s (nothing was changed)", text);
	free(text);
}

static bool ask(const struct remove_totals *totals)
{
	char *others = xasprintf(" and %zu more", totals->paths - 1);
	char *text = totals_text(totals);
	char *question = xasprintf(
		"Remove %s%s for good (%s)?", totals->first, totals->paths > 1 ? others : "", text);
	const bool agreed = terminal_confirm(question);

	free(question);
	free(text);
	free(others);
	return agreed;
}

static bool remove_all(
	const struct invocation *call, const struct endpoints *endpoints, struct error *err)
{
	const struct remote *remote = endpoints->operands[0].location.remote;
	struct strlist removed = {0};
	struct remove_totals totals = {0};
	const bool force = invocation_has(call, "force");
	const struct remove_options how = {.recursive = invocation_has(call, "recursive"),
		.missing_ok = force,
		.removed = &removed,
		.dry_run = invocation_has(call, "dry-run") ? &totals : NULL,
		.confirm = !force && terminal_can_ask() ? ask : NULL};
	const bool ok = files_remove(endpoints, how, err);

	if (!ok && !how.recursive && err->fault == FAULT_NOT_FILE)
		(void)invocation_hint_option(
			call, "-r", "to remove it with all that it holds", err);
	if (ok && how.dry_run != NULL)
		show_dry_run(remote, &removed, &totals);
	for (size_t i = 0; ok && how.dry_run == NULL && i < removed.count; i++)
		log_verbose("removed %s:%s", remote_label(remote), removed.items[i]);
	if (ok)
		output_json(json_pack("{s:o}", "removed", json_texts(&removed)));
	strlist_free(&removed);
	return ok;
}

static int run(const struct invocation *call)
{
	struct endpoints endpoints = {0};
	struct error err;
	const bool ok = endpoints_connect(&endpoints, &call->operands, call->remote,
				ENDPOINTS_REMOVE, &err) &&
		remove_all(call, &endpoints, &err);

	endpoints_close(&endpoints);
	return ok ? STATUS_OK : output_error(&err);
}

const struct command command_rm = {
	.name = "rm",
	.operands = "[HOST]:PATH...",
	.summary = "remove files or folders on a host",
	.description = "Removes the paths for good: they do not go to a trash. Patterns are "
		       "matched on the host. A symlink is removed, and never followed. If any path "
		       "is missing or refused, nothing is removed.\n\n"
		       "On a terminal, `-r` first shows the number and size of the files, and "
		       "asks. A home folder, a group's folder, your own folder in it, a scratch "
		       "folder and any folder above one are refused.",
	.options =
		(const struct command_option[]){
			{"recursive", 'r', NULL, "remove folders, with all that they hold"},
			{"force", 'f', NULL, "accept paths that do not exist, and never ask"},
			{"dry-run", 'n', NULL,
				"list and add up what would be removed, and remove nothing"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync rm -r narval:scratch/runs/may", "remove a folder"},
			{"ccsync rm ':slurm-*.out'",
				"remove old logs from the project's destination"},
			{0},
		},
	.min_operands = 1,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_REMOTE_PATH,
	.run = run,
};
