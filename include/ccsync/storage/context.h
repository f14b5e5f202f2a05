/* What the storage checks work on. */
#pragma once

#include "ccsync/config/project.h"

/*
 * All is borrowed. The project may have no root, and the destination may be any host. A function
 * that takes this gets and frees its own trees, so no other call on the remote may be under way.
 */
struct storage_context {
	const struct project *project;
	const struct destination *destination;
	struct remote *remote;
};
