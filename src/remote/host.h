/* The connection to one host, and the file channels that are open on it. All of remote/ uses it. */
#pragma once

#include "ccsync/remote/remote.h"
#include "remote/file_channel.h"

/* A login shell that was started ahead of its use. */
struct host_login {
	struct ssh_channel *channel; /* NULL if there is none */
	bool opened, heard;          /* the keeper has answered; the shell has said its umask */
	struct process_result output;
	struct strlist changed_names; /* of the folders in which files changed after its start */
};

struct host {
	struct ssh_options options;
	bool login_failed; /* so none is tried again */
	bool impatient;    /* see remote_give_up_early */
	struct ssh_connection *connection;
	char *transport_text;
	/* Newest first. Only that one is live, but trees may still point to the rest. */
	struct file_channel *file_channels;
	struct host_login login;
};

/* Connects, or connects again. Keeps trying for `seconds` if the host is out of reach. */
bool host_connect(struct host *host, double seconds, struct error *err);
/* See remote_listen_for_connections. */
void host_listen(void (*listener)(bool fresh));
void host_free(struct host *host);
void host_drop_login(struct host *host);

/* Opens a channel, logging in again first if the connection has gone since it was last used. */
enum ssh_outcome host_open_channel(struct host *host, const struct ssh_request *request,
	struct ssh_channel **channel, struct error *err);

/* The live file channel, or NULL. */
struct file_channel *host_file_channel(struct host *host);
/* Takes it over, as the live one. */
void host_add_file_channel(struct host *host, struct file_channel *files);
void host_close_file_channels(struct host *host);

bool host_open_sftp(struct host *host, struct file_channel **files, struct error *err);
/* Puts a new channel under an SFTP client that was idle when it was released. */
void host_reopen_sftp(struct host *host, struct file_channel *files);

/* What the account may do, as the keeper remembers it. False if it is not yet known. */
bool host_recall_access(struct host *host, enum remote_access *access);
/* `stray` is what start-up files print before every command. */
void host_note_access(struct host *host, enum remote_access access, const char *stray);
