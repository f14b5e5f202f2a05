/* Each side is compared with the base version, never with the other side's clock. */
#include "sync/plan/plan.h"

#include <stdlib.h>

#include "sync/plan/hold_removals.h"
#include "sync/plan/replace_folders.h"
#include "sync/plan/reuse_content.h"

static bool sides_agree(const struct record_row *row)
{
	const struct record_seen *here = &row->seen[SIDE_LOCAL];

	return (here->hashed || here->stamp.type == STAMP_FOLDER) &&
		record_row_holds(row, SIDE_REMOTE, here->stamp.type, here->hash);
}

bool plan_needs_hash(const struct record_row *row, enum side side)
{
	const struct record_seen *seen = &row->seen[side];
	const struct stamp *other = &row->seen[side_other(side)].stamp;

	if (seen->stamp.type != STAMP_FILE || seen->hashed)
		return false;
	return (row->base.type == STAMP_FILE && row->base.size == seen->stamp.size) ||
		(other->type == STAMP_FILE && other->size == seen->stamp.size);
}

static bool is_disputed(const struct record_row *row, const struct plan_policy *policy)
{
	return policy->source == SIDE_LOCAL && row->history.disputed;
}

static enum plan_action decide_removal(
	const struct record_row *row, const struct plan_policy *policy)
{
	const enum side target = side_other(policy->source);

	if (row->seen[target].stamp.type == STAMP_ABSENT)
		return PLAN_FORGET;
	if (!policy->removes ||
		(row->history.named && row->run.needs_naming && !row->run.in_named_folder &&
			!row->run.unwanted))
		return PLAN_NONE;
	/* The cluster's own link to a folder stays, though what was sent through it goes. */
	if (!(row->history.sent || row->run.unwanted) || !record_row_holds_base(row, target) ||
		(row->seen[target].followed && row->base.type == STAMP_FOLDER))
		return PLAN_LEAVE;
	return PLAN_REMOVE;
}

/* A job would go on reading the cluster's version of a file that was edited since it was ignored.
 */
static enum plan_action decide_ignored(const struct record_row *row)
{
	if (row->base.type == STAMP_FOLDER || row->seen[SIDE_LOCAL].stamp.type == STAMP_ABSENT)
		return PLAN_NONE;
	if (row->seen[SIDE_REMOTE].stamp.type == STAMP_ABSENT)
		return PLAN_FORGET;
	return sides_agree(row) ? PLAN_AGREE : PLAN_HOLD;
}

static enum plan_action decide_agreement(
	const struct record_row *row, const struct plan_policy *policy)
{
	const struct stamp *source = &row->seen[policy->source].stamp;
	const bool new_mode = row->base.type == source->type && source->type != STAMP_LINK &&
		(source->mode & 0777) != (row->base.mode[policy->source] & 0777);

	return new_mode && row->path[0] != '\0' ? PLAN_MODE : PLAN_AGREE;
}

/* The sides differ, and the source has something. */
static enum plan_action decide_difference(
	const struct record_row *row, const struct plan_policy *policy)
{
	const enum side source = policy->source, target = side_other(source);
	const enum stamp_type ours = row->seen[source].stamp.type,
			      theirs = row->seen[target].stamp.type;

	if (theirs == STAMP_ABSENT)
		return is_disputed(row, policy) && ours != STAMP_FOLDER ? PLAN_CONFLICT : PLAN_SEND;
	if (row->run.known_version)
		return PLAN_SEND;
	/* Only a push empties a folder in order to replace it. */
	if (record_row_holds_base(row, target) || row->seen[target].presumed_base)
		return theirs == STAMP_FOLDER && source != SIDE_LOCAL ? PLAN_CONFLICT : PLAN_SEND;
	/* A folder that was replaced keeps all that belongs in it from arriving. */
	return record_row_holds_base(row, source) && ours != STAMP_FOLDER &&
			!is_disputed(row, policy)
		? PLAN_KEEP
		: PLAN_CONFLICT;
}

