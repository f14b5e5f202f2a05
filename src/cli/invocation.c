/* What the typed options and operands stand for. */
#include "cli/invocation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/base/suggest.h"
#include "ccsync/base/text.h"
#include "ccsync/ops/session.h"
#include "ccsync/remote/address.h"
#include "cli/command.h"

static const struct invocation_option *last_given(const struct invocation *call, const char *name)
{
	for (size_t i = call->options.count; i > 0; i--)
		if (strcmp(call->options.items[i - 1].spec->name, name) == 0)
			return &call->options.items[i - 1];
	return NULL;
}

bool invocation_has(const struct invocation *call, const char *name)
{
	return last_given(call, name) != NULL;
}

const char *invocation_value(const struct invocation *call, const char *name)
{
	const struct invocation_option *given = last_given(call, name);

	return given != NULL ? given->value : NULL;
}

static void add_word(struct buf *line, const char *word)
{
	buf_u8(line, ' ');
	text_quote_into(line, word);
}

static void add_operands(struct buf *line, const struct strlist *operands)
{
	bool dashes = false;

	for (size_t i = 0; i < operands->count; i++)
		dashes = dashes || operands->items[i][0] == '-';
	if (dashes)
		add_word(line, "--");
	for (size_t i = 0; i < operands->count; i++)
		add_word(line, operands->items[i]);
}

bool invocation_hint_option(
	const struct invocation *call, const char *option, const char *purpose, struct error *err)
{
	struct buf line = {0};

	buf_printf(&line, "ccsync %s %s", call->command->name, option);
	for (size_t i = 0; i < call->options.count; i++) {
		const struct invocation_option *given = &call->options.items[i];

		buf_printf(&line, " --%s", given->spec->name);
		if (given->value != NULL)
			add_word(&line, given->value);
	}
	for (size_t i = 0; i < call->foreign.count; i++)
		add_word(&line, call->foreign.items[i]);
	add_operands(&line, &call->operands);
	(void)suggest_command(err, purpose, buf_string(&line));
	buf_free(&line);
	return false;
}

/* The project's remote of that name, or else its first on that host; or NULL. */
static const struct destination *find_remote(const struct project *project, const char *host)
{
	const struct destination *found = NULL;

	for (size_t i = 0; i < project->destinations.count; i++) {
		const struct destination *remote = &project->destinations.items[i];

		if (strcmp(remote->name, host) == 0 ||
			(found == NULL && strcmp(remote->ssh.host, host) == 0))
			found = remote;
	}
	return found;
}

/* The address's path from the top of the destination, or NULL if it means another place. */
static const char *path_in_destination(
	const char *typed, const struct address *address, const struct destination *remote)
{
	const char *below = remote != NULL ? path_below(address->path, remote->path) : NULL;
	const char first = strchr(typed, ':')[1];

	if (address->home_of != NULL || (remote == NULL && address->kind == ADDRESS_HOST))
		return NULL;
	if (below != NULL)
		return below;
	return strchr("/~$", first) != NULL && first != '\0' ? NULL : address->path;
}

bool invocation_read_addresses(struct invocation *call, const struct project *project,
	struct strlist *paths, struct error *err)
{
	const char *chosen = call->remote;
	bool ok = true;

	for (size_t i = 0; ok && project->root != NULL && i < call->operands.count; i++) {
		const char *typed = call->operands.items[i];
		struct address address;
		struct error ignored;
		struct stat st;
		const bool is_address = address_parse(&address, typed, &ignored) &&
			address.kind != ADDRESS_LOCAL && lstat(typed, &st) != 0;
		const struct destination *remote = is_address && address.kind == ADDRESS_HOST
			? find_remote(project, address.host)
			: NULL;
		const char *path = is_address ? path_in_destination(typed, &address, remote) : NULL;

		if (path != NULL)
			strlist_take(paths, path_join(project->root, path));
		if (path != NULL && remote != NULL) {
			ok = chosen == NULL || find_remote(project, chosen) == remote ||
				error_set(err, ERROR_USAGE, "run the command once for each remote",
					"both %s and %s are named, but a command works on one "
					"remote",
					chosen, remote->name);
			chosen = remote->name;
		}
		address_free(&address);
	}
	/* A plain path among them may be meant as scp's target, and so all are left to be refused.
	 */
	if (paths->count == call->operands.count)
		call->remote = chosen;
	else
		strlist_free(paths);
	return ok;
}

static bool refuse_address(const struct invocation *call, const char *typed,
	const struct address *address, struct error *err)
{
	const char *name = call->command->name;
	const bool pull = strcmp(name, "pull") == 0, several = call->operands.count > 1;
	const bool copies = several ? pull || strcmp(name, "push") == 0 : pull;
	struct buf line = {0};

	(void)error_set(err, ERROR_USAGE,
		"leave out the host, or put ./ before a name that has a colon",
		"%s takes paths in the project, and %s names a place on a host", name, typed);
	if (copies) {
		buf_add_text(&line, "ccsync cp -r");
		add_operands(&line, &call->operands);
		buf_add_text(&line, several ? "" : " .");
		(void)suggest_command(err, "to copy from or to any place", buf_string(&line));
	} else if (address->kind == ADDRESS_HOST && address->path[0] != '\0' &&
		strcmp(name, "push") == 0) {
		buf_add_text(&line, "ccsync cp -r .");
		add_word(&line, typed);
		(void)suggest_command(err, "to copy all of this folder there", buf_string(&line));
	}
	buf_free(&line);
	return false;
}

/*
 * As with scp, HOST:PATH may be typed for a source or a target. A name with a colon is taken for
 * one if no file here has it, and it starts with one of the project's hosts or ends a push.
 */
static bool check_no_address(
	const struct invocation *call, const struct project *project, struct error *err)
{
	bool ok = true;

	for (size_t i = 0; ok && i < call->operands.count; i++) {
		const char *typed = call->operands.items[i];
		const bool target = i > 0 && i + 1 == call->operands.count &&
			strcmp(call->command->name, "push") == 0;
		struct address address;
		struct error ignored;
		struct stat st;

		if (address_parse(&address, typed, &ignored) && address.kind != ADDRESS_LOCAL &&
			lstat(typed, &st) != 0 &&
			(target || address.kind == ADDRESS_PROJECT ||
				find_remote(project, address.host) != NULL))
			ok = refuse_address(call, typed, &address, err);
		address_free(&address);
	}
	return ok;
}

/* Tidying took the last slash, by which a pattern asks for folders alone. */
static void restore_last_slashes(const struct strlist *typed, struct strlist *paths)
{
	for (size_t i = 0; i < typed->count; i++) {
		char *path = paths->items[i];

		if (text_ends_with(typed->items[i], "/") &&
			strpbrk(path_name(path), "*?") != NULL) {
			paths->items[i] = xasprintf("%s/", path);
			free(path);
		}
	}
}

bool invocation_patterns(const struct session *session, const struct strlist *typed,
	struct strlist *paths, struct error *err)
{
	if (!session_paths(session, typed, paths, err))
		return false;
	restore_last_slashes(typed, paths);
	return true;
}

bool invocation_connect(const struct invocation *call, struct session *session,
	struct strlist *paths, struct error *err)
{
	if (!session_select(session, call->remote, SESSION_PROJECT, err) ||
		!check_no_address(call, &session->project, err) ||
		!session_paths(session, &call->operands, paths, err))
		return false;
	if (call->command->operand_kind == ARGUMENT_PROJECT_PATH)
		restore_last_slashes(&call->operands, paths);
	return session_connect(session, err);
}
