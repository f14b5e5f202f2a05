/* Words for what a push or pull did. */
#include "cli/commands/sync/report.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "cli/command.h"
#include "cli/commands/sync/advice.h"
#include "cli/commands/sync/job_notes.h"
#include "cli/filters.h"
#include "cli/output.h"
#include "cli/progress.h"

enum { NAMED_IN_NOTES_MAX = 10 };

static const struct {
	const char *word;
	enum output_colour colour;
} outcomes[SYNC_OUTCOME_COUNT] = {
	[SYNC_NEW] = {"new", COLOUR_GREEN},
	[SYNC_UPDATED] = {"updated", COLOUR_GREEN},
	[SYNC_RESTORED] = {"restored", COLOUR_GREEN},
	[SYNC_MOVED] = {"moved", COLOUR_BLUE},
	[SYNC_MODE] = {"mode", COLOUR_BLUE},
	[SYNC_REMOVED] = {"removed", COLOUR_RED},
	[SYNC_ADOPTED] = {"adopted", COLOUR_NONE},
	[SYNC_EDITED] = {"kept", COLOUR_YELLOW},
	[SYNC_LEFT] = {"left", COLOUR_YELLOW},
	[SYNC_SKIPPED] = {"skipped", COLOUR_YELLOW},
	[SYNC_WAITING] = {"waiting", COLOUR_YELLOW},
	[SYNC_HELD] = {"held", COLOUR_YELLOW},
	[SYNC_CONFLICT] = {"conflict", COLOUR_RED},
	[SYNC_FAILED] = {"failed", COLOUR_RED},
};

static const char *usual_detail(const struct sync_item *item, enum report_direction direction)
{
	const enum sync_outcome outcome = item->outcome;
	const bool push = direction == REPORT_PUSH;

	if (outcome == SYNC_EDITED)
		return push ? "edited on the cluster" : "edited here";
	if (outcome == SYNC_RESTORED)
		return push ? "missing on the cluster" : "missing here";
	if (outcome == SYNC_LEFT)
		return item->ignored ? "it stays on the cluster, and is no longer updated"
				     : "removed here; it stays on the cluster";
	if (item->remedy == SYNC_REMEDY_PURGED)
		return "gone from scratch";
	if (outcome == SYNC_HELD)
		return item->ignored
			? "edited since it was ignored; the cluster has the old version"
			: "removed here";
	return NULL;
}

static char *describe(const struct sync_item *item, enum report_direction direction)
{
	const char *usual = usual_detail(item, direction);
	struct buf line = {0};

	buf_printf(&line, "%-9s", outcomes[item->outcome].word);
	if (item->outcome == SYNC_MOVED)
		buf_printf(&line, "%s -> ", item->detail);
	buf_printf(&line, "%s%s", item->path, item->type == STAMP_FOLDER ? "/" : "");
	if (usual != NULL && item->detail != NULL)
		buf_printf(&line, " (%s; %s)", usual, item->detail);
	else if (usual != NULL || (item->detail != NULL && item->outcome != SYNC_MOVED))
		buf_printf(&line, " (%s)", usual != NULL ? usual : item->detail);
	else if (item->trashed && item->outcome != SYNC_REMOVED)
		buf_add_text(&line, " (old version to the trash)");
	return buf_detach(&line);
}

/* A folder that is made or removed along with its content needs no line of its own. */
static bool is_implied_folder(const struct sync_report *report, size_t index)
{
	const struct sync_item *item = &report->items[index];

	return item->type == STAMP_FOLDER && item->outcome <= SYNC_REMOVED &&
		item->outcome != SYNC_MODE && index + 1 < report->count &&
		path_below(item[1].path, item->path) != NULL;
}

static bool has_content(const struct sync_item *item)
{
	return item->type == STAMP_FILE && item->outcome != SYNC_MODE &&
		item->outcome != SYNC_FAILED;
}

