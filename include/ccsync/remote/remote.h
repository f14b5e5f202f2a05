/* Turns a host into trees and a runner of commands, over the kept connection. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/os/process.h"
#include "ccsync/tree/tree.h"

enum remote_transport { REMOTE_TRANSPORT_AUTO, REMOTE_TRANSPORT_LIBSSH2, REMOTE_TRANSPORT_SSH };

enum remote_login {
	REMOTE_LOGIN_ASK,      /* prompt, if there is somebody to ask */
	REMOTE_LOGIN_SILENT,   /* log in only if that takes no prompt */
	REMOTE_LOGIN_EXISTING, /* never log in: ERROR_CONNECT unless a connection is open */
	REMOTE_LOGIN_KEPT,     /* the same, and the user's own ControlMaster does not count */
	REMOTE_LOGIN_AGAIN,    /* as SILENT if remote_may_log_in_again, and otherwise as KEPT */
};

/* All zero but for `host` gives the defaults. remote_open copies what it needs. */
struct remote_options {
	const char *host;        /* [USER@]HOST, as ssh takes it */
	const char *label;       /* for messages; NULL: the host */
	const char *ssh_config;  /* as ssh -F; NULL: $CCSYNC_SSH_CONFIG, or ssh's own */
	struct strlist ssh_args; /* more options for ssh: "-p", "2222", "-o", "User=x" */
	enum remote_transport transport;
	enum remote_login login;
	unsigned idle_seconds; /* how long an unused connection is kept; 0: two hours */
	bool no_helper;        /* use SFTP alone */
	bool own_thread; /* it may wait for a channel that another remote of this process holds */
};

struct remote;

/* Finds the kept connection, or logs in. A warm one costs no round trip. */
bool remote_open(struct remote **remote, const struct remote_options *options, struct error *err);
/* Hands its channels back to the keeper. Free its trees first. */
void remote_close(struct remote *remote);
/* Hands them back but stays open, for long commands between batches. Free its trees first. */
void remote_release_channels(struct remote *remote);
/* From now on, a link that is silent for some seconds fails the work with ERROR_CONNECT. */
void remote_give_up_early(struct remote *remote);

/* Adds the user's ssh settings for the host, as `ssh -G` prints them. Needs no network. */
bool remote_settings(
	const struct remote_options *options, struct strlist *lines, struct error *err);
/* The name and port among them. The caller frees `*name`. */
bool remote_resolve(
	const struct remote_options *options, char **name, unsigned *port, struct error *err);

/* Becomes readable when the keeper goes. Only for waiting, while the remote is not in use. */
int remote_keeper_socket(const struct remote *remote);

/* True if the last login to the host needed nobody, and was not ended by remote_disconnect. */
bool remote_may_log_in_again(const struct remote_options *options);
/* `listener` is called, in any thread, after each connection. `fresh`: this process logged in. */
void remote_listen_for_connections(void (*listener)(bool fresh));

/* Ends the host's kept connection, or all for NULL; adds "USER@HOSTNAME" to `closed` for each. */
bool remote_disconnect(
	const struct remote_options *options, struct strlist *closed, struct error *err);

/* For main: true if this process was started to keep a connection, and has done that work. */
bool remote_serve_internal(int argc, char **argv, int *status);

struct remote_state {
	const char *user, *hostname;
	const char *transport, *why; /* "libssh2" or "ssh", and the reason for it */
	pid_t keeper;
	unsigned idle_seconds;
	bool fresh; /* this process logged in */
};

/* The texts are valid until the remote reconnects. */
struct remote_state remote_state(const struct remote *remote);
/* "ssh (your ControlMaster is open)". Valid for as long. */
const char *remote_transport_text(const struct remote *remote);

/* For the modules of remote/. */
struct host *remote_host(struct remote *remote);
const char *remote_label(const struct remote *remote);
/* The account's name on the cluster. */
const char *remote_user(const struct remote *remote);

/*
 * The tree at `root` (absolute, or relative to the home folder): through the helper, or through
 * SFTP where that cannot run. A remote's trees share one channel and serve one call at a time, so a
 * transfer within one host needs two remotes. The caller frees the tree.
 */
bool remote_tree(struct remote *remote, const char *root, struct tree **tree, struct error *err);

/*
 * Calls `work`, and if it fails with ERROR_DISCONNECTED, reconnects and calls it again, a few
 * times. So `work` gets and frees its own trees, and must be safe to repeat.
 *
 * The remote stays usable after a failure. ERROR_DISCONNECTED then means that the host is out of
 * reach, and a later call tries again. ERROR_CONNECT means that a login failed or needed an answer
 * that nobody gave; later calls never log in again, but do use a connection that another command
 * has opened.
 */
bool remote_retry(struct remote *remote, bool (*work)(struct remote *, void *, struct error *),
	void *context, struct error *err);

enum remote_access {
	REMOTE_ACCESS_SHELL,      /* any command */
	REMOTE_ACCESS_RESTRICTED, /* a wrapper admits some commands: no folder, env or quoting */
	REMOTE_ACCESS_SFTP,       /* no commands */
};

/* What the account may do. Found out once for each connection. */
bool remote_access(struct remote *remote, enum remote_access *access, struct error *err);
/* Appends what start-up files print before every command; nothing without a shell. */
bool remote_stray_output(struct remote *remote, struct buf *text, struct error *err);
/* Why SFTP is in use, or NULL if the helper is. Valid after remote_tree. */
const char *remote_why_sftp(const struct remote *remote);

/*
 * Runs a program in the login environment, and collects its output without any that start-up
 * files print. `spec->folder` is absolute or relative to the home folder. A program that is not
 * found gives status 127. Fails if the account may not run it, with an error that says so. On a
 * restricted account `env` is left out, and a folder or an argument that needs quoting is an error.
 */
bool remote_run(struct remote *remote, const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err);

/*
 * The same as if it were typed in a fresh login, with that one's variables, functions, umask and
 * limits; each call has its own. The account must have a shell, and the program has no input. If
 * `script` is not NULL, those POSIX shell commands run in its place, with the program's words as
 * "$@". Free the remote's trees first.
 */
bool remote_run_in_login(struct remote *remote, const struct process_spec *spec, const char *script,
	struct process_result *result, struct error *err);
/*
 * Starts the shell for the next such call and does not wait, so that its start-up files are read
 * beside other work. Does nothing without a shell, or if the server has no session to spare.
 */
void remote_prepare_login(struct remote *remote);
/* Says that files in `folder` have changed since. Start-up files that name it are read again. */
void remote_note_changes(struct remote *remote, const char *folder);
