/* The user's folders, by the XDG rules on every platform. */
#include "ccsync/os/userdirs.h"

#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

#include "ccsync/base/alloc.h"

const char *userdirs_home(void)
{
	const char *home = getenv("HOME");

	if (home != NULL && home[0] == '/')
		return home;

	const struct passwd *user = getpwuid(getuid());
	return user != NULL ? user->pw_dir : "/";
}

static char *locate(const char *variable, const char *usual, const char *name)
{
	const char *base = getenv(variable);

	if (base != NULL && base[0] == '/')
		return xasprintf("%s/ccsync/%s", base, name);
	return xasprintf("%s/%s/ccsync/%s", userdirs_home(), usual, name);
}

char *userdirs_config(const char *name)
{
	return locate("XDG_CONFIG_HOME", ".config", name);
}

char *userdirs_state(const char *name)
{
	return locate("XDG_STATE_HOME", ".local/state", name);
}
