/* Prints a survey of the cluster, and asks whether to pull it. */
#include "cli/commands/sync/pull_offer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/config/settings.h"
#include "ccsync/ops/pull/survey.h"
#include "cli/command.h"
#include "cli/commands/sync/report.h"
#include "cli/output.h"
#include "cli/terminal.h"

enum { TOP_FILES_NAMED_MAX = 3 };

/* " (a, b, c and 2 more)", for the group of the top folder. */
static void name_top_files(struct buf *text, const struct pull_survey *survey, uint64_t files)
{
	size_t named = 0;

	for (size_t i = 0; i < survey->paths.count && named < TOP_FILES_NAMED_MAX; i++)
		if (strchr(survey->paths.items[i], '/') == NULL)
			buf_printf(text, "%s%s", named++ > 0 ? ", " : " (", survey->paths.items[i]);
	if (named > 0 && files > named)
		buf_printf(text, " and %" PRIu64 " more", files - named);
	if (named > 0)
		buf_u8(text, ')');
}

static void print_groups(const struct session *session, const struct pull_survey *survey)
{
	json_t *list = json_array();

	for (size_t i = 0; i < survey->count; i++) {
		const struct pull_group *group = &survey->items[i];
		const char *path = group->path[0] != '\0' ? group->path : ".";
		struct buf names = {0};

		if (group->path[0] == '\0')
			name_top_files(&names, survey, group->files);
		output_line("%9s %7" PRIu64 " file%-1s  %s%s%s", text_size(group->bytes).text,
			group->files, text_plural(group->files), path, group->folder ? "/" : "",
			buf_string(&names));
		buf_free(&names);
		(void)json_array_append_new(list,
			json_pack("{s:o, s:b, s:I, s:I}", "path", json_text(path), "folder",
				group->folder, "files", (json_int_t)group->files, "bytes",
				(json_int_t)group->bytes));
	}
	output_json(json_pack("{s:o, s:o, s:o}", "remote", json_text(session->destination->name),
		"destination", json_text(session->destination->path), "only_there", list));
}

/* The example is the last group, since the top folder would bring all the others with it. */
static void advise(
	const struct session *session, const struct pull_survey *survey, const char *pull_words)
{
	char *words = xasprintf(
		"pull%s%s", pull_words != NULL ? " " : "", pull_words != NULL ? pull_words : "");
	struct strlist example = {0};

	strlist_add(&example, survey->items[survey->count - 1].path);

	char *command = session_command(session, words, &example);
	log_note("nothing was pulled; name what you want, as in `%s`, or set `results` "
		 "in " SETTINGS_FILE,
		command);
	free(command);
	free(words);
	strlist_free(&example);
}

static bool ask(const struct session *session, const struct pull_survey *survey, bool dry_run)
{
	const size_t count = survey->paths.count;
	char *total = xasprintf(
		"%zu file%s (%s)", count, text_plural(count), text_size(survey->bytes).text);
	char *question = xasprintf("pull %s from %s?", total, session->destination->name);
	const bool asks = !dry_run && !output_wants_json() && terminal_can_ask();

	if (!asks)
		log_note("%s: %s only there", session->destination->name, total);

	const bool agreed = asks && terminal_confirm(question);
	free(question);
	free(total);
	return agreed;
}

int pull_offer(
	const struct session *session, const struct sync_options *options, struct strlist *agreed)
{
	struct pull_survey survey;
	struct sync_result result;
	int status = STATUS_OK;

	if (!pull_survey_run(session, options, &survey, &result)) {
		status = output_error(&result.err);
	} else {
		status = report_failures(&result.report) ? STATUS_FAILED : STATUS_OK;
		print_groups(session, &survey);
		if (survey.count == 0)
			log_note("%s: no new results", session->destination->name);
		else if (ask(session, &survey, options->dry_run))
			strlist_add_all(agreed, &survey.paths);
		else
			advise(session, &survey, result.report.pull_words);
	}
	sync_result_free(&result);
	pull_survey_free(&survey);
	return status;
}
