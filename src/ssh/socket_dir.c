/* The private folder of sockets. */
#include "ssh/socket_dir.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "ccsync/base/fault.h"
#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

/* A socket's path has 104 bytes on macOS; our longest name and ssh's temporary ending take 43. */
enum { FOLDER_BYTES_MAX = 60 };

static bool is_own_folder(const char *path)
{
	struct stat st;

	return path != NULL && path[0] == '/' && stat(path, &st) == 0 && S_ISDIR(st.st_mode) &&
		st.st_uid == geteuid();
}

static bool make_private(const char *folder, struct error *err)
{
	struct stat st;

	if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || lstat(folder, &st) != 0)
		return fault_errno_error(err, "create", folder);
	if (!S_ISDIR(st.st_mode) || st.st_uid != geteuid() || (st.st_mode & 077) != 0)
		return error_set(err, ERROR_USAGE,
			"remove it, or set XDG_RUNTIME_DIR to a folder of your own",
			"cannot keep a login in %s: it is not a folder that only you can enter",
			folder);
	return true;
}

bool socket_dir_folder(char **folder, struct error *err)
{
	/* cron sets no XDG_RUNTIME_DIR, yet must find the desktop's connections. */
	char *usual = xasprintf("/run/user/%u", (unsigned)geteuid());
	char *shared = xasprintf("/tmp/ccsync-%u", (unsigned)geteuid());
	const char *given = getenv("XDG_RUNTIME_DIR");
	const char *runtime = is_own_folder(given) ? given : usual;
	char *path = is_own_folder(runtime) ? path_join(runtime, "ccsync") : xstrdup(shared);
	bool ok = true;

	if (strlen(path) > FOLDER_BYTES_MAX) {
		const struct hash name = hash_of(path, strlen(path));

		free(path);
		path = socket_dir_path(shared, name, "");
		ok = make_private(shared, err);
	}
	ok = ok && make_private(path, err);
	if (ok)
		*folder = path;
	else
		free(path);
	free(shared);
	free(usual);
	return ok;
}

char *socket_dir_path(const char *folder, struct hash name, const char *ending)
{
	return xasprintf("%s/%016" PRIx64 "%s", folder, name.low, ending);
}

static int new_socket(const char *path, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	if (strlen(path) >= sizeof(address->sun_path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	memcpy(address->sun_path, path, strlen(path));

	const int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (fd >= 0) {
		fd_set_cloexec(fd);
		fd_set_nonblocking(fd);
	}
	return fd;
}

bool socket_dir_listen(const char *path, int *listener, struct error *err)
{
	struct sockaddr_un address;

	(void)unlink(path);
	*listener = new_socket(path, &address);
	if (*listener >= 0 && bind(*listener, (struct sockaddr *)&address, sizeof(address)) == 0 &&
		chmod(path, 0600) == 0 && listen(*listener, SOMAXCONN) == 0)
		return true;
	fd_close(listener);
	return fault_errno_error(err, "listen on", path);
}

static int if_same_user(int fd)
{
	uid_t peer = 0;

	if (fd >= 0 && platform_peer_user(fd, &peer) && peer == geteuid() &&
		fcntl(fd, F_SETFL, 0) == 0)
		fd_set_cloexec(fd);
	else
		fd_close(&fd);
	return fd;
}

int socket_dir_accept(int listener)
{
	return if_same_user(accept(listener, NULL, NULL));
}

int socket_dir_connect(const char *path)
{
	struct sockaddr_un address;
	int fd = new_socket(path, &address);

	if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) != 0)
		fd_close(&fd);
	return if_same_user(fd);
}

void socket_dir_remove(const char *socket)
{
	char *parent = path_parent(socket);
	DIR *folder = opendir(parent);

	for (const struct dirent *entry; folder != NULL && (entry = readdir(folder)) != NULL;) {
		char target[FOLDER_BYTES_MAX] = "";

		if (text_ends_with(entry->d_name, SOCKET_DIR_ALIAS) &&
			readlinkat(dirfd(folder), entry->d_name, target, sizeof(target) - 1) > 0 &&
			strcmp(target, path_name(socket)) == 0)
			(void)unlinkat(dirfd(folder), entry->d_name, 0);
	}
	if (folder != NULL)
		(void)closedir(folder);
	(void)unlink(socket);
	free(parent);
}
