/* Notes on paths that arrive whole, and yet are not what the user takes them for. */
#pragma once

#include "sync/report_steps.h"

/* Logs them for one round, after its transfer. `named` is what a push was given, or NULL. */
void arrival_notes_log(const struct report_steps_input *in, const struct strlist *named);
