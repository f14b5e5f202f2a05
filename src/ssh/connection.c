/* A command's connection to a keeper: finding it, starting it, and ending it. */
#include "ccsync/ssh/connection.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ssh/compression.h"
#include "ssh/config_digest.h"
#include "ssh/protocol.h"
#include "ssh/socket_dir.h"
#include "ssh/start.h"

/* A keeper that must ping first takes a few seconds; one that takes this long is stuck. */
enum { KEEPER_TIMEOUT_MS = 10000, RECALL_TIMEOUT_MS = 30000 };
enum { LOCK_WAIT_SECONDS = 180, LOCK_WAIT_NOTE_SECONDS = 5, TRIES_PER_SECOND = 50 };
static const double TURN_RETRY_SECONDS = 0.2;

static struct ssh_connection *read_welcome(struct reader body)
{
	const char *user = NULL, *hostname = NULL, *transport = NULL, *why = NULL;
	uint32_t pid = 0, idle_seconds = 0;

	if (!reader_text(&body, &user) || !reader_text(&body, &hostname) ||
		!reader_text(&body, &transport) || !reader_text(&body, &why) ||
		!reader_u32(&body, &pid) || !reader_u32(&body, &idle_seconds))
		return NULL;

	struct ssh_connection *connection = xmalloc(sizeof(*connection));
	*connection = (struct ssh_connection){.user = xstrdup(user),
		.hostname = xstrdup(hostname),
		.transport = xstrdup(transport),
		.why = xstrdup(why),
		.pid = (pid_t)pid,
		.idle_seconds = idle_seconds};
	return connection;
}

static uint64_t owner_id(const struct ssh_options *options)
{
	uint32_t thread = 0;

	if (options->own_thread)
		platform_random(&thread, sizeof(thread));
	return (uint64_t)thread << 32 | (uint32_t)getpid();
}

/* Sets `*busy` if the keeper has no room for another command. */
static struct ssh_connection *greet(
	const char *socket, const struct ssh_options *options, bool *busy)
{
	struct ipc ipc = ipc_of(socket_dir_connect(socket));
	struct ssh_connection *connection = NULL;
	struct buf hello = {0};
	struct ipc_message reply = {0};

	buf_text(&hello, PROTOCOL_VERSION);
	buf_u64(&hello, owner_id(options));
	buf_u32(&hello, options->idle_seconds);
	if (ipc_send(&ipc, PROTOCOL_HELLO, &hello) &&
		ipc_receive(&ipc, KEEPER_TIMEOUT_MS, &reply) && reply.type == PROTOCOL_WELCOME)
		connection = read_welcome(reply.body);
	*busy = reply.type == PROTOCOL_WAITING;
	if (connection != NULL) {
		connection->keeper = ipc;
		connection->socket = xstrdup(socket);
		connection->label = xstrdup(options->label);
	} else {
		if (!ipc.ended && !*busy)
			socket_dir_remove(socket);
		ipc_close(&ipc);
	}
	buf_free(&hello);
	return connection;
}

/* NULL unless a keeper of this version is there, with a live connection. */
static struct ssh_connection *attach(const char *socket, const struct ssh_options *options)
{
	bool busy = false;
	struct ssh_connection *connection = greet(socket, options, &busy);

	if (busy)
		log_note("many ccsync commands are using %s; waiting for one to end",
			options->label);
	while (busy) {
		clock_sleep(TURN_RETRY_SECONDS);
		connection = greet(socket, options, &busy);
	}
	return connection;
}

/* Gives up in the end, so that a prompt that nobody answers does not hold up cron for ever. */
static bool lock_login(const char *path, const char *label, int *lock, struct error *err)
{
	*lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (*lock < 0)
		return fault_errno_error(err, "open", path);
	for (int tries = 0; flock(*lock, LOCK_EX | LOCK_NB) != 0; tries++) {
		if (errno != EWOULDBLOCK)
			return fault_errno_error(err, "lock", path);
		if (tries == LOCK_WAIT_NOTE_SECONDS * TRIES_PER_SECOND)
			log_note("waiting for another ccsync command to log in to %s", label);
		if (tries == LOCK_WAIT_SECONDS * TRIES_PER_SECOND)
			return error_set(err, ERROR_CONNECT, "answer its prompt, or end it",
				"another ccsync command is still logging in to %s", label);
		clock_sleep(1 / (double)TRIES_PER_SECOND);
	}
	return true;
}

