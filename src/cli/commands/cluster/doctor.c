/* ccsync doctor: checks login, layout, group, quota and Slurm. */
#include "ccsync/ops/doctor.h"
#include "cli/command.h"
#include "cli/output.h"

static const struct {
	const char *word;
	enum output_colour colour;
} results[] = {
	[DOCTOR_OK] = {"ok", COLOUR_NONE},
	[DOCTOR_SKIPPED] = {"skipped", COLOUR_NONE},
	[DOCTOR_WARNING] = {"warning", COLOUR_YELLOW},
	[DOCTOR_FAILED] = {"failed", COLOUR_RED},
};

static int show(const struct doctor_report *report, const char *remote)
{
	json_t *checks = json_array();

	for (size_t i = 0; i < report->count; i++) {
		const struct doctor_check *check = &report->items[i];
		const char *word = results[check->result].word;

		output_coloured(results[check->result].colour, "%-8s %-12s %s", word, check->name,
			check->finding);
		if (check->next != NULL)
			output_line("%-21s next: %s", "", check->next);
		json_array_append_new(checks,
			json_pack("{ss ss so so}", "name", check->name, "result", word, "finding",
				json_text(check->finding), "next", json_text(check->next)));
	}
	output_json(json_pack("{so sb so}", "remote", json_text(remote), "ok", !report->failed,
		"checks", checks));
	if (report->no_login)
		return STATUS_CONNECT;
	return report->failed ? STATUS_FAILED : STATUS_OK;
}

static int examine(const struct project *project, const struct destination *destination, bool fix)
{
	struct doctor_report report = {0};

	doctor_run(&report, project, destination, fix);

	const int status = show(&report, destination->name);
	doctor_report_free(&report);
	return status;
}

static int run(const struct invocation *call)
{
	struct project project = {0};
	const struct destination *destination = NULL;
	struct error err;
	const bool found = project_open(&project, &err) &&
		project_destination(&project, call->remote, true, &destination, &err);
	const int status = found ? examine(&project, destination, invocation_has(call, "fix"))
				 : output_error(&err);

	project_free(&project);
	return status;
}

static const struct command_option options[] = {
	{.name = "fix", .help = "repair the group and setgid of your own files in the destination"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync doctor", "check the default remote"},
	{"ccsync doctor --fix", "undo what `rsync -a` or `scp -r` did to the group"},
	{0},
};

const struct command command_doctor = {
	.name = "doctor",
	.operands = "",
	.summary = "check login, layout, group, quota and Slurm",
	.description =
		"Goes through the login, the shell's start-up files, the helper, the destination, "
		"its group and setgid, the quota and Slurm, and gives a next step for each "
		"problem. Exits 1 if a check fails, and 4 if the login does.",
	.options = options,
	.examples = examples,
	.run = run,
};