static void list_items(const struct sync_report *report, enum report_direction direction)
{
	for (size_t i = 0; i < report->count; i++) {
		const struct sync_item *item = &report->items[i];

		if (item->outcome == SYNC_ADOPTED || is_implied_folder(report, i))
			continue;

		char *line = describe(item, direction);
		output_coloured(outcomes[item->outcome].colour, "%s%s%s", line,
			has_content(item) ? "  " : "",
			has_content(item) ? text_size(item->size).text : "");
		free(line);
	}
}

static size_t name_limit(void)
{
	return log_shows(LOG_LEVEL_VERBOSE) ? SIZE_MAX : NAMED_IN_NOTES_MAX;
}

/* What a job would find other than it is here is told even with -q, and the cluster's edits in
 * full. */
static void name_items(const struct sync_report *report, enum sync_outcome outcome,
	enum report_direction direction)
{
	const bool push = direction == REPORT_PUSH;
	const size_t limit = push && outcome == SYNC_EDITED ? SIZE_MAX : name_limit();
	void (*const say)(const char *, ...) =
		outcome >= SYNC_HELD || (push && outcome != SYNC_LEFT) ? log_plain : log_note;
	size_t count = 0;

	for (size_t i = 0; i < report->count; i++) {
		if (report->items[i].outcome == outcome && count++ < limit) {
			char *line = describe(&report->items[i], direction);

			say("%s", line);
			free(line);
		}
	}
	if (count > limit)
		say("and %zu more; -v names them all", count - limit);
}

/* A full disk is one error, however many paths met it: `full`, or if NULL the first one's. */
static void name_failures(const struct sync_report *report, const struct error *full)
{
	size_t count = 0, full_count = 0;

	for (size_t i = 0; i < report->count; i++) {
		const struct sync_item *item = &report->items[i];
		const bool is_full = fault_is_full(item->fault);
		struct error err;

		if (item->outcome != SYNC_FAILED ||
			(is_full ? full_count++ > 0 : count++ >= name_limit()))
			continue;
		(void)error_set(&err, ERROR_FAILED, fault_hint(item->fault), "%s", item->detail);
		(void)output_error(is_full && full != NULL ? full : &err);
	}
	if (count > name_limit())
		log_plain("and %zu more; -v names them all", count - name_limit());
	if (full_count > 1)
		log_plain("%zu more did not fit either", full_count - 1);
}

bool report_failures(const struct sync_report *report)
{
	name_failures(report, NULL);
	return report->totals[SYNC_FAILED] > 0;
}

static void note_left_out(const struct session *session, const struct sync_report *report)
{
	if (report->left_out.count == 0)
		return;

	char *list = log_list(&report->left_out);
	struct buf line = {0};

	buf_printf(&line, "left out: %s", list);
	if (report->sendable != NULL) {
		struct strlist path = {0};

		strlist_add(&path, report->sendable);

		char *command = session_command(session, "push", &path);
		buf_printf(&line, "; `%s` sends %s", command,
			report->left_out.count > 1 ? report->sendable : "it");
		free(command);
		strlist_free(&path);
	}
	log_note("%s", buf_string(&line));
	buf_free(&line);
	free(list);
}

static void note_unmatched(const struct session *session, const struct sync_report *report)
{
	for (size_t i = 0; i < MIN_OF(report->unmatched.count, name_limit()); i++)
		log_note("nothing on %s matches %s", session->destination->name,
			report->unmatched.items[i]);
	if (report->unmatched.count > name_limit())
		log_note("and %zu more; -v names them all", report->unmatched.count - name_limit());
	if (report->all_filtered)
		log_note(FILTERS_LEFT_NOTHING);
}

static void explain(const struct session *session, const struct sync_report *report,
	enum report_direction direction, const struct error *full)
{
	for (size_t i = 0; i < report->count && log_shows(LOG_LEVEL_VERBOSE); i++) {
		char *line = describe(&report->items[i], direction);

		if (report->items[i].outcome <= SYNC_ADOPTED && !is_implied_folder(report, i))
			log_verbose("%s", line);
		free(line);
	}
	note_unmatched(session, report);
	note_left_out(session, report);
	for (int outcome = SYNC_EDITED; outcome < SYNC_FAILED; outcome++)
		if (outcome != SYNC_WAITING)
			name_items(report, (enum sync_outcome)outcome, direction);
	name_failures(report, full);
	if (report->untried > 0)
		log_plain("%zu more change%s not tried", report->untried,
			report->untried == 1 ? " was" : "s were");
	advice_give(session, report, direction == REPORT_PUSH, name_limit());
}

