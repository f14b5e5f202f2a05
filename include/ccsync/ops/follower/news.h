/* Telling the user, once, what the follower has done since the last command. */
#pragma once

#include "ccsync/jobs/ledger.h"

/* Keeps why the follower's last poll of that remote failed. NULL says that it succeeded. */
void news_set_failure(const struct ledger *ledger, const struct error *err);

/* Emits a note for each remote on what arrived, and warnings for what failed. Does not connect. */
void news_tell(const struct project *project);
