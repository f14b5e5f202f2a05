/* Operands, their hosts' settings, and one connection for each host. */
#include "ccsync/ops/files/endpoints.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/files/variables.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/remote/accounts.h"

static bool in_a_project(void)
{
	struct project project = {0};
	struct error ignored;
	const bool inside = !project_open(&project, &ignored) || project.root != NULL;

	project_free(&project);
	return inside;
}

/* To scp, a leading colon is part of a local name. It is :PATH only in a project, and if no
 * local file has that name. */
static void resolve_leading_colon(struct address *address, const char *typed)
{
	struct stat st;

	if (address->kind == ADDRESS_PROJECT && (lstat(typed, &st) == 0 || !in_a_project())) {
		address_free(address);
		address->path = xstrdup(typed);
	}
}

static bool stays_inside(const char *path)
{
	char *tidy = path_tidy(path);
	const bool inside = path_is_safe(tidy);

	free(tidy);
	return inside;
}

/* True if `host` is the name of the remote that :PATH stands for. */
static bool is_projects_remote(const char *host, const char *chosen_remote)
{
	struct project project = {0};
	const struct destination *destination = NULL;
	struct error ignored;
	const bool same = project_open(&project, &ignored) &&
		project_destination(&project, chosen_remote, false, &destination, &ignored) &&
		strcmp(destination->name, host) == 0;

	project_free(&project);
	return same;
}

static bool same_host(const struct address *a, const struct address *b, const char *chosen_remote)
{
	if (a->kind == ADDRESS_LOCAL || b->kind == ADDRESS_LOCAL || a->port != b->port)
		return false;
	if (a->kind != b->kind)
		return is_projects_remote(
			a->kind == ADDRESS_HOST ? a->host : b->host, chosen_remote);
	return a->kind == ADDRESS_PROJECT || strcmp(a->host, b->host) == 0;
}

static bool refuse_local(const char *typed, struct error *err)
{
	struct project project = {0};
	struct error ignored;
	char *path = NULL;

	(void)error_set(err, ERROR_USAGE, "write HOST:PATH, or :PATH within a project",
		"%s names no host", typed);
	if (project_open(&project, &ignored) &&
		project_relative(&project, typed, &path, &ignored)) {
		char *address = xasprintf(":%s", path), *word = text_quote(address);

		(void)error_hint(
			err, "write %s for that path in the destination, or else HOST:PATH", word);
		free(word);
		free(address);
	}
	free(path);
	project_free(&project);
	return false;
}

static bool parse_operand(struct endpoints *endpoints, size_t number, const char *typed,
	enum endpoints_rule rule, const char *chosen_remote, struct error *err)
{
	struct address *address = &endpoints->operands[number].address;

	if (!address_parse(address, typed, err))
		return false;
	if (rule == ENDPOINTS_COPY)
		resolve_leading_colon(address, typed);
	else if (address->kind == ADDRESS_LOCAL)
		return refuse_local(typed, err);
	if ((rule == ENDPOINTS_REMOVE || rule == ENDPOINTS_MOVE) &&
		!same_host(address, &endpoints->operands[0].address, chosen_remote))
		return error_set(err, ERROR_USAGE,
			"start each path the same way; `ccsync cp` copies between hosts",
			"%s is not on the same host as the first path", typed);
	if (address->kind == ADDRESS_PROJECT && !stays_inside(address->path))
		return error_set(err, ERROR_USAGE, "write HOST:PATH for any other place",
			"%s lies outside the project's destination", typed);
	return true;
}

static bool find_destination(struct endpoint *endpoint, const char *chosen_remote,
	const struct destination **destination, struct error *err)
{
	struct project *project = &endpoint->project;

	if (endpoint->address->kind == ADDRESS_PROJECT)
		return project_open(project, err) &&
			project_destination(project, chosen_remote, false, destination, err);
	/* A host can be reached without the project, so a broken or foreign one is no obstacle. */
	if (!project_open(project, err)) {
		project_free(project);
		if (!project_open_user(project, err))
			return false;
	}
	return project_destination(project, endpoint->address->host, true, destination, err);
}

/* ssh obeys the first value that it meets for each option. */
bool endpoint_select(const struct endpoints *endpoints, struct endpoint *endpoint,
	const char *chosen_remote, struct error *err)
{
	struct remote_options *ssh = &endpoint->destination.ssh;
	const struct destination *settings = NULL;

	if (!find_destination(endpoint, chosen_remote, &settings, err))
		return false;
	endpoint->destination = *settings;
	ssh->ssh_args = (struct strlist){0};
	if (endpoint->address->port != 0) {
		strlist_add(&ssh->ssh_args, "-p");
		strlist_take(&ssh->ssh_args, xasprintf("%u", endpoint->address->port));
	}
	strlist_add_all(&ssh->ssh_args, &endpoints->ssh_args);
	strlist_add_all(&ssh->ssh_args, &settings->ssh.ssh_args);
	if (endpoints->ssh_config != NULL)
		ssh->ssh_config = endpoints->ssh_config;
	if (endpoints->login != REMOTE_LOGIN_ASK)
		ssh->login = endpoints->login;
	return true;
}

void endpoint_close(struct endpoint *endpoint)
{
	remote_close(endpoint->remote);
	strlist_free(&endpoint->destination.ssh.ssh_args);
	project_free(&endpoint->project);
}

static bool find_or_connect(struct endpoints *endpoints, struct endpoint_operand *operand,
	bool shared, const char *chosen_remote, struct error *err)
{
	for (const struct endpoint_operand *earlier = endpoints->operands; earlier < operand;
		earlier++) {
		if (!same_host(&earlier->address, &operand->address, chosen_remote))
			continue;
		if (shared) {
			operand->endpoint = earlier->endpoint;
			return true;
		}
		endpoints->same_account = earlier->endpoint->remote;
	}
	operand->endpoint = xcalloc(1, sizeof(*operand->endpoint));
	operand->endpoint->address = &operand->address;
	return endpoint_select(endpoints, operand->endpoint, chosen_remote, err) &&
		remote_open(&operand->endpoint->remote, &operand->endpoint->destination.ssh, err);
}

