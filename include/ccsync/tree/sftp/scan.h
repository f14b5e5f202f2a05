/* tree_scan over SFTP. */
#pragma once

#include "ccsync/tree/tree.h"

bool sftp_scan(struct tree *base, const struct scan *scan, scan_visitor *visit, void *context,
	struct error *err);
