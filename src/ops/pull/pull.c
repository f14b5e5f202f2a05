/* A pull, which is tried again if the link drops. */
#include "ccsync/ops/pull.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/config/private_paths.h"
#include "ccsync/ops/trash.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/scratch_links.h"

struct pull_call {
	const struct session *session;
	const struct sync_options *options;
	struct sync_report *report;
	char *into; /* resolved; NULL for the project */
};

static bool pull_pair(const struct sync_pair *pair, void *context, struct error *err)
{
	const struct pull_call *call = context;
	const char *from = call->options->from;
	struct sync_pair chosen = *pair;

	chosen.into = call->into;
	if (from == NULL)
		return sync_pull(&chosen, call->options, call->report, err);

	char *address = xasprintf("%s:%s", call->session->destination->ssh.host, from);
	chosen.address = address;
	chosen.remote = NULL;

	const bool ok = remote_tree(call->session->remote, from, &chosen.remote, err) &&
		sync_pull(&chosen, call->options, call->report, err);
	tree_free(chosen.remote);
	free(address);
	return ok;
}

/* Without links, as far as it exists. NULL if not even the current folder does. */
static char *resolve(const char *typed)
{
	char *whole = path_from(".", typed), *part = xstrdup(whole), *start = NULL;

	while ((start = realpath(part, NULL)) == NULL && path_to_parent(part))
		continue;

	const char *rest = whole + strlen(part);
	char *resolved = start != NULL ? path_from_tidy(start, rest + strspn(rest, "/")) : NULL;
	free(start);
	free(part);
	free(whole);
	return resolved;
}

static bool choose_folder(struct pull_call *call, struct error *err)
{
	const char *typed = call->options->into;
	struct stat st;

	if (typed == NULL)
		return true;
	if (typed[0] == '\0')
		return error_set(
			err, ERROR_USAGE, "write . for the current one", "--into needs a folder");
	call->into = resolve(typed);
	if (call->into == NULL)
		return fault_errno_error(err, "find", typed);
	if (private_paths_contain(call->into))
		return error_set(err, ERROR_USAGE, "choose another folder",
			"cannot pull into %s: nothing from the cluster is written into .git or "
			".ccsync",
			typed);
	if (lstat(call->into, &st) == 0 && !S_ISDIR(st.st_mode))
		return error_set(err, ERROR_USAGE,
			"name a folder, or a path that does not exist yet",
			"cannot pull into %s: it is not a folder", typed);
	/* A second record must not describe the project's own files. */
	if (strcmp(call->into, call->session->project.root) == 0) {
		free(call->into);
		call->into = NULL;
		return call->options->from == NULL ||
			error_set(err, ERROR_USAGE, "choose a folder of their own",
				"these results cannot go to the project's top");
	}

	char *word = text_quote(typed), *words = xasprintf("--into %s", word);
	call->report->pull_words = arena_copy(&call->report->strings, words, strlen(words));
	free(words);
	free(word);
	return true;
}

static void explain_full(const struct session *session, struct sync_result *result)
{
	for (size_t i = 0; i < result->report.count && !result->full; i++) {
		const struct sync_item *item = &result->report.items[i];

		result->full = fault_is_full(item->fault);
		if (result->full) {
			(void)error_set(&result->full_error, ERROR_FAILED, fault_hint(item->fault),
				"%s", item->detail);
			trash_add_hint(session, SIDE_LOCAL, &result->full_error);
		}
	}
	if (!result->ok && fault_is_full(result->err.fault))
		trash_add_hint(session, result->err.side, &result->err);
}

bool pull_run(const struct session *session, const struct sync_options *options,
	struct sync_result *result)
{
	struct scratch_links links = {0};
	struct sync_options linked = *options;
	struct pull_call call = {.session = session, .options = &linked, .report = &result->report};
	const double start = clock_elapsed();

	*result = (struct sync_result){0};
	linked.on_scratch = &links.folders;
	result->ok = choose_folder(&call, &result->err) &&
		(options->from != NULL ||
			scratch_links_load(&links, session->project.root, session->destination,
				&result->err)) &&
		session_with_pair(session, pull_pair, &call, &result->err);
	scratch_links_free(&links);
	free(call.into);
	explain_full(session, result);
	result->seconds = clock_elapsed() - start;
	return result->ok;
}
