/* An empty file for each account that wants it. It is only a hint, so failures are passed over. */
#include "ssh/compression.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"

static char *marker_path(const char *socket)
{
	return state_file_user_path("compress", path_name(socket), strlen(path_name(socket)));
}

bool compression_is_wanted(const char *socket)
{
	char *path = marker_path(socket);
	const bool wanted = access(path, F_OK) == 0;

	free(path);
	return wanted;
}

void compression_remember(const char *socket, bool wanted)
{
	char *path = marker_path(socket);
	struct error ignored;

	if (!wanted)
		(void)unlink(path);
	else if (file_make_parents(path, 0700, &ignored))
		(void)file_replace(path, &(struct buf){0}, FILE_WRITE_QUICK, &ignored);
	free(path);
}