/* A link that was followed, or stands for what was sent by name, never replaces that content. */
static bool must_be_named(const struct record_row *row, const struct plan_policy *policy)
{
	const enum stamp_type here = row->seen[SIDE_LOCAL].stamp.type,
			      there = row->seen[SIDE_REMOTE].stamp.type;

	if (policy->source == SIDE_REMOTE)
		return row->history.pulled_through && here != STAMP_ABSENT &&
			(here == STAMP_LINK || there == STAMP_LINK);
	return here == STAMP_LINK && row->base.type != STAMP_LINK &&
		row->base.type != STAMP_ABSENT &&
		(row->history.followed_local || row->history.followed_remote ||
			row->history.pulled_through ||
			(row->history.named && !row->run.named_link));
}

static bool is_unreadable(const struct record_seen *seen)
{
	return seen->stamp.type == STAMP_FILE && seen->fault != FAULT_NONE;
}

struct plan_step plan_decide(const struct record_row *row, const struct plan_policy *policy)
{
	const enum side source = policy->source, target = side_other(source);
	const struct stamp *ours = &row->seen[source].stamp, *theirs = &row->seen[target].stamp;
	struct plan_step step = plan_step_of(PLAN_NONE);

	if (ours->type == STAMP_UNKNOWN || theirs->type == STAMP_UNKNOWN)
		step.action = PLAN_FAIL;
	else if (row->run.ignored)
		step.action = decide_ignored(row);
	else if (ours->type == STAMP_ABSENT)
		step.action = decide_removal(row, policy);
	else if (sides_agree(row))
		step.action = decide_agreement(row, policy);
	else if (ours->type == STAMP_SPECIAL || must_be_named(row, policy) ||
		(ours->type == STAMP_FILE && policy->max_size > 0 && ours->size > policy->max_size))
		step.action = PLAN_SKIP;
	else
		step.action = decide_difference(row, policy);

	step.forced = policy->force &&
		(step.action == PLAN_KEEP || step.action == PLAN_CONFLICT ||
			(step.action == PLAN_SEND && theirs->type == STAMP_FOLDER));
	if (step.forced)
		step.action = PLAN_SEND;
	else if (is_unreadable(&row->seen[source]) || is_unreadable(&row->seen[target]))
		step.action = PLAN_FAIL;

	/* A version is dropped only when the side that made it has replaced it. */
	const bool replaced_by_maker = !step.forced && !row->run.known_version &&
		record_row_made_by(row, source) && ours->type != STAMP_FOLDER;
	step.trash = step.action == PLAN_REMOVE ||
		(step.action == PLAN_SEND && theirs->type != STAMP_ABSENT && !replaced_by_maker);
	if (theirs->type == STAMP_FOLDER)
		step.trash = step.forced;
	return step;
}

/* True if the row is left as it is, with all that is inside it. */
static bool leaves_content_alone(enum plan_action action)
{
	return action == PLAN_CONFLICT || action == PLAN_FAIL || action == PLAN_SKIP ||
		action == PLAN_KEEP;
}

static bool is_behind_clusters_link(const struct record *record, const struct record_row *row)
{
	while (row != record->items && row->seen[SIDE_REMOTE].stamp.type == STAMP_ABSENT)
		row = &record->items[row->parent];
	return row->seen[SIDE_REMOTE].stamp.type == STAMP_LINK;
}

struct plan_step *plan_make(const struct record *record, const struct plan_policy *policy)
{
	struct plan_step *steps = xcalloc(record->count, sizeof(*steps));
	bool *left_alone = xcalloc(record->count, sizeof(*left_alone));

	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];

		steps[i] = plan_step_of(PLAN_NONE);
		if (!row->run.active)
			continue;
		left_alone[i] = left_alone[row->parent];
		if (!left_alone[i] && !row->run.parent_only) {
			steps[i] = plan_decide(row, policy);
			left_alone[i] = leaves_content_alone(steps[i].action);
		}
		/* The old version of an ignored file may have moved behind that link. */
		if (row->run.ignored && steps[i].action == PLAN_FORGET &&
			is_behind_clusters_link(record, row))
			steps[i].action = PLAN_HOLD;
		/* What takes a folder's place waits for the removals that empty it. */
		if (policy->defer && steps[i].action == PLAN_REMOVE &&
			steps[row->parent].action == PLAN_SEND)
			steps[row->parent].action = PLAN_NONE;
	}
	free(left_alone);
	hold_removals_before_moves(record, policy, steps);
	reuse_content(record, policy, steps);
	hold_removals_after_moves(record, policy, steps);
	replace_folders(record, policy, steps);
	return steps;
}
