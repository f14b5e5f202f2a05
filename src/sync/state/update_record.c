/* What came of each step: into the record. */
#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "ccsync/sync/round.h"
#include "ccsync/transfer/attempt.h"

/* The changes that were made for one row. */
struct deed {
	const struct change *way; /* the one that made way for another type, or NULL */
	const struct change *change;
};

struct conclusion {
	struct round *round;
	const struct transfer *transfer; /* NULL in a dry run */
	struct record_removal removed;
};

static void drop_chunks(const struct conclusion *c, const struct record_row *row)
{
	if (c->transfer != NULL && row->base.type == ENTRY_FILE &&
		row->base.size >= LARGE_FILE_BYTES)
		bases_keep(
			c->transfer->chunk_folder, row->path, (struct hash){0}, (struct reader){0});
}

static void forget(const struct conclusion *c, struct record_row *row)
{
	drop_chunks(c, row);
	row->flags |= ROW_FORGOTTEN;
}

static void set_flag(struct record_row *row, uint32_t flag, bool on)
{
	row->flags = on ? row->flags | flag : row->flags & ~flag;
}

/*
 * Both sides now hold the same. `maker` is as for record_agree. If the target's mode was left as it
 * stood, `history` is the base that it had: a chmod on the target stays news for the other
 * direction.
 */
static void agree(const struct round *round, struct record_row *row, enum side maker,
	const struct base *history)
{
	const uint16_t target_mode = history != NULL ? history->mode[round->target]
						     : row->seen[round->target].stamp.mode;

	/* A pull that went through a link of the project must not turn it into a folder. */
	if (round->source == SIDE_REMOTE && row->base.type == ENTRY_LINK &&
		(row->seen[SIDE_LOCAL].followed || row->seen[SIDE_REMOTE].followed))
		return;
	record_agree(row, maker);
	row->base.mode[round->target] = target_mode;
	set_flag(
		row, ROW_PULLED_THROUGH, round->source == SIDE_REMOTE && record_followed(row) != 0);
	if (round->source != SIDE_LOCAL)
		return;
	if (!(row->flags & ROW_RESULT) && (maker == SIDE_LOCAL || (row->flags & ROW_TRACKED)))
		row->flags |= ROW_SENT;
	set_flag(row, ROW_NAMED, record_is_named(row));
	set_flag(row, ROW_FOLLOWED_HERE | ROW_FOLLOWED_THERE, false);
	row->flags |= record_followed(row);
}

static void take_written(
	const struct round *round, struct record_row *row, const struct change *change)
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

static void conclude_send(struct conclusion *c, struct record_row *row,
	const struct plan_step *step, struct deed deed)
{
	struct round *round = c->round;
	struct record_row *from = step->move ? &round->record.items[step->reuse] : NULL;
	const bool moved =
		from != NULL && (deed.change == NULL || deed.change->kind == CHANGE_MOVE);

	if (deed.change != NULL && deed.change->fault != FAULT_NONE) {
		outcome_of_failure(round, c->transfer, row,
			deed.way != NULL && deed.way->fault != FAULT_NONE ? deed.way : deed.change);
		if ((row->flags & ROW_RESULT) && round->source == SIDE_REMOTE)
			(void)listing_add_path(&round->result_edits, row->path);
		return;
	}
	outcome_of_step(round, row, moved ? from->path : NULL);
	if (deed.change == NULL)
		return;
	if ((row->flags & ROW_RESULT) && round->source == SIDE_REMOTE)
		listing_add_path(&round->result_edits, row->path)->stamp.type = ENTRY_FILE;
	take_written(round, row, deed.change);
	agree(round, row, round->source,
		deed.change->mode_rule != MODE_KEEP ? NULL : &(from != NULL ? from : row)->base);
	if (moved) {
		/* The version is still its first maker's. */
		set_flag(row, ROW_MADE_HERE, from->flags & ROW_MADE_HERE);
		set_flag(row, ROW_MADE_THERE, from->flags & ROW_MADE_THERE);
		forget(c, from);
	} else if (from != NULL && !round->last) {
		round->again = true;
	}
}

static void conclude_removal(
	struct conclusion *c, struct record_row *row, const struct change *change)
{
	const bool folder = row->base.type == ENTRY_FOLDER;
	const enum fault fault = change != NULL ? change->fault : FAULT_NONE;

	/* What the cluster put in a folder keeps it there. Only this run tries again. */
	if (folder && fault == FAULT_NOT_EMPTY) {
		row->flags |= ROW_STUCK;
	} else if (fault != FAULT_NONE) {
		outcome_of_failure(c->round, c->transfer, row, change);
	} else {
		outcome_of_step(c->round, row, NULL);
		c->removed.files += !folder;
		c->removed.bytes += row->base.size;
		forget(c, row);
	}
}

static void conclude_mode(
	const struct conclusion *c, struct record_row *row, const struct change *change)
{
	if (change != NULL && change->fault != FAULT_NONE) {
		outcome_of_failure(c->round, c->transfer, row, change);
		return;
	}
	outcome_of_step(c->round, row, NULL);
	if (change != NULL)
		take_written(c->round, row, change);
	agree(c->round, row, SIDE_COUNT, NULL);
}

static void conclude_without_change(
	const struct conclusion *c, struct record_row *row, enum plan_action action)
{
	struct round *round = c->round;
	const bool same_type = row->base.type == row->seen[round->target].stamp.type;

	outcome_of_step(round, row, NULL);
	if (action == ACTION_AGREE)
		agree(round, row, SIDE_COUNT, same_type ? &row->base : NULL);
	else if (action == ACTION_HOLD)
		row->flags |= ROW_HELD;
	else if (action == ACTION_LEAVE || action == ACTION_FORGET)
		forget(c, row);
	else if (action == ACTION_WAIT)
		round->again = true;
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

static void note_removals(struct record *record, struct record_removal removed)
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
		struct record_row *row = &round->record.items[i];
		const struct plan_step *step = &round->steps[i];

		/* The root's row notes whether the project was ever pushed as a whole. */
		if (round->source == SIDE_LOCAL && (i > 0 || round->whole) &&
			!(row->flags & ROW_ON_THE_WAY) &&
			(row->flags & (ROW_ACTIVE | ROW_IGNORED | ROW_RESULT)))
			set_flag(row, ROW_PUSHED, row->flags & ROW_ACTIVE);
		if (row->flags & ROW_ACTIVE)
			outcome_of_look(round, row);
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
