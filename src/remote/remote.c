/* Choosing between the helper, SFTP and a shell for each use of a host, and retrying work. */
#include "ccsync/remote/remote.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/ssh/keeper/daemon.h"
#include "remote/access.h"
#include "remote/environment.h"
#include "remote/launch.h"
#include "remote/login.h"
#include "remote/script.h"

enum {
	RECONNECTS_MAX = 3,
	UNREACHABLE_SECONDS = 6 /* for which a host that is out of reach is tried again */
};
/* Work that lasted this long starts the count of reconnections afresh. */
static const double PROGRESS_SECONDS = 120;

struct remote {
	struct host host;
	bool no_helper;
	char *user, *why_sftp;
};

static const enum ssh_login logins[] = {[REMOTE_LOGIN_ASK] = SSH_LOGIN_ASK,
	[REMOTE_LOGIN_SILENT] = SSH_LOGIN_SILENT,
	[REMOTE_LOGIN_EXISTING] = SSH_LOGIN_NEVER,
	[REMOTE_LOGIN_KEPT] = SSH_LOGIN_KEPT,
	[REMOTE_LOGIN_AGAIN] = SSH_LOGIN_AGAIN};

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

bool remote_open(struct remote **remote, const struct remote_options *options, struct error *err)
{
	struct remote *fresh = xcalloc(1, sizeof(*fresh));

	fresh->host.options = convert(options);
	fresh->no_helper = options->no_helper;
	if (!host_connect(&fresh->host, 0, err)) {
		if (err->kind == ERROR_DISCONNECTED)
			err->kind = ERROR_CONNECT;
		remote_close(fresh);
		return false;
	}
	fresh->user = xstrdup(fresh->host.connection->user);
	*remote = fresh;
	return true;
}

void remote_release_channels(struct remote *remote)
{
	host_close_file_channels(&remote->host);
}

void remote_give_up_early(struct remote *remote)
{
	remote->host.impatient = remote->host.connection->impatient = true;
}

int remote_keeper_socket(const struct remote *remote)
{
	return remote->host.connection->keeper.fd;
}

bool remote_may_log_in_again(const struct remote_options *options)
{
	struct ssh_options converted = convert(options);
	const bool may = ssh_may_log_in_again(&converted);

	ssh_options_free(&converted);
	return may;
}

void remote_listen_for_connections(void (*listener)(bool fresh))
{
	host_listen(listener);
}

void remote_close(struct remote *remote)
{
	if (remote == NULL)
		return;
	host_free(&remote->host);
	free(remote->user);

	free(remote->why_sftp);
	free(remote);
}

bool remote_retry(struct remote *remote, bool (*work)(struct remote *, void *, struct error *),
	void *context, struct error *err)
{
	const enum ssh_login login = remote->host.options.login;
	bool ok = false;

	for (int count = 0;; count++) {
		const double started = clock_elapsed();

		ok = work(remote, context, err);
		if (clock_elapsed() - started > PROGRESS_SECONDS)
			count = 0;
		if (ok || err->kind != ERROR_DISCONNECTED || count == RECONNECTS_MAX)
			break;
		log_note("%s; reconnecting", err->message);
		if (!host_connect(&remote->host, UNREACHABLE_SECONDS, err))
			break;
		/* The user is asked once, and not each time that a poor connection drops. */
		if (remote->host.connection->fresh && login == SSH_LOGIN_ASK)
			remote->host.options.login = SSH_LOGIN_SILENT;
	}
	remote->host.options.login = login;
	return ok;
}

/* Sets `*helper` to the helper, which is started if need be, or to NULL where it cannot run. */
static bool get_helper(struct remote *remote, struct helper **helper, struct error *err)
{
	struct file_channel *files = host_file_channel(&remote->host);

	if (files == NULL) {
		free(remote->why_sftp);
		remote->why_sftp = remote->no_helper ? xstrdup("the helper is turned off") : NULL;
		if (!remote->no_helper &&
			!launch_helper(&remote->host, &files, &remote->why_sftp, err))
			return false;
		if (files != NULL)
			host_add_file_channel(&remote->host, files);
	}
	*helper = files != NULL ? files->helper : NULL;
	return true;
}

static bool find_umask(void *host, mode_t *mask, struct error *err)
{
	return login_umask(host, mask, err);
}

