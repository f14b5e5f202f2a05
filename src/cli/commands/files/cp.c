/* ccsync cp: scp's command line over the copy engine. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/ops/files.h"
#include "ccsync/os/clock.h"
#include "cli/command.h"
#include "cli/commands/files/copy_summary.h"
#include "cli/filters.h"
#include "cli/output.h"
#include "cli/progress.h"

#define REFUSED "refused: "

enum { BYTES_PER_KBIT = 1024 / 8, KBITS_MAX = 100 * 1024 * 1024 };

struct copying {
	const struct invocation *call;
	struct endpoints endpoints;
	struct copy_request request;
	struct filter filter;
	struct copy_report report;
	struct short_text note;
};

static bool take_option(
	struct copying *copying, const struct invocation_option *given, struct error *err)
{
	const char letter = given->spec->letter;
	uint64_t kbits = 0;
	uint16_t port = 0;

	if (text_starts_with(given->spec->help, REFUSED))
		return error_set(err, ERROR_USAGE,
			letter == 'R' ? "to copy folders, write a small -r"
				      : "leave it out, or run scp itself",
			"cp does not take scp's -%c: %s", letter,
			given->spec->help + strlen(REFUSED));
	if (letter == 'P' && !address_parse_port(given->value, &port))
		return error_set(err, ERROR_USAGE, "give a number from 1 to 65535",
			"-P %s is not a port", given->value);
	if (letter == 'l') {
		if (!text_parse_u64(given->value, &kbits) || kbits == 0 || kbits > KBITS_MAX)
			return error_set(err, ERROR_USAGE,
				"give kilobits a second, such as -l 8000", "-l %s is not a rate",
				given->value);
		copying->request.rate = kbits * BYTES_PER_KBIT;
	} else if (letter != 0 && strchr("PioJc46", letter) != NULL) {
		strlist_take(&copying->endpoints.ssh_args,
			xasprintf("-%c", letter == 'P' ? 'p' : letter));
		if (given->value != NULL)
			strlist_add(&copying->endpoints.ssh_args, given->value);
	}
	return true;
}

static const struct endpoint_operand *target_of(const struct copying *copying)
{
	return &copying->endpoints.operands[copying->endpoints.count - 1];
}

static bool copy(struct copying *copying, struct error *err)
{
	const size_t count = copying->endpoints.count - 1;
	struct location *sources = xcalloc(count, sizeof(*sources));
	struct progress *progress = progress_new();
	struct copy_request request = copying->request;

	for (size_t i = 0; i < count; i++)
		sources[i] = copying->endpoints.operands[i].location;
	request.sources = sources;
	request.source_count = count;
	request.target = target_of(copying)->location;
	request.same_account = copying->endpoints.same_account;
	request.filter = copying->filter.rules.count > 0 ? &copying->filter : NULL;
	request.meter = progress_meter(progress);

	const bool ok = files_copy(
		&request, target_of(copying)->endpoint, &copying->report, &copying->note, err);
	progress_free(progress);
	free(sources);
	return ok;
}

/* Returns the exit status. A failure outranks a conflict. */
static int print_problems(const struct copying *copying, json_t *list)
{
	int status = STATUS_OK;
	struct error err;

	for (size_t i = 0; i < copying->report.problems.count; i++) {
		files_copy_problem(&copying->report, i, target_of(copying), &err);
		if (copying->report.problems.items[i].needs_recursion)
			(void)invocation_hint_option(copying->call, "-r", "to copy folders", &err);

		const int own = output_error(&err);
		status = status == STATUS_FAILED ? status : own;
		json_array_append_new(list, json_text(err.message));
	}
	return status;
}

static int print_report(const struct copying *copying, double seconds)
{
	const struct copy_report *report = &copying->report;
	json_t *problems = json_array();
	const int status = print_problems(copying, problems);
	char *summary = copy_summary(report);
	const char *note = copying->note.text;

	if (status == STATUS_OK && copying->filter.rules.count > 0 &&
		report->copied + report->unchanged == 0)
		log_note(FILTERS_LEFT_NOTHING);
	if (status == STATUS_OK || report->copied + report->unchanged > 0)
		log_note("%s in %s%s%s", summary, text_duration(seconds).text,
			note[0] != '\0' ? "; " : "", note);
	output_json(json_pack("{s:I,s:I,s:I,s:I,s:I,s:o}", "copied", (json_int_t)report->copied,
		"unchanged", (json_int_t)report->unchanged, "failed", (json_int_t)report->failed,
		"bytes", (json_int_t)report->content_bytes, "wire_bytes",
		(json_int_t)report->wire_bytes, "errors", problems));
	free(summary);
	return status;
}

