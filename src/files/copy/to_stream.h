/* A copy into a pipe or a device, such as /dev/stdout, which no rename can replace. */
#pragma once

#include "ccsync/files/copy/report.h"
#include "files/copy/plan.h"

/* True if the path on this machine is a pipe or a device. */
bool copy_to_stream_applies(const char *path);
/* Writes the item, a file, to `path` as it arrives. */
bool copy_to_stream(struct tree *source, const struct copy_item *item, const char *path,
	struct meter meter, struct copy_report *report, struct error *err);
