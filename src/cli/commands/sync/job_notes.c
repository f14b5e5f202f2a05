/* Words for a push that queued jobs hold, or that changes files under jobs. */
#include "cli/commands/sync/job_notes.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"

/* "job 7 has", or "jobs 7, 8 have". The caller frees each text. */
static char *jobs_text(const struct strlist *ids, const char *one, const char *several)
{
	char *list = log_list(ids);
	char *text = xasprintf(
		"job%s %s %s", text_plural(ids->count), list, ids->count == 1 ? one : several);

	free(list);
	return text;
}

static void add_word(struct buf *line, const char *word)
{
	buf_u8(line, ' ');
	text_quote_into(line, word);
}

static void begin_command(struct buf *line, const struct session *session, const char *words)
{
	char *start = session_command(session, words, NULL);

	buf_add_text(line, start);
	free(start);
}

/* The same push or submission, for real and once, with one more option. */
static char *command_with(
	const struct invocation *call, const struct session *session, const char *added)
{
	const bool submits = call->command->foreign_takes_value != NULL;
	struct buf line = {0};

	begin_command(&line, session, submits ? call->command->name : "push");
	add_word(&line, added);
	for (size_t i = 0; i < call->options.count; i++) {
		const struct invocation_option *option = &call->options.items[i];
		const char *name = option->spec->name;

		if (strcmp(name, "dry-run") == 0 || strcmp(name, "watch") == 0 ||
			strcmp(name, "remote") == 0)
			continue;
		buf_printf(&line, " --%s", name);
		if (option->value != NULL)
			add_word(&line, option->value);
	}
	for (size_t i = 0; i < call->foreign.count; i++)
		add_word(&line, call->foreign.items[i]);

	bool ended = false;
	for (size_t i = 0; i < call->operands.count; i++) {
		if (!ended && call->operands.items[i][0] == '-' && (i == 0 || !submits)) {
			add_word(&line, "--");
			ended = true;
		}
		add_word(&line, call->operands.items[i]);
	}
	return buf_detach(&line);
}

static bool can_ask(const struct invocation *call)
{
	return !call->json && !invocation_has(call, "watch") && terminal_can_ask();
}

static void print_ways_out(
	const struct invocation *call, const struct session *session, const struct strlist *ids)
{
	const char *them = ids->count == 1 ? "it" : "them";
	char *update = command_with(call, session, "--update-jobs");
	struct buf cancel = {0};

	begin_command(&cancel, session, "cancel");
	for (size_t i = 0; i < ids->count; i++)
		add_word(&cancel, ids->items[i]);
	if (invocation_has(call, "watch"))
		log_plain(
			"your saves are sent five minutes after the last start. To go on sooner:");
	else
		log_plain("wait for %s to start, or:", them);
	log_plain("  `%s` lets %s have the new code", update, them);
	log_plain("  `%s` takes %s out of the queue", buf_string(&cancel), them);
	if (strcmp(call->command->name, "submit") == 0 && !invocation_has(call, "snapshot") &&
		!invocation_has(call, "no-snapshot") && !session->destination->snapshot) {
		char *snapshot = command_with(call, session, "--snapshot");

		log_plain("  `%s` gives the new job a folder of its own", snapshot);
		free(snapshot);
	}
	buf_free(&cancel);
	free(update);
}

static void print_hold(const struct queued_report *report, bool dry_run)
{
	char *jobs = jobs_text(&report->holding, "has", "have"), *paths = log_list(&report->paths);

	log_plain("%s, since %s yet to start%s and would find these changed: %s",
		dry_run ? "a push would send nothing" : "nothing was sent", jobs,
		report->answered ? "" : " (this may be out of date, since Slurm did not answer)",
		paths);
	free(paths);
	free(jobs);
}

void job_notes_print(const struct invocation *call, const struct session *session,
	const struct sync_result *result, bool dry_run)
{
	const struct queued_report *report = &result->jobs;
	const char *will = dry_run ? "would" : "will";
	char *updated = jobs_text(&report->updated, will, will);
	char *running = jobs_text(&report->running, "is", "are");

	if (report->updated.count > 0)
		log_note("%s start with the new code", updated);
	if (report->running.count > 0)
		log_warning("%s running, and %s read the files that %s", running,
			dry_run ? "might" : "may",
			dry_run ? "a push would change" : "this push changed");
	if (report->kept_folders > 0)
		log_note("%zu removed folder%s on %s while jobs are unfinished",
			report->kept_folders, report->kept_folders == 1 ? " stays" : "s stay",
			session->destination->name);
	if (report->holding.count > 0) {
		print_hold(report, dry_run);
		if (dry_run || !can_ask(call))
			print_ways_out(call, session, &report->holding);
	}
	free(running);
	free(updated);
}

bool job_notes_ask(const struct invocation *call, const struct session *session,
	const struct sync_result *result)
{
	const struct strlist *ids = &result->jobs.holding;

	if (ids->count == 0 || !can_ask(call))
		return false;
	if (terminal_confirm(
		    ids->count == 1 ? "Let it run the new code?" : "Let them run the new code?"))
		return true;
	print_ways_out(call, session, ids);
	return false;
}

json_t *job_notes_json(const struct sync_result *result)
{
	const struct queued_report *report = &result->jobs;

	return json_pack("{s:o, s:o, s:o, s:o}", "holding", json_texts(&report->holding), "paths",
		json_texts(&report->paths), "updated", json_texts(&report->updated), "running",
		json_texts(&report->running));
}
