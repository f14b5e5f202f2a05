/* Operands, their hosts' settings, and one connection for each host. */
#include "ccsync/ops/files/endpoints.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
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

static bool parse_operand(struct endpoints *endpoints, size_t number, const char *typed,
	enum endpoints_rule rule, const char *chosen_remote, struct error *err)
{
	struct address *address = &endpoints->operands[number].address;

	if (!address_parse(address, typed, err))
		return false;
	if (rule == ENDPOINTS_COPY)
		resolve_leading_colon(address, typed);
	else if (address->kind == ADDRESS_LOCAL)
		return error_set(err, ERROR_USAGE, "write HOST:PATH, or :PATH within a project",
			"%s names no host", typed);
	if (rule == ENDPOINTS_ONE_HOST &&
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

static void add_all(struct strlist *list, const struct strlist *more)
{
	for (size_t i = 0; i < more->count; i++)
		strlist_add(list, more->items[i]);
}

/* ssh obeys the first value that it meets for each option. */
static bool connect_endpoint(const struct endpoints *endpoints, struct endpoint *endpoint,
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
	add_all(&ssh->ssh_args, &endpoints->ssh_args);
	add_all(&ssh->ssh_args, &settings->ssh.ssh_args);
	if (endpoints->ssh_config != NULL)
		ssh->ssh_config = endpoints->ssh_config;
	if (endpoints->login != REMOTE_LOGIN_ASK)
		ssh->login = endpoints->login;
	return remote_open(&endpoint->remote, ssh, err);
}

static bool find_or_connect(struct endpoints *endpoints, struct endpoint_operand *operand,
	bool shared, const char *chosen_remote, struct error *err)
{
	for (const struct endpoint_operand *earlier = endpoints->operands;
		shared && earlier < operand; earlier++) {
		if (same_host(&earlier->address, &operand->address, chosen_remote)) {
			operand->endpoint = earlier->endpoint;
			return true;
		}
	}
	operand->endpoint = xcalloc(1, sizeof(*operand->endpoint));
	operand->endpoint->address = &operand->address;
	return connect_endpoint(endpoints, operand->endpoint, chosen_remote, err);
}

/* Makes the address's path one that starts from the home folder, or from the root. */
static bool expand_path(struct endpoint_operand *operand, struct error *err)
{
	struct address *address = &operand->address;
	char *base = NULL;

	if (address->kind == ADDRESS_PROJECT)
		base = xstrdup(operand->endpoint->destination.path);
	else if (address->home_of == NULL)
		return true;
	else if (!accounts_home(operand->endpoint->remote, address->home_of, &base, err))
		return false;

	/* Like "host:", a bare ":" has no name under which it could be copied or removed. */
	char *path = path_join(base, address->path[0] != '\0' ? address->path : ".");
	free(address->path);
	address->path = path;
	free(base);
	return true;
}

bool endpoints_connect(struct endpoints *endpoints, const struct strlist *typed,
	const char *chosen_remote, enum endpoints_rule rule, struct error *err)
{
	/* `rm -R host:a host:b` would lose its first path to the option. */
	if (chosen_remote != NULL && strchr(chosen_remote, ':') != NULL)
		return error_set(err, ERROR_USAGE, "to take in folders, use a small -r",
			"-R takes the name of a remote, and %s is a path", chosen_remote);
	endpoints->count = MAX_OF(typed->count, 1);
	endpoints->operands = xcalloc(endpoints->count, sizeof(*endpoints->operands));
	for (size_t i = 0; i < endpoints->count; i++)
		if (!parse_operand(endpoints, i, typed->count > 0 ? typed->items[i] : ":", rule,
			    chosen_remote, err))
			return false;
	for (size_t i = 0; i < endpoints->count; i++) {
		struct endpoint_operand *operand = &endpoints->operands[i];
		const bool shared = rule != ENDPOINTS_COPY || i + 1 < endpoints->count;

		if (operand->address.kind != ADDRESS_LOCAL) {
			if (!find_or_connect(endpoints, operand, shared, chosen_remote, err) ||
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
			remote_close(endpoint->remote);
			strlist_free(&endpoint->destination.ssh.ssh_args);
			project_free(&endpoint->project);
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
