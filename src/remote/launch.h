/* Starting the helper on the cluster, and sending it there first if need be. */
#pragma once

#include "remote/host.h"

/*
 * Sets either `*files`, or `*why_not` for the caller to free. The reason is shown when it is first
 * found, and stands for the life of the login. Fails only if no channel can be had.
 */
bool launch_helper(
	struct host *host, struct file_channel **files, char **why_not, struct error *err);
