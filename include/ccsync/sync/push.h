/* What the parts of a push's look share. */
#pragma once

#include "ccsync/select/selection.h"
#include "ccsync/sync/round.h"

struct push {
	struct round *round;
	struct selection selection;
	struct strlist named;               /* on the command line, in either way */
	struct strlist links;               /* of this machine, that earlier pushes followed */
	const struct strlist *paths, *only; /* NULL for no limit */
};

/* Naming a folder that pull created names the results in it; naming any other folder does not. */
bool push_names_result(const struct push *push, const char *path);

/* Reports what the user may expect to be sent, and is not. Before the record takes in the scan. */
void push_note_left_out(const struct push *push);
/* Reports named paths that are nowhere. After the record has taken in the scan. */
void push_note_unknown(const struct push *push);
