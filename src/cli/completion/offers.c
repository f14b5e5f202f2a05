/* What each kind of argument can be. A cluster is asked only over a connection that is open. */
#include "cli/completion/offers.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/config/site.h"
#include "ccsync/jobs/ledger.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/ops/files/endpoints.h"
#include "ccsync/remote/aliases.h"
#include "ccsync/tree/query.h"

enum { FOLDER_ENTRIES_MAX = 20000 };

void offers_add(struct offers *offers, const char *value, const char *meaning)
{
	char *escaped = text_escape(value);

	if (text_starts_with(value, offers->value) && strcmp(escaped, value) == 0) {
		buf_add(&offers->lines, offers->word, (size_t)(offers->value - offers->word));
		buf_add_text(&offers->lines, value);
		if (meaning != NULL) {
			buf_u8(&offers->lines, '\t');
			text_escape_into(&offers->lines, meaning, strlen(meaning));
		}
		buf_u8(&offers->lines, '\n');
	}
	free(escaped);
}

/* Offers the first `kept` bytes that were typed, then the name and its ending. */
static void offer_after(struct offers *offers, size_t kept, const char *name, const char *ending)
{
	char *value = xasprintf("%.*s%s%s", (int)kept, offers->value, name, ending);

	offers_add(offers, value, NULL);
	free(value);
}

static void offer_remotes(struct offers *offers, const struct project *project, const char *ending)
{
	for (size_t i = 0; i < project->destinations.count; i++)
		offer_after(offers, 0, project->destinations.items[i].name, ending);
}

static void offer_hosts(struct offers *offers, const struct project *project, const char *ending)
{
	const char *at = strrchr(offers->value, '@');
	struct strlist hosts = {0};

	offer_remotes(offers, project, ending);
	aliases_list(&hosts);
	/* There are many sites, and a user knows few of them. */
	if (offers->value[0] != '\0' && !offers->files)
		site_names(&hosts);
	for (size_t i = 0; i < hosts.count; i++)
		if (strcmp(hosts.items[i], SITE_GENERIC) != 0)
			offer_after(offers, at != NULL ? (size_t)(at + 1 - offers->value) : 0,
				hosts.items[i], ending);
	strlist_free(&hosts);
}

static bool list_folder(const struct offers *offers, const char *operand, struct listing *entries,
	struct error *err)
{
	const struct tree_scan scan = {.folders = (const char *[]){""},
		.folder_count = 1,
		.depth = 1,
		.limit = FOLDER_ENTRIES_MAX};
	struct strlist operands = {0};
	struct endpoints endpoints = {.login = REMOTE_LOGIN_EXISTING};
	struct tree *tree = NULL;

	strlist_add(&operands, operand);
	bool ok = endpoints_connect(
			  &endpoints, &operands, offers->call->remote, ENDPOINTS_REMOTE, err) &&
		location_tree(&endpoints.operands[0].location, &tree, err);
	if (ok) {
		/* The way to a cluster's project and scratch folders is through links. */
		tree->follow_all = true;
		ok = tree_list(tree, &scan, entries, err);
		tree_free(tree);
	}
	endpoints_close(&endpoints);
	strlist_free(&operands);
	return ok;
}

/* `operand` is the folder, as HOST:PATH or :PATH, that the first `kept` typed bytes stand for. */
static bool offer_folder(struct offers *offers, const char *operand, size_t kept)
{
	struct listing entries = {0};
	struct error ignored;
	const bool ok = list_folder(offers, operand, &entries, &ignored);

	for (size_t i = 0; i < entries.count; i++) {
		const struct listing_entry *entry = &entries.items[i];

		if (entry->path[0] != '\0' && (entry->path[0] != '.' || offers->value[kept] == '.'))
			offer_after(offers, kept, entry->path,
				entry->stamp.type == STAMP_FOLDER ? "/" : "");
	}
	listing_free(&entries);
	return ok;
}

