/* The options --exclude and --include, which pull and cp share. */
#pragma once

#include "ccsync/tree/filter.h"
#include "cli/invocation.h"

#define FILTERS_LEFT_NOTHING                                                                       \
	"no file passes --exclude and --include, of which the last that matches decides"

/* Adds them to `filter`, in the order typed. */
bool filters_read(const struct invocation *call, struct filter *filter, struct error *err);
