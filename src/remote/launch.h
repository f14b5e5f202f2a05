/* Starting the helper on the cluster, and sending it there first if need be. */
#pragma once

#include "remote/host.h"

/*
 * Sets either `*files`, or `*why_not` for the caller to free. The reason is shown when it is first
 * found, and stands for the life of the login. Fails only if no channel can be had.
 */
bool launch_helper(
	struct host *host, struct file_channel **files, char **why_not, struct error *err);
/*
 * A script that checks the copy which launch_helper left on the cluster, and runs it with the
 * script's arguments. The caller frees it. NULL if this ccsync has no helper.
 */
char *launch_script_for_copy(void);