static void add_counts(struct buf *line, const struct sync_result *result)
{
	for (int outcome = SYNC_NEW; outcome < SYNC_OUTCOME_COUNT; outcome++) {
		const size_t count = result->report.totals[outcome];

		if (count > 0)
			buf_printf(line, "%s%zu %s%s%s", line->len > 0 ? ", " : "", count,
				outcomes[outcome].word, outcome == SYNC_MODE ? " change" : "",
				outcome == SYNC_MODE || outcome == SYNC_CONFLICT
					? text_plural(count)
					: "");
	}
	if (line->len == 0 && sync_result_changed(result))
		buf_add_text(line, "folders changed");
	else if (line->len == 0)
		buf_add_text(line,
			result->report.in_part ? "nothing to send in those paths" : "up to date");
}

static uint64_t bytes_to_write(const struct sync_report *report)
{
	uint64_t bytes = 0;

	for (size_t i = 0; i < report->count; i++)
		if (report->items[i].outcome <= SYNC_RESTORED && has_content(&report->items[i]))
			bytes += report->items[i].size;
	return bytes;
}

/* `note` is a few more words, or empty. */
static void summarise(const struct session *session, const struct sync_result *result, bool timed,
	const char *note)
{
	const struct sync_report *report = &result->report;
	struct buf line = {0};

	add_counts(&line, result);
	if (report->content_bytes > 0)
		buf_printf(&line, ", %s (%s on the wire)", text_size(report->content_bytes).text,
			text_size(report->wire_bytes).text);
	if (!timed && bytes_to_write(report) > 0)
		buf_printf(&line, ", %s to copy", text_size(bytes_to_write(report)).text);
	if (timed && sync_result_changed(result))
		buf_printf(&line, " in %s", text_duration(result->seconds).text);
	if (note[0] != '\0')
		buf_printf(&line, " (%s)", note);
	log_note("%s: %s", session->destination->name, buf_string(&line));
	buf_free(&line);
}

static int status_of(const struct sync_result *result)
{
	if (sync_result_has_failures(result))
		return STATUS_FAILED;
	return sync_result_has_conflicts(result) ? STATUS_CONFLICT : STATUS_OK;
}

int report_result(const struct session *session, const struct sync_result *result,
	enum report_direction direction)
{
	explain(session, &result->report, direction, result->full ? &result->full_error : NULL);
	if (!result->ok)
		return output_error(&result->err);
	summarise(session, result, true, result->storage_note.text);
	return status_of(result);
}

void report_replaced(const struct session *session, const struct sync_report *report,
	enum report_direction direction)
{
	const char *side = direction == REPORT_PUSH ? "cluster" : "laptop";
	struct strlist paths = {0};

	for (size_t i = 0; i < report->count; i++)
		if (report->items[i].trashed && report->items[i].type != STAMP_FOLDER)
			strlist_add(&paths, report->items[i].path);

	const bool one = paths.count == 1 && report->pull_words == NULL;
	char *command = session_command(session, "restore", one ? &paths : NULL);
	if (one)
		log_note(
			"the %s's version of %s is now in the %s's trash; `%s` brings it back into "
			"the project",
			side, paths.items[0], side, command);
	else if (paths.count > 0)
		log_note("the %s's trash now holds its version of %zu file%s; `%s` lists the trash",
			side, paths.count, text_plural(paths.count), command);
	free(command);
	strlist_free(&paths);
}

int report_preview(const struct session *session, const struct sync_result *result,
	enum report_direction direction)
{
	const struct sync_report *report = &result->report;

