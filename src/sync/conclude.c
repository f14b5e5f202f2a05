/* What came of each step: into the record, and into the report. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/clock.h"
#include "ccsync/base/path.h"
#include "ccsync/sync/round.h"
#include "ccsync/sync/shipment.h"

/* The changes that were made for one row. */
struct deed {
	const struct change *way; /* the one that made way for another type, or NULL */
	const struct change *change;
};

struct conclusion {
	struct round *round;
	const struct transfer *transfer; /* NULL in a dry run */
	struct removal removed;
};

static void say(
	const struct round *round, const struct row *row, enum outcome outcome, const char *detail)
{
	const struct stamp *ours = &row->seen[round->source].stamp;
	const struct stamp *shown =
		ours->type != ENTRY_ABSENT ? ours : &row->seen[round->target].stamp;
	const struct step *step = &round->steps[row - round->record.items];

	if (row->path[0] != '\0')
		report_add(round->report,
			(struct sync_item){outcome, row->path, detail, shown->type, shown->size,
				.trashed = step->trash && outcome <= OUTCOME_REMOVED});
}

static void drop_chunks(const struct conclusion *c, const struct row *row)
{
	if (c->transfer != NULL && row->base.type == ENTRY_FILE &&
		row->base.size >= LARGE_FILE_BYTES)
		bases_keep(
			c->transfer->chunk_folder, row->path, (struct hash){0}, (struct reader){0});
}

static void forget(const struct conclusion *c, struct row *row)
{
	drop_chunks(c, row);
	row->flags |= ROW_FORGOTTEN;
}

static void set_flag(struct row *row, uint32_t flag, bool on)
{
	row->flags = on ? row->flags | flag : row->flags & ~flag;
}

/* Both sides now hold the same. `maker` is as for record_agree. */
static void agree(const struct round *round, struct row *row, enum side maker)
{
	const uint16_t target_mode = row->base.mode[round->target];
	const bool same_type = row->base.type == row->seen[round->target].stamp.type;
	const bool kept_mode =
		same_type && row->base.mode[round->source] == row->seen[round->source].stamp.mode;

	/* A pull that went through a link of the project must not turn it into a folder. */
	if (round->source == SIDE_THERE && row->base.type == ENTRY_LINK &&
		(row->seen[SIDE_HERE].followed || row->seen[SIDE_THERE].followed))
		return;
	record_agree(row, maker);
	/* A mode that changed on the target stays news for the other direction. */
	if (kept_mode && round->steps[row - round->record.items].action == ACTION_AGREE)
		row->base.mode[round->target] = target_mode;
	if (round->source != SIDE_HERE)
		return;
	if (!(row->flags & ROW_RESULT) && (maker == SIDE_HERE || (row->flags & ROW_TRACKED)))
		row->flags |= ROW_SENT;
	set_flag(row, ROW_NAMED, (row->flags & (ROW_LIFTED | ROW_RESULT)) == ROW_LIFTED);
	set_flag(row, ROW_FOLLOWED_HERE, row->seen[SIDE_HERE].followed && row->path[0] != '\0');
	set_flag(row, ROW_FOLLOWED_THERE, row->seen[SIDE_THERE].followed && row->path[0] != '\0');
}

static const char *why_conflict(const struct round *round, const struct row *row)
{
	const enum entry_type ours = row->seen[round->source].stamp.type,
			      theirs = row->seen[round->target].stamp.type;

	if (round->source == SIDE_HERE && round->report->other_checkout)
		return "another checkout pushed last";
	if (ours == ENTRY_FOLDER)
		return theirs == ENTRY_LINK ? "a link stands where the folder belongs"
					    : "a file stands where the folder belongs";
	if (theirs == ENTRY_FOLDER)
		return "a folder stands in its place";
	if (round->source == SIDE_HERE && (row->flags & ROW_DISPUTED))
		return "another checkout has pushed since it was synced";
	return row->base.type == ENTRY_ABSENT ? "never synced, and different"
					      : "changed on both sides";
}

static void conclude_failure(
	const struct conclusion *c, struct row *row, const struct change *change)
{
	struct round *round = c->round;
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
		(void)transfer_error(c->transfer, change, &why);
		report_add(round->report,
			(struct sync_item){
				OUTCOME_FAILED, row->path, why.message, .fault = change->fault});
	}
}

