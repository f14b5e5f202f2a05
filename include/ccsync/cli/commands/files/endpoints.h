#pragma once

#include "ccsync/cli/command.h"
#include "ccsync/ops/files/endpoints.h"
#include "ccsync/storage/storage.h"

#define endpoints_open(e, call, rule, err)                                                         \
	endpoints_connect(e, &(call)->operands, (call)->remote, rule, err)

/* Warns of a target on scratch, and keeps a tree off nearline. */
struct admission {
	struct storage storage;
	struct short_text note; /* for the summary line */
	bool passed[2];         /* for files, and for a tree */
};

bool admission_open(
	struct admission *admission, const struct endpoint *endpoint, struct error *err);
/* The `admit` of a copy or a move, whose context is an open admission. */
bool admission_check(void *context, const char *path, bool tree, struct error *err);
/* The `fits` of a copy, with the same context. */
bool admission_fits(
	void *context, const char *root, uint64_t bytes, uint64_t files, struct error *err);
