/* tree_produce and tree_describe over SFTP. */
#pragma once

#include "ccsync/tree/tree.h"

bool sftp_produce(struct tree *base, const struct tree_fetch *fetches, size_t count,
	const struct tree_sink *sink, struct error *err);
bool sftp_produce_descriptions(
	struct tree *base, struct tree_description *items, size_t count, struct error *err);
