/* tree_scan over SFTP. */
#pragma once

#include "ccsync/tree/tree.h"

bool sftp_scan(struct tree *base, const struct tree_scan *scan, tree_scan_visitor *visit,
	void *context, struct error *err);
