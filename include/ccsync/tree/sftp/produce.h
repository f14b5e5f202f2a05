/* tree_produce and tree_describe over SFTP. */
#pragma once

#include "ccsync/tree/tree.h"

bool sftp_produce(struct tree *base, const struct fetch *fetches, size_t count,
	const struct sink *sink, struct error *err);
bool sftp_produce_descriptions(
	struct tree *base, struct description *items, size_t count, struct error *err);
