/* The sockets of keepers, in a folder that only their user can enter. */
#pragma once

#include "ccsync/base/error.h"
#include "ccsync/base/hash.h"

#define SOCKET_DIR_SOCKET ".sock"
/* Beside a socket, an empty file that says that its last login needed nobody. */
#define SOCKET_DIR_AGAIN ".again"
#define SOCKET_DIR_ALIAS                                                                           \
	".alias" /* a symlink to a socket, named after a digest of ssh's settings */

/* Makes the folder if need be, and checks it. The caller frees each path. */
bool socket_dir_folder(char **folder, struct error *err);
char *socket_dir_path(const char *folder, struct hash name, const char *ending);

/* Replaces whatever is at the path. Accepting does not block. */
bool socket_dir_listen(const char *path, int *listener, struct error *err);
/* Both return -1 on failure, and for a peer that is another user. */
int socket_dir_accept(int listener);
int socket_dir_connect(const char *path);

/* Removes the socket and its aliases. */
void socket_dir_remove(const char *socket);
