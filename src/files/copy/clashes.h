/* Sources of one copy that would be written to the same path. */
#pragma once

#include "ccsync/files/copy.h"
#include "files/copy/sources.h"

/*
 * Fails if there are two, unless both are folders, which merge. It lists the operands only if their
 * names leave that open.
 */
bool copy_clashes_check(const struct copy_request *request, const struct copy_operand *operands,
	size_t count, struct error *err);
