/* ccsync scratch: what is on scratch, and when it may be purged. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "ccsync/base/log.h"
#include "ccsync/ops/scratch.h"
#include "ccsync/ops/session.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/purge.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"

enum { ROWS_SHOWN = 20 };

#define ROW_FORMAT "%9s %9s %12s %9s  %-10s  %s%s"

static struct short_text date_text(int64_t seconds)
{
	const time_t when = (time_t)seconds;
	struct short_text out = {""};
	struct tm date;

	if (gmtime_r(&when, &date) != NULL)
		(void)strftime(out.text, sizeof(out.text), "%Y-%m-%d", &date);
	return out;
}

static int64_t days_since(int64_t seconds)
{
	return MAX_OF(clock_wall_seconds() - seconds, 0) / SECONDS_PER_DAY;
}

static void print_row(const struct scratch_row *row)
{
	const int64_t least = days_since(row->newest_use), most = days_since(row->oldest_use);
	const bool at_risk = row->at_risk.files > 0;
	char *files = xasprintf("%" PRIu64, row->all.files);
	char *age = least == most ? xasprintf("%" PRId64, most)
				  : xasprintf("%" PRId64 "-%" PRId64, least, most);

	output_coloured(row->no_copy.files > 0 ? COLOUR_RED : COLOUR_NONE, ROW_FORMAT,
		text_size(row->all.bytes).text, files, row->all.files > 0 ? age : "-",
		at_risk ? text_size(row->at_risk.bytes).text : "-",
		at_risk ? date_text(row->deadline).text : "-", row->shown, row->folder ? "/" : "");
	free(age);
	free(files);
}

static void print_table(const struct scratch_report *report, size_t shown)
{
	struct scratch_total rest = {0};

	if (report->rows.count > 0)
		output_coloured(COLOUR_BOLD, ROW_FORMAT, "SIZE", "FILES", "DAYS UNUSED", "AT RISK",
			"FROM", "PATH", "");
	for (size_t i = 0; i < report->rows.count; i++) {
		if (i < shown)
			print_row(&report->rows.items[i]);
		else
			scratch_total_add(&rest, report->rows.items[i].all);
	}
	if (report->rows.count > shown)
		output_line("%9s %9" PRIu64 "  in %zu more, which -v lists",
			text_size(rest.bytes).text, rest.files, report->rows.count - shown);
}

static void print_risk(const struct scratch_report *report, size_t shown)
{
	if (report->at_risk.files == 0) {
		if (report->destination.layout.site.purge > SITE_PURGE_NEVER &&
			!report->limit_reached)
			output_line("nothing is at risk in the next %d days", PURGE_WARNING_DAYS);
		return;
	}
	output_line("%s: %s in %" PRIu64 " file%s%s",
		report->estimated ? "may be at risk" : "at risk",
		text_size(report->at_risk.bytes).text, report->at_risk.files,
		text_plural(report->at_risk.files),
		report->no_copy.files == 0 ? ", all with a copy in the project" : "");
	if (report->no_copy.files > 0)
		output_line("no copy in the project: %s in %" PRIu64 " file%s; to rescue them:",
			text_size(report->no_copy.bytes).text, report->no_copy.files,
			text_plural(report->no_copy.files));
	for (size_t i = 0; i < MIN_OF(shown, report->rows.count); i++)
		if (report->rows.items[i].rescue != NULL)
			output_line("  %s", report->rows.items[i].rescue);
}

static void print_report(const struct scratch_report *report, const char *remote)
{
	const struct site *site = &report->destination.layout.site;
	const size_t shown = log_shows(LOG_LEVEL_VERBOSE) ? SIZE_MAX : ROWS_SHOWN;
	char *folders = strlist_join(&report->folders, ", "), *rule = purge_rule_text(site);

	output_line("%s:%s holds %s in %" PRIu64 " file%s", remote, folders,
		text_size(report->all.bytes).text, report->all.files,
		text_plural(report->all.files));
	output_line("%s%s", rule, report->has_list ? "; its purge list was read too" : "");
	print_table(report, shown);
	print_risk(report, shown);
	free(rule);
	free(folders);
}

static json_t *total_json(struct scratch_total total)
{
	return json_pack(
		"{sI sI}", "files", (json_int_t)total.files, "bytes", (json_int_t)total.bytes);
}

static json_t *number_if(bool known, int64_t number)
{
	return known ? json_integer(number) : json_null();
}

static json_t *row_json(const struct scratch_row *row)
{
	return json_pack("{so sb so so so so so so so}", "path", json_text(row->path), "folder",
		row->folder, "all", total_json(row->all), "at_risk", total_json(row->at_risk),
		"no_copy", total_json(row->no_copy), "oldest_use",
		number_if(row->all.files > 0, row->oldest_use), "newest_use",
		number_if(row->all.files > 0, row->newest_use), "purge_from",
		number_if(row->at_risk.files > 0, row->deadline), "rescue", json_text(row->rescue));
}

static json_t *report_json(const struct scratch_report *report, const char *remote)
{
	const struct site *site = &report->destination.layout.site;
	json_t *rows = json_array();

	for (size_t i = 0; i < report->rows.count; i++)
		json_array_append_new(rows, row_json(&report->rows.items[i]));
	return json_pack("{so so so so sb sb sb so so so so}", "remote", json_text(remote), "site",
		json_text(site->name), "purges",
		site->purge == SITE_PURGE_UNKNOWN ? json_null()
						  : json_boolean(site->purge != SITE_PURGE_NEVER),
		"purge_days", number_if(site->purge > SITE_PURGE_NEVER, site->purge_days),
		"purge_list", report->has_list, "estimated", report->estimated, "complete",
		!report->limit_reached && report->unreadable == 0, "all", total_json(report->all),
		"at_risk", total_json(report->at_risk), "no_copy", total_json(report->no_copy),
		"entries", rows);
}

static void show(
	const struct scratch_report *report, const struct invocation *call, const char *remote)
{
	if (call->json)
		output_json(report_json(report, remote));
	else
		print_report(report, remote);
	if (report->estimated && report->at_risk.files > 0)
		log_note("SFTP does not give all of a file's times, so some files may be newer "
			 "than they seem");
	if (report->unreadable > 0)
		log_warning("%" PRIu64 " path%s could not be examined", report->unreadable,
			text_plural(report->unreadable));
	if (report->limit_reached)
		log_warning("only the first %" PRIu64
			    " paths were examined: name a folder, or raise --limit",
			report->entries);
}

static void count_paths(void *progress, uint64_t entries)
{
	progress_count(progress, entries, "paths");
}

static bool read_limit(const char *text, size_t *limit, struct error *err)
{
	uint64_t number = SCRATCH_LIMIT_DEFAULT;

	if (text != NULL &&
		(!text_parse_u64(text, &number) || number == 0 || number > SCRATCH_LIMIT_MAX))
		return error_set(err, ERROR_USAGE, NULL,
			"--limit takes a number from 1 to %d, not `%s`", SCRATCH_LIMIT_MAX, text);
	*limit = (size_t)number;
	return true;
}

static int run(const struct invocation *call)
{
	struct scratch_request request = {
		.folder = call->operands.count > 0 ? call->operands.items[0] : NULL,
		.progress = count_paths};
	struct session session = {0};
	struct scratch_report report = {0};
	struct error err;
	bool ok = read_limit(invocation_value(call, "limit"), &request.limit, &err) &&
		session_open(&session, call->remote, SESSION_ANY_HOST, &err);

	if (ok) {
		const struct storage_context storage = {.project = &session.project,
			.destination = session.destination,
			.remote = session.remote};

		request.context = progress_new();
		ok = scratch_scan(&report, &storage, &request, &err);
		progress_free(request.context);
	}
	if (ok)
		show(&report, call, session.destination->name);
	scratch_report_free(&report);
	session_close(&session);
	return ok ? STATUS_OK : output_error(&err);
}

static const struct command_option options[] = {
	{.name = "limit", .value = "N", .help = "examine at most N paths (default 2000000)"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync scratch", "sizes, ages and what is at risk, by folder"},
	{"ccsync scratch runs", "the same for the folders in runs"},
	{0},
};

const struct command command_scratch = {
	.name = "scratch",
	.operands = "[FOLDER]",
	.summary = "show what is on scratch, and when it may be purged",
	.description =
		"Adds up your scratch folder, or FOLDER in it. Shows what the site's rule or its "
		"purge list puts at risk and from when, how much of that has no copy in the "
		"project, and the command that rescues it. No file is read or touched.",
	.options = options,
	.examples = examples,
	.max_operands = 1,
	.run = run,
};