static int run(const struct invocation *call)
{
	struct copying copying = {
		.call = call,
		.endpoints.ssh_config = invocation_value(call, "ssh-config"),
		.endpoints.login =
			invocation_has(call, "batch") ? REMOTE_LOGIN_SILENT : REMOTE_LOGIN_ASK,
		.request.recursive = invocation_has(call, "recursive"),
		.request.read_back = invocation_has(call, "checksum"),
		.request.preserve = invocation_has(call, "preserve"),
		.request.globs = true,
	};
	struct error err;
	bool ok = filters_read(call, &copying.filter, &err);

	for (size_t i = 0; ok && i < call->options.count; i++)
		ok = take_option(&copying, &call->options.items[i], &err);
	ok = ok &&
		endpoints_connect(
			&copying.endpoints, &call->operands, call->remote, ENDPOINTS_COPY, &err);

	const double start = clock_elapsed();
	const int status = ok && copy(&copying, &err)
		? print_report(&copying, clock_elapsed() - start)
		: output_error(&err);

	copy_report_free(&copying.report);
	filter_free(&copying.filter);
	endpoints_close(&copying.endpoints);
	return status;
}

const struct command command_cp = {
	.name = "cp",
	.operands = "SOURCE... TARGET",
	.summary = "copy files to, from or between hosts, as scp does",
	.description =
		"Takes scp's operands and options, so `alias scp='ccsync cp'` keeps your habits, "
		"and needs no project. An operand is a local path, `[USER@]HOST:PATH`, "
		"`scp://[USER@]HOST[:PORT]/PATH`, or `:PATH` in the project's destination. "
		"Patterns in a remote source are matched on the host. Symlinks are followed.\n\n"
		"Files are replaced, as by scp, but each one only when all of it has arrived. A "
		"file that is already there is left as it is, a changed one has only its changes "
		"sent, and running an interrupted copy again continues it. Folders keep setgid. A "
		"download never changes a `.git` or `.ccsync` that is here.",
	.options =
		(const struct command_option[]){
			{"recursive", 'r', NULL, "copy folders, with all that they hold"},
			{"preserve", 'p', NULL, "keep modes and times"},
			{"checksum", 0, NULL,
				"trust no remembered hash; over SFTP alone, read each upload back"},
			{"exclude", 0, "PATTERN",
				"leave out what matches, as a line of .gitignore would"},
			{"include", 0, "PATTERN",
				"take what matches, despite an earlier --exclude; if it comes "
				"first, take only what matches"},
			{"limit", 'l', "KBIT", "use at most this many kilobits a second"},
			{"port", 'P', "PORT", "connect to this port"},
			{"identity", 'i', "FILE", "log in with this key", ARGUMENT_LOCAL_PATH},
			{"ssh-config", 'F', "FILE", "read this ssh configuration",
				ARGUMENT_LOCAL_PATH},
			{"ssh-option", 'o', "OPTION", "set an option as in ssh_config"},
			{"jump", 'J', "HOST", "connect through this host", ARGUMENT_HOST},
			{"cipher", 'c', "CIPHER", "ask ssh for this cipher"},
			{"ipv4", '4', NULL, "use IPv4 only"},
			{"ipv6", '6', NULL, "use IPv6 only"},
			{"batch", 'B', NULL, "never ask for a password or a code"},
			{"compress", 'C', NULL,
				"accepted: the helper always compresses where that pays"},
			{"through-here", '3', NULL,
				"accepted: a copy between two hosts always passes through this "
				"laptop"},
			{"sftp", 's', NULL, "accepted: the old scp protocol is never used"},
			{"legacy", 'O', NULL, REFUSED "the old scp protocol is never used"},
			{"trust-names", 'T', NULL,
				REFUSED "the names that a host sends are always checked"},
			{"direct", 'R', NULL,
				REFUSED
				"one host never logs in to another (--remote picks a remote)"},
			{"forward-agent", 'A', NULL,
				REFUSED "a copy has no use for your keys on the host"},
			{"ssh-program", 'S', "PROGRAM",
				REFUSED "ccsync makes the connection itself"},
			{"sftp-server", 'D', "PROGRAM",
				REFUSED "ccsync makes the connection itself"},
			{"sftp-option", 'X', "OPTION", REFUSED "ccsync sizes its own requests"},
			{0},
		},
	.examples =
		(const struct command_example[]){
			{"ccsync cp -r data narval:scratch/", "send a folder"},
			{"ccsync cp 'narval:runs/*.csv' .", "fetch what matches a pattern"},
			{"ccsync cp -r narval:runs . --exclude '*.pt'",
				"leave the checkpoints there"},
			{"ccsync cp -rp narval:runs fir:", "copy between two clusters"},
			{0},
		},
	.min_operands = 2,
	.max_operands = OPERANDS_ANY,
	.operand_kind = ARGUMENT_ANY_PATH,
	.run = run,
};