static enum outcome outcome_of_send(const struct round *round, const struct row *row, bool moved)
{
	if (moved)
		return OUTCOME_MOVED;
	if (row->seen[round->target].stamp.type != ENTRY_ABSENT)
		return OUTCOME_UPDATED;
	return plan_is_base(row, round->source) ? OUTCOME_RESTORED : OUTCOME_NEW;
}

static void note_leaving_link(const struct round *round, const struct row *row)
{
	const char *text = row->seen[SIDE_HERE].link;
	char *folder = path_parent(row->path), *joined = path_from(folder, text),
	     *tidy = path_tidy(joined);

	if (tidy[0] != '\0' && !path_is_safe(tidy))
		strlist_take(&round->report->leaving_links, xasprintf("%s -> %s", row->path, text));
	free(tidy);
	free(joined);
	free(folder);
}

static void take_written(const struct round *round, struct row *row, const struct change *change)
{
	struct seen *ours = &row->seen[round->source], *theirs = &row->seen[round->target];

	if (change->kind == CHANGE_FILE) {
		const uint16_t mode = ours->stamp.mode;

		*ours = (struct seen){change->from_expect, change->hash, .hashed = true,
			.followed = ours->followed};
		/* A chmod since the plan was made has not been passed on. */
		ours->stamp.mode = mode;
		ours->stamp.racy = ours->stamp.racy || ours->stamp.size != change->size;
		ours->stamp.size = change->size;
	}
	*theirs = (struct seen){
		change->result, ours->hash, .hashed = ours->hashed, .followed = theirs->followed};
	if (ours->stamp.type == ENTRY_FOLDER)
		theirs->stamp = (struct stamp){.type = ENTRY_FOLDER, .mode = change->result.mode};
	/* A chmod can hide an edit that came with it. */
	if (change->kind == CHANGE_ATTRS && ours->stamp.type == ENTRY_FILE)
		theirs->stamp.racy = theirs->stamp.racy || change->expect.racy;
}

static void conclude_send(
	struct conclusion *c, struct row *row, const struct step *step, struct deed deed)
{
	struct round *round = c->round;
	struct row *from = step->move ? &round->record.items[step->reuse] : NULL;
	const bool moved =
		from != NULL && (deed.change == NULL || deed.change->kind == CHANGE_MOVE);

	if (deed.change != NULL && deed.change->fault != FAULT_NONE) {
		conclude_failure(c, row,
			deed.way != NULL && deed.way->fault != FAULT_NONE ? deed.way : deed.change);
		if ((row->flags & ROW_RESULT) && round->source == SIDE_THERE)
			(void)listing_add_path(&round->result_edits, row->path);
		return;
	}
	say(round, row, outcome_of_send(round, row, moved), moved ? from->path : NULL);
	if (round->source == SIDE_HERE && row->seen[SIDE_HERE].stamp.type == ENTRY_LINK)
		note_leaving_link(round, row);
	if (deed.change == NULL)
		return;
	if ((row->flags & ROW_RESULT) && round->source == SIDE_THERE)
		listing_add_path(&round->result_edits, row->path)->stamp.type = ENTRY_FILE;
	take_written(round, row, deed.change);
	agree(round, row, round->source);
	if (moved) {
		/* The version is still its first maker's. */
		set_flag(row, ROW_MADE_HERE, from->flags & ROW_MADE_HERE);
		set_flag(row, ROW_MADE_THERE, from->flags & ROW_MADE_THERE);
		forget(c, from);
	} else if (from != NULL && !round->last) {
		round->again = true;
	}
}

static void conclude_removal(struct conclusion *c, struct row *row, const struct change *change)
{
	const bool folder = row->base.type == ENTRY_FOLDER;
	const enum fault fault = change != NULL ? change->fault : FAULT_NONE;

	/* What the cluster put in a folder keeps it there, and it is tried again only by this run.
	 */
	if (folder && fault == FAULT_NOT_EMPTY) {
		row->flags |= ROW_STUCK;
	} else if (fault != FAULT_NONE) {
		conclude_failure(c, row, change);
	} else {
		say(c->round, row, OUTCOME_REMOVED, NULL);
		c->removed.files += !folder;
		c->removed.bytes += row->base.size;
		forget(c, row);
	}
}

static void conclude_mode(const struct conclusion *c, struct row *row, const struct change *change)
{
	if (change != NULL && change->fault != FAULT_NONE) {
		conclude_failure(c, row, change);
		return;
	}
	say(c->round, row, OUTCOME_MODE, NULL);
	if (change != NULL)
		take_written(c->round, row, change);
	agree(c->round, row, SIDE_COUNT);
}

