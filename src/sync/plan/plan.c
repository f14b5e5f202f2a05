/* Each side is compared with the base version, never with the other side's clock. */
#include "ccsync/sync/plan/plan.h"

#include <stdlib.h>

static bool holds(const struct seen *seen, enum entry_type type, struct hash hash)
{
	return seen->stamp.type == type &&
		(type == ENTRY_FOLDER || (seen->hashed && hash_equal(seen->hash, hash)));
}

bool plan_is_base(const struct record_row *row, enum side side)
{
	return row->base.type != ENTRY_ABSENT &&
		holds(&row->seen[side], row->base.type, row->base.hash);
}

static bool sides_agree(const struct record_row *row)
{
	const struct seen *here = &row->seen[SIDE_LOCAL];

	return (here->hashed || here->stamp.type == ENTRY_FOLDER) &&
		holds(&row->seen[SIDE_REMOTE], here->stamp.type, here->hash);
}

bool plan_needs_hash(const struct record_row *row, enum side side)
{
	const struct seen *seen = &row->seen[side];
	const struct stamp *other = &row->seen[side_other(side)].stamp;

	if (seen->stamp.type != ENTRY_FILE || seen->hashed)
		return false;
	return (row->base.type == ENTRY_FILE && row->base.size == seen->stamp.size) ||
		(other->type == ENTRY_FILE && other->size == seen->stamp.size);
}

static bool is_disputed(const struct record_row *row, const struct plan_policy *policy)
{
	return policy->source == SIDE_LOCAL && (row->flags & ROW_DISPUTED) != 0;
}

static enum plan_action decide_removal(
	const struct record_row *row, const struct plan_policy *policy)
{
	const enum side target = side_other(policy->source);

	if (row->seen[target].stamp.type == ENTRY_ABSENT)
		return ACTION_FORGET;
	if (!policy->removes || (row->flags & ROW_NAMED))
		return ACTION_NONE;
	if (!(row->flags & ROW_SENT) || !plan_is_base(row, target))
		return ACTION_LEAVE;
	return ACTION_REMOVE;
}

static enum plan_action decide_agreement(
	const struct record_row *row, const struct plan_policy *policy)
{
	const struct stamp *source = &row->seen[policy->source].stamp;
	const bool new_mode = row->base.type == source->type && source->type != ENTRY_LINK &&
		(source->mode & 0777) != (row->base.mode[policy->source] & 0777);

	return new_mode && row->path[0] != '\0' ? ACTION_MODE : ACTION_AGREE;
}

/* The sides differ, and the source has something. */
static enum plan_action decide_difference(
	const struct record_row *row, const struct plan_policy *policy)
{
	const enum side source = policy->source, target = side_other(source);
	const enum entry_type ours = row->seen[source].stamp.type,
			      theirs = row->seen[target].stamp.type;

	if (theirs == ENTRY_ABSENT)
		return is_disputed(row, policy) && ours != ENTRY_FOLDER ? ACTION_CONFLICT
									: ACTION_SEND;
	if (is_disputed(row, policy))
		return ACTION_CONFLICT;
	/* Only a push empties a folder to make way. */
	if (plan_is_base(row, target))
		return theirs == ENTRY_FOLDER && source != SIDE_LOCAL ? ACTION_CONFLICT
								      : ACTION_SEND;
	/* A folder that was replaced keeps all that belongs in it from arriving. */
	return plan_is_base(row, source) && ours != ENTRY_FOLDER ? ACTION_KEEP : ACTION_CONFLICT;
}

/* A link that was followed, or stands for what was sent by name, never replaces that content. */
static bool must_be_named(const struct record_row *row, const struct plan_policy *policy)
{
	const enum entry_type here = row->seen[SIDE_LOCAL].stamp.type,
			      there = row->seen[SIDE_REMOTE].stamp.type;

	if (policy->source == SIDE_REMOTE)
		return (row->flags & ROW_PULLED_THROUGH) && here != ENTRY_ABSENT &&
			(here == ENTRY_LINK) != (there == ENTRY_LINK);
	return here == ENTRY_LINK && row->base.type != ENTRY_LINK &&
		row->base.type != ENTRY_ABSENT &&
		((row->flags & (ROW_FOLLOWED_HERE | ROW_PULLED_THROUGH)) ||
			(row->flags & (ROW_NAMED | ROW_LIFTED)) == ROW_NAMED);
}

struct plan_step plan_decide(const struct record_row *row, const struct plan_policy *policy)
{
	const enum side source = policy->source, target = side_other(source);
	const struct stamp *ours = &row->seen[source].stamp, *theirs = &row->seen[target].stamp;
	struct plan_step step = {.reuse = NO_ROW};

	if (ours->type == ENTRY_UNKNOWN || theirs->type == ENTRY_UNKNOWN)
		step.action = ACTION_FAIL;
	else if (ours->type == ENTRY_ABSENT)
		step.action = decide_removal(row, policy);
	else if (sides_agree(row))
		step.action = decide_agreement(row, policy);
	else if (ours->type == ENTRY_SPECIAL || must_be_named(row, policy) ||
		(ours->type == ENTRY_FILE && policy->max_size > 0 && ours->size > policy->max_size))
		step.action = ACTION_SKIP;
	else
		step.action = decide_difference(row, policy);

	step.forced = policy->force &&
		(step.action == ACTION_KEEP || step.action == ACTION_CONFLICT ||
			(step.action == ACTION_SEND && theirs->type == ENTRY_FOLDER));
	if (step.forced)
		step.action = ACTION_SEND;

	/* A version is dropped only when the side that made it has replaced it. */
	const bool replaced_by_maker = !step.forced &&
		(row->flags & (uint32_t)ROW_MADE_HERE << source) && ours->type != ENTRY_FOLDER;
	step.trash = step.action == ACTION_REMOVE ||
		(step.action == ACTION_SEND && theirs->type != ENTRY_ABSENT && !replaced_by_maker);
	if (theirs->type == ENTRY_FOLDER)
		step.trash = step.forced;
	return step;
}

bool plan_replaces_folder(
	const struct record_row *row, const struct plan_step *step, enum side source)
{
	return step->action == ACTION_SEND &&
		row->seen[side_other(source)].stamp.type == ENTRY_FOLDER;
}

/* True if the row is left as it is, with all that is inside it. */
static bool decides_for_content(enum plan_action action)
{
	return action == ACTION_CONFLICT || action == ACTION_FAIL || action == ACTION_SKIP ||
		action == ACTION_KEEP;
}

struct plan_step *plan_make(const struct record *record, const struct plan_policy *policy)
{
	struct plan_step *steps = xcalloc(record->count, sizeof(*steps));
	bool *closed = xcalloc(record->count, sizeof(*closed));

	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		steps[i].reuse = NO_ROW;
		if (!(row->flags & ROW_ACTIVE))
			continue;
		closed[i] = closed[row->parent];
		if (!closed[i] && !(row->flags & ROW_ON_THE_WAY)) {
			steps[i] = plan_decide(row, policy);
			closed[i] = decides_for_content(steps[i].action);
		}
		/* What takes a folder's place waits for the removals that empty it. */
		if (policy->defer && steps[i].action == ACTION_REMOVE &&
			steps[row->parent].action == ACTION_SEND)
			steps[row->parent].action = ACTION_NONE;
	}
	free(closed);
	plan_reuse(record, policy, steps);
	plan_hold(record, policy, steps);
	plan_ways(record, policy, steps);
	return steps;
}
