/* What the report says of each step. It is asked before the row takes in what was done. */
#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/sync/round.h"

static void say(const struct round *round, const struct record_row *row, enum outcome outcome,
	const char *detail)
{
	const struct stamp *ours = &row->seen[round->source].stamp;
	const struct stamp *shown =
		ours->type != ENTRY_ABSENT ? ours : &row->seen[round->target].stamp;
	const struct plan_step *step = &round->steps[row - round->record.items];

	if (row->path[0] != '\0')
		report_add(round->report,
			(struct sync_item){outcome, row->path, detail, shown->type, shown->size,
				.trashed = step->trash && outcome <= OUTCOME_REMOVED});
}

static const char *why_conflict(const struct round *round, const struct record_row *row)
{
	const enum entry_type ours = row->seen[round->source].stamp.type,
			      theirs = row->seen[round->target].stamp.type;

	if (round->source == SIDE_LOCAL && round->report->other_checkout)
		return "another checkout pushed last";
	if (ours == ENTRY_FOLDER)
		return theirs == ENTRY_LINK ? "a link stands where the folder belongs"
					    : "a file stands where the folder belongs";
	if (theirs == ENTRY_FOLDER)
		return plan_is_base(row, round->target) && round->source == SIDE_LOCAL
			? "a folder with other files stands in its place"
			: "a folder stands in its place";
	if (round->source == SIDE_LOCAL && (row->flags & ROW_DISPUTED))
		return "another checkout has pushed since it was synced";
	return row->base.type == ENTRY_ABSENT ? "never synced, and different"
					      : "changed on both sides";
}

static const char *why_skipped(const struct round *round, const struct record_row *row)
{
	const struct stamp *ours = &row->seen[round->source].stamp;
	const uint64_t most = round->options->max_size;

	if (ours->type == ENTRY_SPECIAL)
		return "not a regular file";
	if (ours->type == ENTRY_FILE && most > 0 && ours->size > most)
		return "larger than --max-size";
	if (round->source == SIDE_REMOTE)
		return "a link; name it to pull through it again";
	return row->flags & ROW_FOLLOWED_HERE ? "its link leads nowhere"
					      : "now a link; name it to push through it";
}

static enum outcome kind_of_send(
	const struct round *round, const struct record_row *row, bool moved)
{
	if (moved)
		return OUTCOME_MOVED;
	if (row->seen[round->target].stamp.type != ENTRY_ABSENT)
		return OUTCOME_UPDATED;
	return plan_is_base(row, round->source) ? OUTCOME_RESTORED : OUTCOME_NEW;
}

static void note_leaving_link(const struct round *round, const struct record_row *row)
{
	const char *text = row->seen[SIDE_LOCAL].link;
	char *folder = path_parent(row->path), *joined = path_from(folder, text),
	     *tidy = path_tidy(joined);

	if (tidy[0] != '\0' && !path_is_safe(tidy))
		strlist_take(&round->report->leaving_links, xasprintf("%s -> %s", row->path, text));
	free(tidy);
	free(joined);
	free(folder);
}

static void say_send(
	const struct round *round, const struct record_row *row, const char *moved_from)
{
	say(round, row, kind_of_send(round, row, moved_from != NULL), moved_from);
	if (round->source == SIDE_LOCAL && row->seen[SIDE_LOCAL].stamp.type == ENTRY_LINK)
		note_leaving_link(round, row);
}

void outcome_of_step(
	const struct round *round, const struct record_row *row, const char *moved_from)
{
	const enum entry_type ours = row->seen[round->source].stamp.type;

	switch (round->steps[row - round->record.items].action) {
	case ACTION_AGREE:
		if (!plan_is_base(row, round->source) && ours != ENTRY_FOLDER)
			say(round, row, OUTCOME_ADOPTED, NULL);
		break;
	case ACTION_SEND:
		say_send(round, row, moved_from);
		break;
	case ACTION_MODE:
		say(round, row, OUTCOME_MODE, NULL);
		break;
	case ACTION_REMOVE:
		say(round, row, OUTCOME_REMOVED, NULL);
		break;
	case ACTION_HOLD:
		say(round, row, OUTCOME_HELD, NULL);
		break;
	case ACTION_LEAVE:
		if ((row->flags & ROW_SENT) && row->base.type != ENTRY_FOLDER)
			say(round, row, OUTCOME_LEFT,
				plan_is_base(row, SIDE_REMOTE) ? NULL : "it was edited there");
		break;
	case ACTION_KEEP:
		say(round, row, OUTCOME_EDITED, NULL);
		break;
	case ACTION_CONFLICT:
		say(round, row, OUTCOME_CONFLICT, why_conflict(round, row));
		break;
	case ACTION_SKIP:
		/* A link that results were pulled through is left out as quietly as they are. */
		if (round->source == SIDE_REMOTE || !(row->flags & ROW_PULLED_THROUGH))
			say(round, row, OUTCOME_SKIPPED, why_skipped(round, row));
		break;
	default:
		break;
	}
}

void outcome_of_failure(struct round *round, const struct transfer *transfer,
	const struct record_row *row, const struct change *change)
{
	struct error why;

	if (change->fault == FAULT_STALE && !round->last) {
		round->again = true;
	} else if (change->fault == FAULT_STALE) {
		say(round, row, OUTCOME_CONFLICT, "it keeps changing");
	} else if (change->fault == FAULT_NOT_EMPTY) {
		say(round, row, OUTCOME_CONFLICT, "a folder with other files stands in its place");
	} else if (change->fault == FAULT_MISSING && change->source_fault) {
		say(round, row, OUTCOME_SKIPPED, "it vanished");
	} else if (change->fault == FAULT_SKIPPED) {
		round->report->untried++;
	} else {
		(void)transfer_error(transfer, change, &why);
		report_add(round->report,
			(struct sync_item){
				OUTCOME_FAILED, row->path, why.message, .fault = change->fault});
	}
}

void outcome_of_look(const struct round *round, const struct record_row *row)
{
	if (row->seen[SIDE_LOCAL].followed || row->seen[SIDE_REMOTE].followed)
		strlist_add(&round->report->followed, row->path);
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++)
		if (row->seen[side].fault != FAULT_NONE)
			report_fault(round->report, round->trees[side], row->seen[side].fault,
				"read", row->path);
}