	if (!result->ok)
		return output_error(&result->err);
	list_items(report, direction);
	note_unmatched(session, report);
	note_left_out(session, report);
	advice_give(session, report, direction == REPORT_PUSH, name_limit());
	summarise(session, result, false, report->count > 0 ? "nothing was changed" : "");
	report_json(session, result);
	return status_of(result);
}

int report_dry_run(const struct invocation *call, const struct session *session,
	const struct sync_options *options)
{
	struct sync_result result;

	(void)push_dry_run(session, options, &result);

	const int status = report_preview(session, &result, REPORT_PUSH);
	job_notes_print(call, session, &result, true);
	sync_result_free(&result);
	return status;
}

static int push_and_show(const struct invocation *call, const struct session *session,
	const struct sync_options *options, struct sync_result *result)
{
	struct progress *progress = progress_new();
	struct sync_options metered = *options;

	metered.meter = progress_meter(progress);
	(void)push_run(session, &metered, result);
	progress_free(progress);
	if (options->seen != NULL && result->report.held_for_jobs &&
		!sync_result_has_failures(result)) {
		log_note(
			"%s: the destination is left as it is, for the jobs that have yet to start",
			session->destination->name);
		return STATUS_OK;
	}

	const int status = report_result(session, result, REPORT_PUSH);
	if (options->force)
		report_replaced(session, &result->report, REPORT_PUSH);
	job_notes_print(call, session, result, false);
	return status;
}

int report_push(const struct invocation *call, const struct session *session,
	const struct sync_options *options, struct sync_result *result)
{
	struct sync_options chosen = *options;

	chosen.jobs.update = invocation_has(call, "update-jobs");

	int status = push_and_show(call, session, &chosen, result);
	if (options->seen == NULL && job_notes_ask(call, session, result)) {
		chosen.jobs.update = true;
		sync_result_free(result);
		status = push_and_show(call, session, &chosen, result);
	}
	push_recheck_storage(session, options, result);
	return status;
}

static json_t *json_item(const struct sync_item *item)
{
	static const char *const types[STAMP_TYPE_COUNT] = {[STAMP_FILE] = "file",
		[STAMP_FOLDER] = "folder",
		[STAMP_LINK] = "link",
		[STAMP_SPECIAL] = "special"};
	const bool moved = item->outcome == SYNC_MOVED;

	return json_pack("{s:o, s:s, s:s?, s:I, s:b, s:o, s:o}", "path", json_text(item->path),
		"outcome", outcomes[item->outcome].word, "type", types[item->type], "size",
		(json_int_t)item->size, "trashed", item->trashed, "from",
		json_text(moved ? item->detail : NULL), "detail",
		json_text(moved ? NULL : item->detail));
}

void report_json(const struct session *session, const struct sync_result *result)
{
	const struct sync_report *report = &result->report;

	/* A run that failed as a whole leaves its error to be printed. */
	if (!output_wants_json() || !sync_result_ran(result))
		return;

	json_t *items = json_array(), *totals = json_object(), *left_out = json_array(),
	       *unmatched = json_array();
	for (size_t i = 0; i < report->count; i++)
		(void)json_array_append_new(items, json_item(&report->items[i]));
	for (size_t i = 0; i < SYNC_OUTCOME_COUNT; i++)
		(void)json_object_set_new(
			totals, outcomes[i].word, json_integer((json_int_t)report->totals[i]));
	for (size_t i = 0; i < report->left_out.count; i++)
		(void)json_array_append_new(left_out, json_text(report->left_out.items[i]));
	for (size_t i = 0; i < report->unmatched.count; i++)
		(void)json_array_append_new(unmatched, json_text(report->unmatched.items[i]));
	output_json(json_pack("{s:o, s:o, s:o, s:o, s:I, s:I, s:o, s:o, s:b, s:o}", "remote",
		json_text(session->destination->name), "destination",
		json_text(session->destination->path), "items", items, "totals", totals,
		"content_bytes", (json_int_t)report->content_bytes, "wire_bytes",
		(json_int_t)report->wire_bytes, "left_out", left_out, "unmatched", unmatched,
		"other_checkout", report->other_checkout, "jobs", job_notes_json(result)));
}