static bool has_own_master(const struct ssh_config *config)
{
	return access(ssh_config_get(config, "controlpath"), F_OK) == 0;
}

static bool is_repeatable(const char *socket)
{
	char *path = xasprintf("%s" SOCKET_DIR_AGAIN, socket);
	const bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

static void set_repeatable(const char *socket, bool repeatable)
{
	char *path = xasprintf("%s" SOCKET_DIR_AGAIN, socket);
	int fd = repeatable ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600) : -1;

	if (!repeatable)
		(void)unlink(path);
	fd_close(&fd);
	free(path);
}

/* Joining the user's own master says nothing of what a login takes. */
static bool log_in(const struct ssh_options *options, const struct ssh_config *config,
	const char *socket, struct error *err)
{
	const bool joins = has_own_master(config);
	bool needed_user = false;
	const bool ok = start_keeper(options, config, socket, &needed_user, err);

	/* A login that only repeats one must not undo a disconnect that came meanwhile. */
	if (ok ? options->login != SSH_LOGIN_AGAIN || needed_user : err->kind != ERROR_DISCONNECTED)
		set_repeatable(socket, ok && !needed_user && !joins);
	return ok;
}

static bool may_start(
	const struct ssh_options *options, const struct ssh_config *config, const char *socket)
{
	if (options->login == SSH_LOGIN_NEVER)
		return has_own_master(config);
	if (options->login == SSH_LOGIN_AGAIN)
		return is_repeatable(socket);
	return options->login != SSH_LOGIN_KEPT;
}

/* Under a lock, so that commands that start together cause one login. */
static bool attach_or_start(struct ssh_connection **connection, const struct ssh_options *options,
	const struct ssh_config *config, const char *socket, struct error *err)
{
	char *lock_path = xasprintf("%s.lock", socket);
	int lock = -1;
	bool ok = lock_login(lock_path, options->label, &lock, err);

	if (ok && (*connection = attach(socket, options)) == NULL) {
		ok = may_start(options, config, socket) ? log_in(options, config, socket, err)
							: start_refuse(options, err);
		if (ok && (*connection = attach(socket, options)) != NULL)
			(*connection)->fresh = true;
		else if (ok)
			ok = error_set(err, ERROR_CONNECT, "check that ssh can log in there",
				"%s closed the connection right after the login", options->label);
	}
	fd_close(&lock);
	free(lock_path);
	return ok;
}

/* Lets later commands skip `ssh -G`, if the digest covers all that it read just now. */
static void make_alias(const char *alias, const char *socket, const struct ssh_options *options,
	const struct ssh_config *config, struct hash before)
{
	struct strlist files = {0};
	struct hash after;
	bool covered = ssh_config_digest(options, &after, &files) && hash_equal(before, after);

	for (size_t i = 0; covered && i < config->files.count; i++)
		covered = strlist_has(&files, config->files.items[i]);
	(void)unlink(alias);
	if (covered && symlink(path_name(socket), alias) != 0)
		(void)unlink(alias);
	strlist_free(&files);
}

static bool find_or_start(struct ssh_connection **connection, const struct ssh_options *options,
	const struct ssh_config *config, const char *socket, struct error *err)
{
	if ((*connection = attach(socket, options)) != NULL)
		return true;
	if (!may_start(options, config, socket))
		return start_refuse(options, err);
	return attach_or_start(connection, options, config, socket, err);
}

/* The path of the socket that the alias leads to, or NULL. */
static char *follow_alias(const char *folder, const char *alias)
{
	char name[64] = "";

	return readlink(alias, name, sizeof(name) - 1) > 0 ? path_join(folder, name) : NULL;
}

bool ssh_connect(
	struct ssh_connection **connection, const struct ssh_options *options, struct error *err)
{
	struct ssh_config config = {0};
	struct strlist files = {0};
	struct hash digest;
	char *folder = NULL;

	if (!socket_dir_folder(&folder, err))
		return false;

	const bool stable = ssh_config_digest(options, &digest, &files);
	char *alias = socket_dir_path(folder, digest, SOCKET_DIR_ALIAS);
	char *socket = stable ? follow_alias(folder, alias) : NULL;
	bool ok = socket != NULL && (*connection = attach(socket, options)) != NULL;

