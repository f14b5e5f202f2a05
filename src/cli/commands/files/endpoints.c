/* Operands, their hosts' settings, and one connection for each host. */
#include "ccsync/cli/commands/files/endpoints.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/path.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/remote/accounts.h"
#include "ccsync/storage/layout.h"

static bool in_a_project(void)
{
	struct project project = {0};
	struct error ignored;
	const bool inside = !project_open(&project, &ignored) || project.root != NULL;

	project_free(&project);
	return inside;
}

/* To scp, a leading colon is part of a local name. It stays so wherever :PATH would be news. */
static void settle_leading_colon(struct address *address, const char *typed)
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
	enum operand_rule rule, const char *chosen_remote, struct error *err)
{
	struct address *address = &endpoints->operands[number].address;

	if (!address_parse(address, typed, err))
		return false;
	if (rule == OPERANDS_COPY)
		settle_leading_colon(address, typed);
	else if (address->kind == ADDRESS_LOCAL)
		return error_set(err, ERROR_USAGE, "write HOST:PATH, or :PATH within a project",
			"%s names no host", typed);
	if (rule == OPERANDS_ONE_HOST &&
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

static bool attach(struct endpoints *endpoints, struct operand *operand, bool shared,
	const char *chosen_remote, struct error *err)
{
	for (const struct operand *earlier = endpoints->operands; shared && earlier < operand;
		earlier++) {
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
static bool anchor(struct operand *operand, struct error *err)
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

bool endpoints_open(struct endpoints *endpoints, const struct invocation *call,
	enum operand_rule rule, struct error *err)
{
	const struct strlist *typed = &call->operands;

	/* `rm -R host:a host:b` would lose its first path to the option. */
	if (call->remote != NULL && strchr(call->remote, ':') != NULL)
		return error_set(err, ERROR_USAGE, "to take in folders, use a small -r",
			"-R takes the name of a remote, and %s is a path", call->remote);
	endpoints->count = MAX_OF(typed->count, 1);
	endpoints->operands = xcalloc(endpoints->count, sizeof(*endpoints->operands));
	for (size_t i = 0; i < endpoints->count; i++)
		if (!parse_operand(endpoints, i, typed->count > 0 ? typed->items[i] : ":", rule,
			    call->remote, err))
			return false;
	for (size_t i = 0; i < endpoints->count; i++) {
		struct operand *operand = &endpoints->operands[i];
		const bool shared = rule != OPERANDS_COPY || i + 1 < endpoints->count;

		if (operand->address.kind != ADDRESS_LOCAL) {
			if (!attach(endpoints, operand, shared, call->remote, err) ||
				!anchor(operand, err))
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
		struct operand *operand = &endpoints->operands[i];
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

bool endpoints_expand(
	const struct endpoints *endpoints, size_t count, struct strlist *paths, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (!wildcards_expand(&endpoints->operands[i].location, paths, err))
			return false;
	return true;
}

struct storage endpoint_storage(const struct endpoint *endpoint)
{
	return (struct storage){&endpoint->project, &endpoint->destination, endpoint->remote};
}

bool admission_open(struct admission *admission, const struct endpoint *endpoint, struct error *err)
{
	struct layout survey = {0};

	*admission = (struct admission){endpoint_storage(endpoint)};

	/* A survey may need the channel for a command, so it cannot wait until a stat is on it. */
	const bool ok = layout_get(&survey, &admission->storage, err);
	layout_free(&survey);
	return ok;
}

bool admission_check(void *context, const char *path, bool tree, struct error *err)
{
	struct admission *admission = context;

	admission->passed[tree] = admission->passed[tree] ||
		storage_check_write(&admission->storage, path, tree, &admission->note, err);
	return admission->passed[tree];
}

bool admission_fits(
	void *context, const char *root, uint64_t bytes, uint64_t files, struct error *err)
{
	const struct admission *admission = context;

	return storage_admit(&admission->storage, root, bytes, files, err);
}