/* Makes the address's path one that starts from the home folder, or from the root. */
static bool expand_path(struct endpoint_operand *operand, struct error *err)
{
	struct address *address = &operand->address;
	struct remote *remote = operand->endpoint->remote;
	char *base = NULL, *path = NULL;

	if (address->kind == ADDRESS_PROJECT)
		base = xstrdup(operand->endpoint->destination.path);
	else if (address->home_of != NULL && !accounts_home(remote, address->home_of, &base, err))
		return false;

	/* Like "host:", a bare ":" has no name under which it could be copied or removed. */
	const bool ok = variables_expand(remote, base != NULL ? base : "",
		base != NULL && address->path[0] == '\0' ? "." : address->path, &path, err);
	if (ok) {
		free(address->path);
		address->path = path;
	}
	free(base);
	return ok;
}

/* False too if it cannot be found out; the command itself will then meet the cause. */
static bool matches_something(const struct endpoint *endpoint, const char *path)
{
	char *whole = path_join(endpoint->destination.path, path);
	struct listing found = {0};
	struct error ignored;
	bool any = false;

	(void)wildcards_match(
		&(struct location){endpoint->remote, whole}, LOCATION_LINKS_KEPT, &found, &ignored);
	for (size_t i = 0; i < found.count; i++)
		any = any || found.items[i].stamp.type != STAMP_ABSENT;
	listing_free(&found);
	free(whole);
	return any;
}

static bool refuse_ambiguous(const struct endpoint *endpoint, const char *path, struct error *err)
{
	const char *here = endpoint->project.here;
	char *top = path_join(endpoint->destination.path, path);
	char *folder = path_join(endpoint->destination.path, here),
	     *inner = path_join(folder, path);
	char *top_word = location_word(&(struct location){endpoint->remote, top});
	char *inner_word = location_word(&(struct location){endpoint->remote, inner});

	(void)error_set(err, ERROR_USAGE, NULL,
		":%s is ambiguous: it could be meant from the top of the project, or from %s", path,
		here);
	(void)error_hint(err, "write %s for the one, or %s for the other", top_word, inner_word);
	free(inner_word);
	free(top_word);
	free(inner);
	free(folder);
	free(top);
	return false;
}

/*
 * :PATH starts at the top of the destination, but in a subfolder it is easily meant from there. A
 * target need not exist, so its folder counts too. Before a change, so does a file on this machine.
 */
static bool check_unambiguous(
	const struct endpoint_operand *operand, bool target, bool changed, struct error *err)
{
	const struct endpoint *endpoint = operand->endpoint;
	const char *typed = operand->address.path;

	if (operand->address.kind != ADDRESS_PROJECT || endpoint->project.here[0] == '\0')
		return true;

	char *path = path_tidy(typed);
	if (target && path_parent_len(path) > 0)
		(void)path_to_parent(path);

	char *inner = path_join(endpoint->project.here, path);
	struct stat st;
	const bool ambiguous = path[0] != '\0' &&
		((changed && lstat(path, &st) == 0) || matches_something(endpoint, inner)) &&
		matches_something(endpoint, path);

	free(inner);
	free(path);
	return !ambiguous || refuse_ambiguous(endpoint, typed, err);
}

bool endpoints_connect(struct endpoints *endpoints, const struct strlist *typed,
	const char *chosen_remote, enum endpoints_rule rule, struct error *err)
{
	endpoints->count = MAX_OF(typed->count, 1);
	endpoints->operands = xcalloc(endpoints->count, sizeof(*endpoints->operands));
	for (size_t i = 0; i < endpoints->count; i++)
		if (!parse_operand(endpoints, i, typed->count > 0 ? typed->items[i] : ":", rule,
			    chosen_remote, err))
			return false;
	for (size_t i = 0; i < endpoints->count; i++) {
		struct endpoint_operand *operand = &endpoints->operands[i];
		const bool target = (rule == ENDPOINTS_COPY || rule == ENDPOINTS_MOVE) &&
			i + 1 == endpoints->count;
		const bool shared = rule != ENDPOINTS_COPY || !target;

		if (operand->address.kind != ADDRESS_LOCAL) {
			if (!find_or_connect(endpoints, operand, shared, chosen_remote, err) ||
				(rule != ENDPOINTS_REMOTE &&
					!check_unambiguous(operand, target,
						target || rule != ENDPOINTS_COPY, err)) ||
				!expand_path(operand, err))
				return false;
			operand->location.remote = operand->endpoint->remote;
		}
		operand->location.path = operand->address.path;
	}
	return true;
}

void endpoints_close(struct endpoints *endpoints)
{
	/* Backwards, since an endpoint belongs to the first operand that uses it. */
	for (size_t i = endpoints->count; i-- > 0;) {
		struct endpoint_operand *operand = &endpoints->operands[i];
		struct endpoint *endpoint = operand->endpoint;

		if (endpoint != NULL && endpoint->address == &operand->address) {
			endpoint_close(endpoint);
			free(endpoint);
		}
		address_free(&operand->address);
	}
	free(endpoints->operands);
	strlist_free(&endpoints->ssh_args);
	*endpoints = (struct endpoints){0};
}

struct storage_context endpoint_storage(const struct endpoint *endpoint)
{
	return (struct storage_context){.project = &endpoint->project,
		.destination = &endpoint->destination,
		.remote = endpoint->remote};
}
