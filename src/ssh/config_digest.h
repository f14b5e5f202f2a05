/* Telling that ssh's settings are unchanged, in far less time than it takes to start ssh. */
#pragma once

#include "ccsync/ssh/config.h"

/*
 * A digest of all that `ssh -G` goes by, found without running it, and the files among that.
 * False if the result may change while they do not, as with `Match exec`.
 */
bool ssh_config_digest(
	const struct ssh_options *options, struct hash *digest, struct strlist *files);
