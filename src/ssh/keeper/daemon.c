/* The keeper's start: detaching from the caller, choosing a transport, and logging in. */
#include "ccsync/ssh/keeper/daemon.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/text.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/process.h"
#include "ssh/keeper/keeper.h"
#include "ssh/library.h"
#include "ssh/socket_dir.h"
#include "ssh/start.h"
#include "ssh/system/master.h"

#define FORCED "the transport setting says so"

enum { IDLE_SECONDS = 2 * 60 * 60 };

static bool log_in(struct keeper *keeper, struct transport_login *login, struct error *err)
{
	const enum ssh_transport wanted = login->options->transport;

	keeper->transport_name = "ssh";
	keeper->why = "your ControlMaster is open";
	if (wanted != SSH_TRANSPORT_LIBRARY &&
		(keeper->transport = master_join(login->config)) != NULL)
		return true;
	if (login->options->login == SSH_LOGIN_NEVER) {
		(void)start_refuse(login->options, err);
		return false;
	}
	dialog_capture_ssh(login->socket);
	if (wanted != SSH_TRANSPORT_SYSTEM && library_login(login, &keeper->transport, err)) {
		keeper->transport_name = "libssh2";
		keeper->why =
			wanted == SSH_TRANSPORT_AUTO ? "the login needs nothing else" : FORCED;
		return true;
	}
	if (wanted != SSH_TRANSPORT_SYSTEM && login->needs_ssh == NULL)
		return false;
	if (wanted == SSH_TRANSPORT_LIBRARY)
		return error_set(err, ERROR_CONNECT,
			"remove `transport = libssh2` from the settings", "cannot log in to %s: %s",
			login->options->label, login->needs_ssh);
	keeper->why = login->needs_ssh != NULL ? login->needs_ssh : FORCED;
	return master_login(login, &keeper->transport, err);
}

static void report_failure(struct dialog *dialog, const struct error *err)
{
	struct buf body = {0};

	buf_u8(&body, (uint8_t)err->kind);
	buf_text(&body, err->message);
	buf_text(&body, err->hint);
	(void)ipc_send_and_free(&dialog->ipc, PROTOCOL_FAILED, &body);
}

static bool log_in_and_serve(struct transport_login *login, struct error *err)
{
	const uint32_t idle_seconds = login->options->idle_seconds;
	struct keeper keeper = {.socket = login->socket,
		.user = ssh_config_get(login->config, "user"),
		.hostname = ssh_config_get(login->config, "hostname"),
		.descriptors = platform_raise_descriptor_limit(),
		.idle_seconds = idle_seconds != 0 ? idle_seconds : IDLE_SECONDS};

	if (!log_in(&keeper, login, err))
		return false;
	if ((chdir("/") != 0 && !fault_errno_error(err, "enter", "/")) ||
		!socket_dir_listen(keeper.socket, &keeper.listener, err)) {
		keeper.transport->ops->free(keeper.transport);
		return false;
	}
	(void)ipc_send(&login->dialog->ipc, PROTOCOL_READY, NULL);
	ipc_close(&login->dialog->ipc);
	keeper_serve(&keeper);
	return true;
}

static bool read_start(struct dialog *dialog, struct ssh_options *options,
	struct ssh_config *config, char **socket, struct error *err)
{
	const char *version = NULL, *path = NULL, *lines = NULL;
	struct ipc_message start;

	if (!ipc_receive(&dialog->ipc, IPC_FOR_EVER, &start) || start.type != PROTOCOL_START ||
		!reader_text(&start.body, &version) || strcmp(version, PROTOCOL_VERSION) != 0 ||
		!reader_text(&start.body, &path) || !reader_text(&start.body, &lines) ||
		!protocol_read_options(&start.body, options))
		return error_set(err, ERROR_CONNECT, "run the command again",
			"ccsync was replaced by another version while it ran");
	*socket = xstrdup(path);
	ssh_config_parse(config, lines);
	return true;
}

/* Reads PROTOCOL_START on standard input, logs in and serves. Returns the exit status. */
static int keeper_main(void)
{
	struct ssh_options options = {0};
	struct ssh_config config = {0};
	struct dialog dialog = {ipc_of(STDIN_FILENO)};
	struct transport_login login = {.options = &options, .config = &config, .dialog = &dialog};
	struct error err = {0};
	char *socket = NULL;
	bool ok = (process_detach() || fault_errno_error(&err, "start", "the keeper")) &&
		read_start(&dialog, &options, &config, &socket, &err);

	login.socket = socket;
	ok = ok && log_in_and_serve(&login, &err);
	if (!ok)
		report_failure(&dialog, &err);
	ipc_close(&dialog.ipc);
	ssh_options_free(&options);
	ssh_config_free(&config);
	free(login.needs_ssh);
	free(socket);
	/* Ends any ssh or proxy that is left. */
	if (getpgrp() == getpid() && signal(SIGTERM, SIG_IGN) != SIG_ERR)
		(void)kill(0, SIGTERM);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

bool daemon_run_if_asked(int argc, char **argv, int *status)
{
	if (argc == 2 && text_ends_with(argv[0], SOCKET_DIR_SOCKET PROTOCOL_ASKPASS_ENDING))
		*status = dialog_askpass(argv[0], argv[1]);
	else if (argc == 2 && strcmp(argv[1], PROTOCOL_KEEPER_ARGUMENT) == 0)
		*status = keeper_main();
	else
		return false;
	return true;
}