	if (!ok && ssh_config_load(&config, options, err)) {
		free(socket);
		socket = socket_dir_path(folder, ssh_config_identity(&config, options->transport),
			SOCKET_DIR_SOCKET);
		ok = find_or_start(connection, options, &config, socket, err);
		if (ok)
			make_alias(alias, socket, options, &config, digest);
	}
	ssh_config_free(&config);
	strlist_free(&files);
	free(socket);
	free(alias);
	free(folder);
	return ok;
}

bool ssh_may_log_in_again(const struct ssh_options *options)
{
	struct ssh_config config = {0};
	struct error ignored;
	char *folder = NULL, *socket = NULL;

	if (socket_dir_folder(&folder, &ignored) && ssh_config_load(&config, options, &ignored))
		socket = socket_dir_path(folder, ssh_config_identity(&config, options->transport),
			SOCKET_DIR_SOCKET);

	const bool may = socket != NULL && is_repeatable(socket);
	ssh_config_free(&config);
	free(socket);
	free(folder);
	return may;
}

void ssh_close(struct ssh_connection *connection)
{
	if (connection == NULL)
		return;
	ipc_close(&connection->keeper);
	free(connection->label);
	free(connection->socket);
	free(connection->user);
	free(connection->hostname);
	free(connection->transport);
	free(connection->why);
	free(connection);
}

/* Returns once the keeper has gone. */
static void stop_keeper(const char *socket, struct strlist *closed)
{
	struct ipc ipc = ipc_of(socket_dir_connect(socket));
	struct ipc_message reply;
	const char *name = NULL;

	if (ipc_send(&ipc, PROTOCOL_STOP, NULL))
		while (ipc_receive(&ipc, KEEPER_TIMEOUT_MS, &reply))
			if (reply.type == PROTOCOL_STOP && reader_text(&reply.body, &name))
				strlist_add(closed, name);
	if (name == NULL)
		socket_dir_remove(socket);
	ipc_close(&ipc);
}

/* Also forgets which logins may be repeated, since their keepers may have gone. */
static void list_sockets(const char *path, struct strlist *sockets)
{
	DIR *folder = opendir(path);

	if (folder == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
		if (text_ends_with(entry->d_name, SOCKET_DIR_SOCKET))
			strlist_take(sockets, path_join(path, entry->d_name));
		else if (text_ends_with(entry->d_name, SOCKET_DIR_AGAIN))
			(void)unlinkat(dirfd(folder), entry->d_name, 0);
	}
	(void)closedir(folder);
}

bool ssh_disconnect(const struct ssh_options *options, struct strlist *closed, struct error *err)
{
	struct ssh_config config = {0};
	struct strlist sockets = {0};
	char *folder = NULL;
	const bool ok = socket_dir_folder(&folder, err) &&
		(options == NULL || ssh_config_load(&config, options, err));

	if (ok && options == NULL)
		list_sockets(folder, &sockets);
	for (int way = 0; ok && options != NULL && way <= SSH_TRANSPORT_SYSTEM; way++)
		strlist_take(&sockets,
			socket_dir_path(folder,
				ssh_config_identity(&config, (enum ssh_transport)way),
				SOCKET_DIR_SOCKET));
	for (size_t i = 0; i < sockets.count; i++) {
		set_repeatable(sockets.items[i], false);
		stop_keeper(sockets.items[i], closed);
	}
	strlist_free(&sockets);
	ssh_config_free(&config);
	free(folder);
	return ok;
}

void ssh_compress_later_logins(const struct ssh_connection *connection, bool compress)
{
	compression_remember(connection->socket, compress);
}

char *ssh_recall(struct ssh_connection *connection, const char *name)
{
	struct buf body = {0};
	struct ipc_message reply;
	const char *text = NULL;

	buf_text(&body, name);
	if (!ipc_send(&connection->keeper, PROTOCOL_RECALL, &body) ||
		!ipc_receive(&connection->keeper, RECALL_TIMEOUT_MS, &reply))
		ipc_close(&connection->keeper);
	else if (!reader_text(&reply.body, &text))
		text = NULL;
	buf_free(&body);
	return text != NULL ? xstrdup(text) : NULL;
}

void ssh_note(struct ssh_connection *connection, const char *name, const char *text)
{
	struct buf body = {0};

	buf_text(&body, name);
	buf_text(&body, text);
	if (body.len < IPC_BODY_MAX / 2)
		(void)ipc_send_and_free(&connection->keeper, PROTOCOL_NOTE, &body);
}