static void note_seen(const struct round *round, const struct row *row)
{
	if (row->seen[SIDE_HERE].followed || row->seen[SIDE_THERE].followed)
		strlist_add(&round->report->followed, row->path);
	for (enum side side = SIDE_HERE; side < SIDE_COUNT; side++)
		if (row->seen[side].fault != FAULT_NONE)
			report_fault(round->report, round->trees[side], row->seen[side].fault,
				"read", row->path);
}

static void conclude_without_change(const struct conclusion *c, struct row *row, enum action action)
{
	const struct round *round = c->round;
	const bool folder = row->base.type == ENTRY_FOLDER;

	if (action == ACTION_AGREE) {
		if (!plan_is_base(row, round->source) &&
			row->seen[SIDE_HERE].stamp.type != ENTRY_FOLDER)
			say(round, row, OUTCOME_ADOPTED, NULL);
		agree(round, row, SIDE_COUNT);
	} else if (action == ACTION_HOLD) {
		say(round, row, OUTCOME_HELD, NULL);
		row->flags |= ROW_HELD;
	} else if (action == ACTION_LEAVE || action == ACTION_FORGET) {
		if (action == ACTION_LEAVE && (row->flags & ROW_SENT) && !folder)
			say(round, row, OUTCOME_LEFT,
				plan_is_base(row, SIDE_THERE) ? NULL : "it was edited there");
		forget(c, row);
	} else if (action == ACTION_KEEP) {
		say(round, row, OUTCOME_EDITED, NULL);
	} else if (action == ACTION_CONFLICT) {
		say(round, row, OUTCOME_CONFLICT, why_conflict(round, row));
	} else if (action == ACTION_SKIP) {
		say(round, row, OUTCOME_SKIPPED,
			row->seen[round->source].stamp.type == ENTRY_SPECIAL
				? "not a regular file"
				: "larger than --max-size");
	}
}

static struct deed *find_deeds(const struct round *round, const struct changes *changes)
{
	struct deed *deeds = xcalloc(round->record.count, sizeof(*deeds));

	for (size_t i = 0; changes != NULL && i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		const size_t index =
			(size_t)(record_find(&round->record, change->path) - round->record.items);

		if (round->steps[index].action == ACTION_SEND && change->kind <= CHANGE_CLEAR)
			deeds[index].way = change;
		else
			deeds[index].change = change;
	}
	return deeds;
}

static void note_removals(struct record *record, struct removal removed)
{
	size_t kept = 0;

	for (size_t i = 0; i < record->removals.count; i++)
		if (record->removals.items[i].time > removed.time - SECONDS_PER_DAY)
			record->removals.items[kept++] = record->removals.items[i];
	record->removals.count = kept;
	if (removed.files > 0)
		*ARRAY_PUSH(&record->removals) = removed;
}

void steps_conclude(struct round *round, const struct transfer *transfer)
{
	struct conclusion c = {round, transfer, {clock_wall_seconds()}};
	struct deed *deeds = find_deeds(round, transfer != NULL ? transfer->changes : NULL);

	for (size_t i = 0; i < round->record.count; i++) {
		struct row *row = &round->record.items[i];
		const struct step *step = &round->steps[i];

		if (round->source == SIDE_HERE &&
			(row->flags & (ROW_ACTIVE | ROW_IGNORED | ROW_RESULT)))
			set_flag(row, ROW_PUSHED, row->flags & ROW_ACTIVE);
		if (row->flags & ROW_ACTIVE)
			note_seen(round, row);
		if (step->action == ACTION_SEND)
			conclude_send(&c, row, step, deeds[i]);
		else if (step->action == ACTION_REMOVE)
			conclude_removal(&c, row, deeds[i].change);
		else if (step->action == ACTION_MODE)
			conclude_mode(&c, row, deeds[i].change);
		else
			conclude_without_change(&c, row, step->action);
	}
	for (size_t i = 0; !round->again && i < round->record.count; i++)
		if (round->record.items[i].flags & ROW_STUCK)
			round->record.items[i].flags |= ROW_FORGOTTEN;
	if (round->options->delete_held)
		c.removed.files = 0;
	note_removals(&round->record, c.removed);
	free(deeds);
}
