/* A remote's life: connecting, reconnecting, and the line that its trees share. */
#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/remote/launch.h"
#include "ccsync/remote/state.h"
#include "ccsync/ssh/config.h"

enum {
	RECONNECTS_MAX = 3,
	UNREACHABLE_SECONDS = 6 /* for which a host that is out of reach is tried again */
};
/* Work that lasted this long starts the count of reconnections afresh. */
static const double HEADWAY_SECONDS = 120;

static const enum ssh_login logins[] = {[REMOTE_LOGIN_ASK] = SSH_LOGIN_ASK,
	[REMOTE_LOGIN_SILENT] = SSH_LOGIN_SILENT,
	[REMOTE_LOGIN_EXISTING] = SSH_LOGIN_NEVER};

static struct ssh_options convert(const struct remote_options *options)
{
	static const enum ssh_transport transports[] = {
		[REMOTE_TRANSPORT_AUTO] = SSH_TRANSPORT_AUTO,
		[REMOTE_TRANSPORT_LIBSSH2] = SSH_TRANSPORT_LIBRARY,
		[REMOTE_TRANSPORT_SSH] = SSH_TRANSPORT_SYSTEM};
	const char *config =
		options->ssh_config != NULL ? options->ssh_config : getenv("CCSYNC_SSH_CONFIG");
	struct ssh_options converted = {.host = xstrdup(options->host),
		.label = xstrdup(options->label != NULL ? options->label : options->host),
		.config = config != NULL && config[0] != '\0' ? xstrdup(config) : NULL,
		.transport = transports[options->transport],
		.login = logins[options->login],
		.own_thread = options->own_thread,
		.idle_seconds = options->idle_seconds};

	for (size_t i = 0; i < options->ssh_args.count; i++)
		strlist_add(&converted.args, options->ssh_args.items[i]);
	return converted;
}

/* Tries again only while the host is out of reach: a login that failed is never repeated. */
static bool connect_within(struct remote *remote, double seconds, struct error *err)
{
	const double deadline = clock_elapsed() + seconds;
	struct ssh_connection *connection = NULL;
	struct ssh_options options = remote->options;

	if (remote->refused)
		options.login = SSH_LOGIN_NEVER;
	for (unsigned pause = 1; !ssh_connect(&connection, &options, err); pause *= 2) {
		remote->refused = remote->refused || err->kind == ERROR_CONNECT;
		if (err->kind != ERROR_LINK || clock_elapsed() + pause > deadline)
			return false;
		clock_sleep(pause);
	}
	ssh_close(remote->connection);
	remote->connection = connection;
	remote->refused = false;
	free(remote->transport_text);
	remote->transport_text = xasprintf("%s (%s)", connection->transport, connection->why);
	log_verbose("%s: %s %s@%s through %s", connection->label,
		connection->fresh ? "connected to" : "still connected to", connection->user,
		connection->hostname, remote->transport_text);
	return true;
}

bool remote_open(struct remote **remote, const struct remote_options *options, struct error *err)
{
	struct remote *fresh = xcalloc(1, sizeof(*fresh));

	fresh->options = convert(options);
	fresh->no_helper = options->no_helper;
	if (!connect_within(fresh, 0, err)) {
		if (err->kind == ERROR_LINK)
			err->kind = ERROR_CONNECT;
		remote_close(fresh);
		return false;
	}
	fresh->user = xstrdup(fresh->connection->user);
	*remote = fresh;
	return true;
}

void remote_rest(struct remote *remote)
{
	while (remote->lines != NULL) {
		struct line *line = remote->lines;

		remote->lines = line->next;
		line_close(line);
	}
}

void remote_close(struct remote *remote)
{
	if (remote == NULL)
		return;
	remote_rest(remote);
	ssh_close(remote->connection);
	ssh_options_free(&remote->options);
	free(remote->user);
	free(remote->transport_text);
	free(remote->why_sftp);
	free(remote);
}

static bool reconnect(struct remote *remote, double seconds, struct error *err)
{
	if (remote->lines != NULL)
		line_release(remote->lines);
	return connect_within(remote, seconds, err);
}

enum ssh_outcome remote_borrow(struct remote *remote, const struct ssh_request *request,
	struct ssh_channel **channel, struct error *err)
{
	const enum ssh_outcome outcome =
		ssh_channel_open(remote->connection, request, channel, err);

