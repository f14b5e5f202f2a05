/* ccsync init: ties this folder to a destination, or adopts the settings that came with it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/config/names.h"
#include "ccsync/config/settings.h"
#include "ccsync/ops/init.h"
#include "cli/command.h"
#include "cli/output.h"

static bool ask_group(const struct strlist *groups, size_t *chosen)
{
	char line[PATH_BYTES_MAX];

	for (size_t i = 0; i < groups->count; i++) {
		char *name = text_escape(groups->items[i]);

		(void)fprintf(stderr, "  %zu. %s\n", i + 1, name);
		free(name);
	}
	(void)fputs("Which group's space should hold this project? ", stderr);
	if (fgets(line, sizeof(line), stdin) == NULL)
		return false;

	const char *answer = text_trim(line);
	uint64_t number = 0;
	for (size_t i = 0; i < groups->count; i++) {
		if (strcmp(answer, groups->items[i]) == 0 ||
			(text_parse_u64(answer, &number) && number == i + 1)) {
			*chosen = i;
			return true;
		}
	}
	return false;
}

/* Prints the remote's line, and returns the same for JSON. */
static json_t *show_remote(const struct destination *destination)
{
	char *path = names_show_path(destination->path);
	json_t *object = json_pack("{so so so}", "remote", json_text(destination->name), "host",
		json_text(destination->ssh.host), "path", json_text(path));

	output_line("%s: %s", destination->name, path);
	free(path);
	return object;
}

static bool add_remote(const struct invocation *call, struct error *err)
{
	const char *as = invocation_value(call, "as");
	const struct init_request request = {.host = call->operands.items[0],
		.remote = as != NULL ? as : call->remote,
		.group = invocation_value(call, "group"),
		.name = invocation_value(call, "name"),
		.path = invocation_value(call, "dest"),
		.site = invocation_value(call, "site"),
		.ask_group = isatty(STDIN_FILENO) && isatty(STDERR_FILENO) ? ask_group : NULL};
	struct init_report report = {0};
	const bool ok = init_run(&report, &request, err);

	if (ok) {
		const struct path_info *info = &report.info;
		json_t *object = show_remote(&report.destination);

		json_object_update_new(object,
			json_pack("{so so so ss so}", "root", json_text(report.root), "resolved",
				json_text(info->probe.resolved), "site",
				json_text(info->layout.site.name), "area",
				layout_area_name(info->area), "group",
				json_text(path_info_group(info))));
		output_json(object);
	}
	init_report_free(&report);
	return ok;
}

static void show_keys(const struct project *project, const char *section, json_t *object)
{
	const struct inifile *file = &project->settings->layers[SETTINGS_PROJECT];
	json_t *keys = json_object();

	for (size_t i = 0; i < file->count; i++) {
		const struct inifile_item *item = &file->items[i];

		if (strcasecmp(item->section, section) != 0 || strcmp(item->key, "path") == 0)
			continue;
		output_line("%s%s = %s", section[0] != '\0' ? "  " : "", item->key, item->value);
		json_object_set_new(keys, item->key, json_text(item->value));
	}
	json_object_set_new(object, "settings", keys);
}

static void show_adoption(const struct init_adoption *adoption)
{
	const struct project *project = &adoption->project;
	const struct strlist *hooks = &adoption->hooks;
	json_t *remotes = json_array(), *paths = json_array();
	json_t *object = json_pack("{so sb so so}", "root", json_text(project->root), "adopted",
		adoption->adopted, "remotes", remotes, "hooks", paths);

	show_keys(project, "", object);
	for (size_t i = 0; i < project->destinations.count; i++) {
		json_t *remote = show_remote(&project->destinations.items[i]);

		show_keys(project, project->destinations.items[i].name, remote);
		json_array_append_new(remotes, remote);
	}
	for (size_t i = 0; i < hooks->count; i++) {
		output_line("hook: %s", hooks->items[i]);
		json_array_append_new(paths, json_text(hooks->items[i]));
	}
	output_json(object);
	if (!adoption->adopted)
		return;
	log_note("accepted the settings in %s/" TREE_STATE, project->root);
	if (hooks->count > 0)
		log_warning("its hooks will run on this laptop: read them before `pull-logs`");
}

static bool adopt(const struct invocation *call, struct error *err)
{
	struct init_adoption adoption = {0};

	if (invocation_has(call, "group") || invocation_has(call, "name") ||
		invocation_has(call, "dest") || invocation_has(call, "as") ||
		invocation_has(call, "site"))
		return error_set(err, ERROR_USAGE, "name a host, or one of the project's remotes",
			"init needs a host to go with its options");

	const bool ok = init_adopt(&adoption, err);
	if (ok)
		show_adoption(&adoption);
	init_adoption_free(&adoption);
	return ok;
}

static int run(const struct invocation *call)
{
	struct error err;

	return (call->operands.count > 0 ? add_remote : adopt)(call, &err) ? STATUS_OK
									   : output_error(&err);
}

static const struct command_option options[] = {
	{.name = "group", .value = "GROUP", .help = "the group whose space holds the project"},
	{.name = "name",
		.value = "NAME",
		.help = "the folder's name there, if not the same as here"},
	{.name = "dest", .value = "PATH", .help = "the whole destination, which may be in use"},
	{.name = "as", .value = "REMOTE", .help = "what to call this remote"},
	{.name = "site",
		.value = "SITE",
		.help = "the site profile, if the host's name does not identify it"},
	{0},
};

static const struct command_example examples[] = {
	{"ccsync init alice@narval --group def-prof", "use ~/projects/def-prof/alice/FOLDER"},
	{"ccsync init trillium --dest '~/links/scratch/thesis'", "add a second cluster"},
	{"ccsync init", "accept the settings of a project that was copied or moved"},
	{0},
};

const struct command command_init = {
	.name = "init",
	.operands = "[[USER@]HOST]",
	.summary = "set up this folder as a project, with a destination on a cluster",
	.description = "HOST is an ssh alias, a host name or a site's short name. The destination "
		       "is `GROUP/USER/FOLDER` in the cluster's project space, or `~/FOLDER` where "
		       "you have no group. With several groups, init asks. Run it again to add a "
		       "cluster, or to give a remote another destination.\n\n"
		       "Settings in `.ccsync/` are used only in the folder where you ran init. "
		       "Without HOST, init shows the remotes and hooks of a project that was "
		       "copied, moved or unpacked, and accepts them.",
	.options = options,
	.examples = examples,
	.max_operands = 1,
	.operand_kind = ARGUMENT_HOST,
	.run = run,
};
