/* Telling the user of `run` that the cluster lacks some edits, without keeping the command waiting.
 */
#pragma once

#include "ccsync/ops/session.h"

struct unsent_note;

/* Looks for edits in the background, and says so at once if the answer comes within a moment. */
struct unsent_note *unsent_note_begin(const struct session *session);
/* Says it now if it was not said then, and frees it. Accepts NULL. */
void unsent_note_end(struct unsent_note *note);