	if (outcome != SSH_LOST || request->no_wait || !reconnect(remote, 0, err))
		return outcome;
	return ssh_channel_open(remote->connection, request, channel, err);
}

bool remote_persist(struct remote *remote, bool (*work)(struct remote *, void *, struct error *),
	void *context, struct error *err)
{
	const enum ssh_login login = remote->options.login;
	bool ok = false;

	for (int count = 0;; count++) {
		const double started = clock_elapsed();

		ok = work(remote, context, err);
		if (clock_elapsed() - started > HEADWAY_SECONDS)
			count = 0;
		if (ok || err->kind != ERROR_LINK || count == RECONNECTS_MAX)
			break;
		log_note("%s; reconnecting", err->message);
		if (!reconnect(remote, UNREACHABLE_SECONDS, err))
			break;
		/* The user is asked once, and not each time that a poor link drops. */
		if (remote->connection->fresh && login == SSH_LOGIN_ASK)
			remote->options.login = SSH_LOGIN_SILENT;
	}
	remote->options.login = login;
	return ok;
}

struct line *remote_line(struct remote *remote)
{
	struct line *line = remote->lines;

	if (line != NULL && line->stream.broken)
		line_release(line);
	return line != NULL && line->channel != NULL ? line : NULL;
}

static void adopt(struct remote *remote, struct line *line)
{
	line->next = remote->lines;
	remote->lines = line;
}

bool remote_helper(struct remote *remote, struct helper **helper, struct error *err)
{
	struct line *line = remote_line(remote);

	if (line == NULL) {
		free(remote->why_sftp);
		remote->why_sftp = remote->no_helper ? xstrdup("the helper is turned off") : NULL;
		if (!remote->no_helper && !launch_helper(remote, &line, &remote->why_sftp, err))
			return false;
		if (line != NULL)
			adopt(remote, line);
	}
	*helper = line != NULL ? line->helper : NULL;
	return true;
}

bool remote_tree(struct remote *remote, const char *root, struct tree **tree, struct error *err)
{
	struct helper *helper = NULL;

	if (!remote_helper(remote, &helper, err))
		return false;

	struct line *line = remote_line(remote);
	if (line == NULL) {
		log_verbose("%s: through SFTP, as %s", remote_label(remote), remote->why_sftp);
		if (!line_open_sftp(remote, &line, err))
			return false;
		adopt(remote, line);
	}
	*tree = helper != NULL ? helper_tree_new(helper, root) : sftp_tree_new(line->sftp, root);
	return true;
}

const char *remote_label(const struct remote *remote)
{
	return remote->options.label;
}

const char *remote_user(const struct remote *remote)
{
	return remote->user;
}

const char *remote_why_sftp(const struct remote *remote)
{
	return remote->why_sftp;
}

const char *remote_transport_text(const struct remote *remote)
{
	return remote->transport_text;
}

struct remote_state remote_state(const struct remote *remote)
{
	const struct ssh_connection *connection = remote->connection;

	return (struct remote_state){.user = connection->user,
		.hostname = connection->hostname,
		.transport = connection->transport,
		.why = connection->why,
		.keeper = connection->pid,
		.idle_seconds = connection->idle_seconds,
		.fresh = connection->fresh};
}

bool remote_resolve(
	const struct remote_options *options, char **name, unsigned *port, struct error *err)
{
	struct ssh_options converted = convert(options);
	struct ssh_config config = {0};
	uint64_t number = 0;
	const bool ok = ssh_config_load(&config, &converted, err);

	if (ok) {
		*name = xstrdup(ssh_config_get(&config, "hostname"));
		*port = text_parse_u64(ssh_config_get(&config, "port"), &number) ? (unsigned)number
										 : 0;
	}
	ssh_config_free(&config);
	ssh_options_free(&converted);
	return ok;
}

bool remote_disconnect(
	const struct remote_options *options, struct strlist *closed, struct error *err)
{
	struct ssh_options converted = options != NULL ? convert(options) : (struct ssh_options){0};
	const bool ok = ssh_disconnect(options != NULL ? &converted : NULL, closed, err);

	ssh_options_free(&converted);
	return ok;
}

bool remote_serve_internal(int argc, char **argv, int *status)
{
	return ssh_serve_internal(argc, argv, status);
}
