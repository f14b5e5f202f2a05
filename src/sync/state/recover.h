/* Content that matches an intent of an interrupted run is ours, so it causes no false conflict. */
#pragma once

#include "sync/state/state.h"

/* Learns which of the journal's writes to `tree`, the side `target`, did arrive. */
bool recover_intents(
	struct sync_state *state, struct tree *tree, enum side target, struct error *err);
