/* Names the pulled files of the project that have since changed on the cluster. */
#pragma once

#include "sync/observe/observe.h"

/* Lists the results that a push leaves out for being unedited, for tree_stat on the cluster. */
void changed_results_list(const struct record *record, struct listing *listing);
/* Takes that listing after tree_stat. */
bool changed_results_report(
	const struct observation *o, const struct listing *listing, struct error *err);
