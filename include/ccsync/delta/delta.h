/* Where a delta goes: new bytes, and ranges of the basis, in the order of the new content. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returning false stops the delta. */
struct delta_output {
	bool (*literal)(void *context, const uint8_t *bytes, size_t n);
	bool (*copy)(void *context, uint64_t offset, uint64_t n);
	void *context;
};
