/* Connecting and reconnecting, and opening channels. */
#include "remote/host.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"

static void (*connection_listener)(bool fresh);

void host_listen(void (*listener)(bool fresh))
{
	connection_listener = listener;
}

void host_drop_login(struct host *host)
{
	ssh_channel_close(host->login.channel, false);
	process_result_free(&host->login.output);
	strlist_free(&host->login.changed_names);
	host->login = (struct host_login){0};
}

/* Tries again only while the host is out of reach: a login that failed is never repeated. */
bool host_connect(struct host *host, double seconds, struct error *err)
{
	const double deadline = clock_elapsed() + seconds;
	struct ssh_connection *connection = NULL;
	struct ssh_options options = host->options;

	host_drop_login(host);
	if (host->file_channels != NULL)
		file_channel_release(host->file_channels);
	if (host->login_failed && options.login != SSH_LOGIN_AGAIN)
		options.login = SSH_LOGIN_NEVER;
	for (unsigned pause = 1; !ssh_connect(&connection, &options, err); pause *= 2) {
		host->login_failed = host->login_failed || err->kind == ERROR_CONNECT;
		if (err->kind != ERROR_DISCONNECTED || clock_elapsed() + pause > deadline)
			return false;
		clock_sleep(pause);
	}
	ssh_close(host->connection);
	host->connection = connection;
	host->login_failed = false;
	connection->impatient = host->impatient;
	free(host->transport_text);
	host->transport_text = xasprintf("%s (%s)", connection->transport, connection->why);
	log_verbose("%s: %s %s@%s through %s", connection->label,
		connection->fresh ? "connected to" : "still connected to", connection->user,
		connection->hostname, host->transport_text);
	if (connection_listener != NULL)
		connection_listener(connection->fresh);
	return true;
}

void host_free(struct host *host)
{
	host_drop_login(host);
	host_close_file_channels(host);
	ssh_close(host->connection);
	ssh_options_free(&host->options);
	free(host->transport_text);
}

enum ssh_outcome host_open_channel(struct host *host, const struct ssh_request *request,
	struct ssh_channel **channel, struct error *err)
{
	const enum ssh_outcome outcome = ssh_channel_open(host->connection, request, channel, err);

	/* A login shell that only waits can be started again later. */
	if (outcome == SSH_FULL && !request->no_wait && host->login.channel != NULL) {
		host_drop_login(host);
		return ssh_channel_open(host->connection, request, channel, err);
	}
	if (outcome != SSH_LOST || err->kind != ERROR_DISCONNECTED || request->no_wait ||
		!host_connect(host, 0, err))
		return outcome;
	return ssh_channel_open(host->connection, request, channel, err);
}

struct file_channel *host_file_channel(struct host *host)
{
	struct file_channel *files = host->file_channels;

	if (files != NULL && files->stream.broken)
		file_channel_release(files);
	return files != NULL && files->channel != NULL ? files : NULL;
}

static enum stream_link check_link(void *context, struct error *err)
{
	const struct host *host = context;

	return ssh_check_link(host->connection, err);
}

void host_add_file_channel(struct host *host, struct file_channel *files)
{
	files->stream.check_link = check_link;
	files->stream.link_context = host;
	files->next = host->file_channels;
	host->file_channels = files;
}

/* The helper compresses for itself, and better. */
static void remember_link(struct host *host, const struct file_channel *files)
{
	const enum sftp_link link =
		files->sftp != NULL ? sftp_link_speed(files->sftp) : SFTP_LINK_UNKNOWN;
	enum remote_access access = REMOTE_ACCESS_SHELL;

	if (link == SFTP_LINK_FAST)
		ssh_compress_later_logins(host->connection, false);
	else if (link == SFTP_LINK_SLOW && host_recall_access(host, &access))
		ssh_compress_later_logins(host->connection, access != REMOTE_ACCESS_SHELL);
}

void host_close_file_channels(struct host *host)
{
	while (host->file_channels != NULL) {
		struct file_channel *files = host->file_channels;

		host->file_channels = files->next;
		remember_link(host, files);
		file_channel_close(files);
	}
}

static const char *const access_names[] = {[REMOTE_ACCESS_SHELL] = "shell",
	[REMOTE_ACCESS_RESTRICTED] = "restricted",
	[REMOTE_ACCESS_SFTP] = "sftp"};

bool host_recall_access(struct host *host, enum remote_access *access)
{
	char *name = ssh_recall(host->connection, "access");
	bool known = false;

	for (size_t i = 0; name != NULL && i < COUNT_OF(access_names); i++) {
		if (strcmp(name, access_names[i]) == 0) {
			*access = (enum remote_access)i;
			known = true;
		}
	}
	free(name);
	return known;
}

void host_note_access(struct host *host, enum remote_access access, const char *stray)
{
	if (access == REMOTE_ACCESS_SHELL)
		ssh_compress_later_logins(host->connection, false);
	ssh_note(host->connection, "stray", stray);
	ssh_note(host->connection, "access", access_names[access]);
}

/* A server that has no SFTP ends the channel, which must not pass for a broken connection. */
static bool explain_sftp(struct host *host, struct file_channel *files, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	const bool ended = err->kind == ERROR_DISCONNECTED;
	int status = 0;

	if (ended && !ssh_channel_wait(files->channel, &status))
		return false;
	if (host_recall_access(host, &access) && access == REMOTE_ACCESS_RESTRICTED)
		return error_set(err, ERROR_FAILED, "use a key that is allowed to transfer files",
			"%s does not allow this key to use SFTP", host->options.label);
	if (ended)
		return error_set(err, ERROR_FAILED, "see whether `sftp` works there",
			"%s does not offer SFTP to this account", host->options.label);
	return false;
}

bool host_open_sftp(struct host *host, struct file_channel **files, struct error *err)
{
	static const struct ssh_request request = {
		.command = "sftp", .subsystem = true, .tag = "sftp"};
	struct ssh_channel *channel = NULL;

	if (host_open_channel(host, &request, &channel, err) != SSH_OPENED)
		return false;

	struct file_channel *fresh = file_channel_new(channel, host->options.label);
	if (!sftp_open(&fresh->sftp, &fresh->stream, &fresh->sftp_state, err)) {
		(void)explain_sftp(host, fresh, err);
		file_channel_close(fresh);
		return false;
	}
	*files = fresh;
	return true;
}

/* An idle SFTP client has nothing open, so it cannot tell one server from the next. */
void host_reopen_sftp(struct host *host, struct file_channel *files)
{
	struct file_channel *fresh = NULL;
	struct error err;

	if (!host_open_sftp(host, &fresh, &err))
		return;
	if (file_channel_is_idle(fresh)) {
		files->channel = fresh->channel;
		files->stream.in = fresh->stream.in;
		files->stream.out = fresh->stream.out;
		files->stream.broken = false;
		fresh->channel = NULL;
	}
	file_channel_close(fresh);
}