static void offer_project_paths(struct offers *offers, const struct project *project)
{
	const size_t kept = (size_t)(path_name(offers->value) - offers->value);
	char *typed = kept > 0 ? xstrndup(offers->value, kept) : xstrdup("."), *folder = NULL;
	struct error ignored;

	offers->files = true;
	if (project->root != NULL && project_relative(project, typed, &folder, &ignored)) {
		char *operand = xasprintf(":%s", folder);

		offers->files = !offer_folder(offers, operand, kept);
		free(operand);
	}
	free(folder);
	free(typed);
}

static void offer_addresses(struct offers *offers, const struct project *project, bool local_too)
{
	struct address address = {0};
	struct error ignored;
	const bool parsed = address_parse(&address, offers->value, &ignored);

	if (parsed && address.kind == ADDRESS_LOCAL) {
		offers->files = local_too;
		offer_hosts(offers, project, ":");
		if (project->root != NULL)
			offers_add(offers, ":", NULL);
	} else if (parsed && text_ends_with(offers->value, path_name(address.path))) {
		const size_t kept = strlen(offers->value) - strlen(path_name(address.path));
		char *operand = xstrndup(offers->value, kept);

		if (text_ends_with(operand, "/") || text_ends_with(operand, ":"))
			(void)offer_folder(offers, operand, kept);
		free(operand);
	}
	address_free(&address);
}

/* Also adds them to `ids`. */
static void offer_queued_jobs(struct offers *offers, struct remote *remote, struct strlist *ids)
{
	const struct slurm_query query = {
		.cluster = "", .ids = &(struct job_ids){0}, .queue = true, .whole_queue = true};
	struct slurm_answer answer = {0};
	struct error ignored;

	(void)slurm_ask(remote, &query, &answer, &ignored);
	for (size_t i = 0; i < answer.queue.rows.count; i++) {
		const struct slurm_row *row = &answer.queue.rows.items[i];
		const struct short_text id = job_id_text(job_id_whole(row->id.number));

		if (!strlist_has(ids, id.text)) {
			char *meaning = xasprintf("%s, %s", row->name, row->task.state.text);

			strlist_add(ids, id.text);
			offers_add(offers, id.text, meaning);
			free(meaning);
		}
	}
	slurm_answer_free(&answer);
}

static void offer_jobs(struct offers *offers, struct project *project)
{
	const struct destination *destination = NULL;
	struct strlist queued = {0}, recorded = {0};
	struct remote *remote = NULL;
	struct error ignored;

	if (project_destination(project, offers->call->remote, true, &destination, &ignored)) {
		struct remote_options options = destination->ssh;

		options.login = REMOTE_LOGIN_EXISTING;
		if (remote_open(&remote, &options, &ignored)) {
			offer_queued_jobs(offers, remote, &queued);
			remote_close(remote);
		}
	}
	ledger_known_ids(project, &recorded);
	for (size_t i = 0; i < recorded.count; i++)
		if (!strlist_has(&queued, recorded.items[i]))
			offers_add(offers, recorded.items[i], NULL);
	if (recorded.count > 0)
		offers_add(offers, "last", "the job that was last submitted");
	strlist_free(&recorded);
	strlist_free(&queued);
}

void offers_add_kind(struct offers *offers, enum command_argument kind)
{
	struct project project = {0};
	struct error ignored;

	offers->files = kind == ARGUMENT_LOCAL_PATH;
	if (kind == ARGUMENT_TEXT || kind == ARGUMENT_LOCAL_PATH)
		return;
	if (!project_open(&project, &ignored)) {
		project_free(&project);
		(void)project_open_user(&project, &ignored);
	}
	if (kind == ARGUMENT_PROJECT_PATH)
		offer_project_paths(offers, &project);
	else if (kind == ARGUMENT_REMOTE_PATH || kind == ARGUMENT_ANY_PATH)
		offer_addresses(offers, &project, kind == ARGUMENT_ANY_PATH);
	else if (kind == ARGUMENT_JOB)
		offer_jobs(offers, &project);
	else if (kind == ARGUMENT_REMOTE_NAME && project.root != NULL)
		offer_remotes(offers, &project, "");
	else
		offer_hosts(offers, &project, "");
	project_free(&project);
}