bool remote_tree(struct remote *remote, const char *root, struct tree **tree, struct error *err)
{
	struct helper *helper = NULL;

	if (!get_helper(remote, &helper, err))
		return false;

	struct file_channel *files = host_file_channel(&remote->host);
	if (files == NULL) {
		log_verbose("%s: through SFTP, as %s", remote_label(remote), remote->why_sftp);
		if (!host_open_sftp(&remote->host, &files, err))
			return false;
		host_add_file_channel(&remote->host, files);
	}
	*tree = helper != NULL ? helper_tree_new(helper, root) : sftp_tree_new(files->sftp, root);
	(*tree)->find_umask = find_umask;
	(*tree)->umask_context = &remote->host;
	return true;
}

bool remote_access(struct remote *remote, enum remote_access *access, struct error *err)
{
	struct helper *helper = NULL;

	/* Starting the helper, which is wanted next, answers the question too. */
	return host_recall_access(&remote->host, access) ||
		(get_helper(remote, &helper, err) && access_find(&remote->host, NULL, access, err));
}

bool remote_stray_output(struct remote *remote, struct buf *text, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;

	if (!remote_access(remote, &access, err))
		return false;
	access_stray_output(&remote->host, access, text);
	return true;
}

static bool run_in_login(struct host *host, const struct process_spec *spec,
	const struct buf *input, struct process_result *result, struct error *err)
{
	char *command = script_command_for_program(spec);
	const bool ok = exec_capture(host, command, input, result, err);

	free(command);
	return ok;
}

bool remote_run(struct remote *remote, const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	struct process_result got = {0};
	struct helper *helper = NULL;
	bool ok = get_helper(remote, &helper, err) &&
		(helper != NULL || access_find(&remote->host, NULL, &access, err));

	if (ok && access != REMOTE_ACCESS_SHELL)
		ok = access_run_plain(&remote->host, access, spec, input, &got, err);
	else if (ok)
		ok = (helper != NULL ? environment_run(
					       &remote->host, helper, spec, input, &got, err)
				     : run_in_login(&remote->host, spec, input, &got, err)) &&
			exec_take_headers(&remote->host, spec, &got, err);
	ok = ok && exec_check_status(&remote->host, spec, &got, err);
	if (ok)
		*result = got;
	else
		process_result_free(&got);
	return ok;
}

bool remote_run_in_login(struct remote *remote, const struct process_spec *spec, const char *script,
	struct process_result *result, struct error *err)
{
	return login_run(&remote->host, spec, script, result, err);
}

void remote_prepare_login(struct remote *remote)
{
	enum remote_access access = REMOTE_ACCESS_SFTP;
	struct tree *tree = NULL;
	struct error ignored;

	/* Files come first where sessions are few. Whoever needs them next reports a failure. */
	if (remote_access(remote, &access, &ignored) && access == REMOTE_ACCESS_SHELL &&
		remote_tree(remote, "", &tree, &ignored))
		login_start(&remote->host);
	tree_free(tree);
}

void remote_note_changes(struct remote *remote, const char *folder)
{
	login_note_changes(&remote->host, folder);
}

struct host *remote_host(struct remote *remote)
{
	return &remote->host;
}

const char *remote_label(const struct remote *remote)
{
	return remote->host.options.label;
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
	return remote->host.transport_text;
}

struct remote_state remote_state(const struct remote *remote)
{
	const struct ssh_connection *connection = remote->host.connection;

	return (struct remote_state){.user = connection->user,
		.hostname = connection->hostname,
		.transport = connection->transport,
		.why = connection->why,
		.keeper = connection->pid,
		.idle_seconds = connection->idle_seconds,
		.fresh = connection->fresh};
}

bool remote_settings(const struct remote_options *options, struct strlist *lines, struct error *err)
{
	struct ssh_options converted = convert(options);
	struct ssh_config config = {0};
	const bool ok = ssh_config_load(&config, &converted, err);

	if (ok)
		strlist_add_all(lines, &config.lines);
	ssh_config_free(&config);
	ssh_options_free(&converted);
	return ok;
}

bool remote_resolve(
	const struct remote_options *options, char **name, unsigned *port, struct error *err)
{
	struct ssh_config config = {0};
	uint64_t number = 0;
	const bool ok = remote_settings(options, &config.lines, err);

	if (ok) {
		*name = xstrdup(ssh_config_get(&config, "hostname"));
		*port = text_parse_u64(ssh_config_get(&config, "port"), &number) ? (unsigned)number
										 : 0;
	}
	ssh_config_free(&config);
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
	return daemon_run_if_asked(argc, argv, status);
}
