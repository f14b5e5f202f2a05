/* Logging in with the system's ssh, or joining the master that the user has open. */
#include "ssh/system/master.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/process.h"
#include "ssh/compression.h"
#include "ssh/system/mux.h"

#define FAST_CIPHERS "aes128-gcm@openssh.com,aes256-gcm@openssh.com"
#define POLL_SECONDS 0.005

/* Without ControlPersist, the user's ssh cannot exit while a channel of ours is open. */
enum { JOINED_WARM_SECONDS = 5 };

static bool answers_ping(struct transport *transport)
{
	const double deadline = clock_elapsed() + TRANSPORT_DOUBT_SECONDS;
	double left = TRANSPORT_DOUBT_SECONDS;
	struct pollset set = {0};

	transport->ops->ping(transport);
	while (!transport->dead && !transport->heard && left > 0) {
		set.count = 0;
		transport->ops->watch(transport, &set);
		(void)poll(set.items, (nfds_t)set.count, (int)(left * 1000) + 1);
		transport->ops->step(transport, &set);
		left = deadline - clock_elapsed();
	}
	free(set.items);
	return transport->heard && !transport->dead;
}

struct transport *master_join(const struct ssh_config *config)
{
	if (!ssh_config_is_on(config, "controlpath"))
		return NULL;

	char *path = realpath(ssh_config_get(config, "controlpath"), NULL);
	struct transport *transport = path != NULL ? mux_new(path, 0, -1) : NULL;

	free(path);
	if (transport != NULL && !answers_ping(transport)) {
		transport->ops->free(transport);
		return NULL;
	}
	if (transport != NULL && !ssh_config_is_on(config, "controlpersist"))
		transport->warm_seconds = JOINED_WARM_SECONDS;
	return transport;
}

static void add_overrides(struct strlist *argv, const struct ssh_config *config)
{
	char *fast = ssh_config_filter(config, "ciphers", FAST_CIPHERS);

	if (fast[0] != '\0')
		strlist_take(argv,
			xasprintf("-oCiphers=%s,%s", fast, ssh_config_get(config, "ciphers")));
	/* "no" would let a changed key pass. */
	if (!ssh_config_is_on(config, "stricthostkeychecking"))
		strlist_add(argv, "-oStrictHostKeyChecking=accept-new");
	if (ssh_config_is_on(config, "forkafterauthentication"))
		strlist_add(argv, "-oForkAfterAuthentication=no");
	/* Behind a proxy the time would include that of typing the jump host's code. */
	if (!ssh_config_is_on(config, "connecttimeout") && !ssh_config_has_proxy(config))
		strlist_take(argv, xasprintf("-oConnectTimeout=%d", TRANSPORT_CONNECT_SECONDS));
	free(fast);
}

/* A master passes on only those of a request's variables that its own SendEnv matches. */
static void master_command(
	struct strlist *argv, const struct transport_login *login, const char *path)
{
	static const char *const fixed[] = {"ssh", "-NT", "-oControlMaster=yes",
		"-oControlPersist=no", "-oClearAllForwardings=yes", "-oRemoteCommand=none",
		"-oPermitLocalCommand=no", "-oServerAliveInterval=7", "-oServerAliveCountMax=3",
		"-oNumberOfPasswordPrompts=1", "-oSendEnv=*", "-S"};
	struct buf literal = {0};

	for (size_t i = 0; i < COUNT_OF(fixed); i++)
		strlist_add(argv, fixed[i]);
	for (const char *c = path; *c != '\0'; c++)
		buf_add(&literal, *c == '%' ? "%%" : c, *c == '%' ? 2 : 1);
	strlist_take(argv, buf_detach(&literal));
	add_overrides(argv, login->config);
	if (compression_is_wanted(login->socket))
		strlist_add(argv, "-oCompression=yes");
	ssh_config_arguments(login->options, argv);
}

/* However the keeper ends, this shell's input ends with it, and it then ends the master. */
static bool start_watchdog(struct error *err)
{
	static const char *const argv[] = {"/bin/sh", "-c", "read -r line; kill 0", NULL};
	int ends[2] = {-1, -1};
	pid_t pid = -1;
	const bool ok = (platform_pipe(ends) || fault_errno_error(err, "run", argv[0])) &&
		process_start(&(struct process_spec){.argv = argv, .folder = "/"},
			(const int[]){ends[0], PROCESS_NULL, PROCESS_NULL}, &pid, err);

	fd_close(&ends[0]);
	return ok;
}

bool master_login(struct transport_login *login, struct transport **transport, struct error *err)
{
	char *path = xasprintf("%s.ssh", login->socket);
	struct strlist argv = {0};
	int exit_fds[2] = {-1, -1};
	pid_t pid = -1;

	master_command(&argv, login, path);
	(void)unlink(path);

	const struct process_spec spec = {.argv = (const char *const *)argv.items};
	bool ok = start_watchdog(err) &&
		(platform_socketpair(exit_fds) || fault_errno_error(err, "run", "ssh")) &&
		process_start(
			&spec, (const int[]){exit_fds[1], PROCESS_NULL, STDERR_FILENO}, &pid, err);
	fd_close(&exit_fds[1]);
	/* The socket appears once ssh is logged in. If it ends first, its last message says why. */
	while (ok && access(path, F_OK) != 0)
		if (dialog_wait(login->dialog, exit_fds[0], POLLIN, POLL_SECONDS))
			ok = error_set(err, ERROR_CONNECT, NULL, "%s", "");
	if (ok)
		*transport = mux_new(path, pid, exit_fds[0]);
	else
		fd_close(&exit_fds[0]);
	strlist_free(&argv);
	free(path);
	return ok;
}
