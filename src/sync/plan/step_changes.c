/* A step needs one change, or two if what is at its path must first be removed. */
#include "sync/plan/step_changes.h"

static struct change *add(struct changes *changes, enum change_kind kind,
	const struct record_row *row, enum side target)
{
	struct change *change = ARRAY_PUSH(changes);

	*change = (struct change){.kind = kind,
		.path = row->path,
		.expect = row->seen[target].stamp,
		.mode = row->seen[side_other(target)].stamp.mode & 0777,
		.mode_rule = CHANGE_MODE_MASKED};
	return change;
}

/*
 * What is on the target keeps its mode, but for the bits that changed on the source since `base`.
 * A file that was never synced takes the source's mode, but lets nobody new read or write.
 */
static void keep_mode(struct change *change, const struct record_base *base,
	const struct stamp *ours, enum side source)
{
	change->mode_rule = CHANGE_MODE_KEEP;
	change->mode_changed = 0777 &
		(base->type == ours->type
				? ours->mode ^ base->mode[source]
				: (ours->mode ^ change->expect.mode) & ~(ours->mode & 066));
}

static void describe_file(const struct record *record, enum side source,
	const struct record_row *row, const struct plan_step *step, struct change *change)
{
	const enum side target = side_other(source);
	const struct record_seen *ours = &row->seen[source], *theirs = &row->seen[target];

	change->kind = CHANGE_FILE;
	change->size = ours->stamp.size;
	change->from_expect = ours->stamp;
	change->expect_hash = theirs->hashed ? theirs->hash : (struct hash){0};
	change->check_hash = theirs->presumed_base;
	if (change->check_hash)
		change->expect_hash = row->base.hash;
	change->time_rule = source == SIDE_LOCAL ? CHANGE_TIME_ARRIVAL : CHANGE_TIME_SOURCE;
	change->mtime_ns = ours->stamp.mtime_ns;
	if (change->expect.type == STAMP_FILE)
		keep_mode(change, &row->base, &ours->stamp, source);
	change->may_append = source == SIDE_REMOTE && !row->history.sent && !step->trash &&
		change->expect.type == STAMP_FILE && change->size > change->expect.size &&
		!change_sets_mode(change);
	if (step->reuse == PLAN_NO_ROW)
		return;

	const struct record_row *from = &record->items[step->reuse];
	change->kind = step->move ? CHANGE_MOVE : CHANGE_COPY;
	change->from = from->path;
	change->from_expect = from->seen[target].stamp;
	change->hash = ours->hash;
	if (step->move)
		keep_mode(change, &from->base, &ours->stamp, source);
}

static void add_send(const struct record *record, enum side source, const struct record_row *row,
	const struct plan_step *step, struct changes *changes)
{
	const enum side target = side_other(source);
	const struct record_seen *ours = &row->seen[source];
	const enum stamp_type theirs = row->seen[target].stamp.type;
	/* A rename replaces a file or a link, but no folder, and a folder replaces nothing. */
	const bool removes_first = theirs != STAMP_ABSENT &&
		(theirs == STAMP_FOLDER || theirs == STAMP_SPECIAL ||
			ours->stamp.type == STAMP_FOLDER);

	if (removes_first)
		add(changes, step->trash ? CHANGE_REMOVE : CHANGE_CLEAR, row, target)->trash =
			step->trash;

	struct change *change = add(changes, CHANGE_MKDIR, row, target);
	change->trash = step->trash && !removes_first;
	if (removes_first)
		change->expect = (struct stamp){0};
	if (ours->stamp.type == STAMP_FILE) {
		describe_file(record, source, row, step, change);
	} else if (ours->stamp.type == STAMP_LINK) {
		change->kind = CHANGE_LINK;
		change->from = ours->link;
	}
}

static void add_mode(enum side source, const struct record_row *row, struct changes *changes)
{
	const struct stamp *ours = &row->seen[source].stamp;
	struct change *change = add(changes, CHANGE_ATTRS, row, side_other(source));

	change->mode |= ours->type == STAMP_FOLDER ? S_IRWXU : 0;
	keep_mode(change, &row->base, ours, source);
}

void step_changes_make(
	const struct record *record, const struct plan *plan, struct changes *changes)
{
	const enum side target = side_other(plan->source);

	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];
		const struct plan_step *step = &plan->steps[i];
		const bool folder = row->seen[target].stamp.type == STAMP_FOLDER;

		if (step->action == PLAN_SEND)
			add_send(record, plan->source, row, step, changes);
		else if (step->action == PLAN_MODE)
			add_mode(plan->source, row, changes);
		else if (step->action == PLAN_REMOVE && folder && step->early)
			(void)add(changes, CHANGE_CLEAR, row, target);
		else if (step->action == PLAN_REMOVE)
			add(changes, folder ? CHANGE_RMDIR : CHANGE_REMOVE, row, target)->trash =
				!folder;
	}
}

const struct change **step_changes_by_row(
	const struct record *record, const struct changes *changes)
{
	const struct change **done = xcalloc(record->count, sizeof(const struct change *));

	/* They are sorted, so a removal comes first. If both changes fail, it is the cause. */
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		const struct change **slot =
			&done[record_find(record, change->path) - record->items];

		if (*slot == NULL || (*slot)->fault == FAULT_NONE || change->fault == FAULT_NONE)
			*slot = change;
	}
	return done;
}

bool step_changes_unfinished(
	const struct record *record, const struct plan *plan, const struct change *const *done)
{
	for (size_t i = 0; i < record->count; i++) {
		const struct plan_step *step = &plan->steps[i];
		const struct change *change = done[i];

		if (step->action == PLAN_WAIT || (change != NULL && change->fault == FAULT_STALE))
			return true;
		/* A move failed and the file was sent, so the old path is still there. */
		if (change != NULL && change->fault == FAULT_NONE && step->move &&
			change->kind != CHANGE_MOVE)
			return true;
	}
	return false;
}
