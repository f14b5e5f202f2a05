/* From the plan's steps to changes for the target tree. */
#include "ccsync/sync/round.h"

static struct change *add(struct changes *changes, enum change_kind kind,
	const struct record_row *row, enum side target)
{
	struct change *change = ARRAY_PUSH(changes);

	*change = (struct change){kind, row->path, .expect = row->seen[target].stamp,
		.mode = row->seen[side_other(target)].stamp.mode & 0777, .mode_rule = MODE_MASKED};
	return change;
}

static bool has_new_mode(
	const struct record_row *from, const struct record_row *row, enum side source)
{
	return (row->seen[source].stamp.mode & 0777) != (from->base.mode[source] & 0777);
}

static void describe_file(const struct round *round, const struct record_row *row,
	const struct plan_step *step, struct change *change)
{
	const struct seen *ours = &row->seen[round->source], *theirs = &row->seen[round->target];

	change->kind = CHANGE_FILE;
	change->size = ours->stamp.size;
	change->from_expect = ours->stamp;
	change->hash = theirs->hashed ? theirs->hash : (struct hash){0};
	change->time_rule = round->source == SIDE_LOCAL ? TIME_ARRIVAL : TIME_SOURCE;
	change->mtime_ns = ours->stamp.mtime_ns;
	if (change->expect.type == ENTRY_FILE && row->base.type == ENTRY_FILE &&
		!has_new_mode(row, row, round->source))
		change->mode_rule = MODE_KEEP;
	if (step->reuse == NO_ROW)
		return;

	const struct record_row *from = &round->record.items[step->reuse];
	change->kind = step->move ? CHANGE_MOVE : CHANGE_COPY;
	change->from = from->path;
	change->from_expect = from->seen[round->target].stamp;
	change->hash = ours->hash;
	if (step->move)
		change->mode_rule =
			has_new_mode(from, row, round->source) ? MODE_MASKED : MODE_KEEP;
}

static void add_send(const struct round *round, const struct record_row *row,
	const struct plan_step *step, struct changes *changes)
{
	const struct seen *ours = &row->seen[round->source];
	const enum entry_type theirs = row->seen[round->target].stamp.type;
	/* A rename replaces a file or a link, but no folder, and a folder replaces nothing. */
	const bool makes_way = theirs != ENTRY_ABSENT &&
		(theirs == ENTRY_FOLDER || theirs == ENTRY_SPECIAL ||
			ours->stamp.type == ENTRY_FOLDER);

	if (makes_way)
		add(changes, step->trash ? CHANGE_REMOVE : CHANGE_CLEAR, row, round->target)
			->trash = step->trash;

	struct change *change = add(changes, CHANGE_MKDIR, row, round->target);
	change->trash = step->trash && !makes_way;
	if (makes_way)
		change->expect = (struct stamp){0};
	if (ours->stamp.type == ENTRY_FILE) {
		describe_file(round, row, step, change);
	} else if (ours->stamp.type == ENTRY_LINK) {
		change->kind = CHANGE_LINK;
		change->from = ours->link;
	}
}

void steps_to_changes(const struct round *round, struct changes *changes)
{
	for (size_t i = 0; i < round->record.count; i++) {
		const struct record_row *row = &round->record.items[i];
		const struct plan_step *step = &round->steps[i];
		const bool folder = row->seen[round->target].stamp.type == ENTRY_FOLDER;

		if (step->action == ACTION_SEND)
			add_send(round, row, step, changes);
		else if (step->action == ACTION_MODE)
			add(changes, CHANGE_ATTRS, row, round->target)->mode |=
				folder ? S_IRWXU : 0;
		else if (step->action == ACTION_REMOVE && folder && step->early)
			(void)add(changes, CHANGE_CLEAR, row, round->target);
		else if (step->action == ACTION_REMOVE)
			add(changes, folder ? CHANGE_RMDIR : CHANGE_REMOVE, row, round->target)
				->trash = !folder;
	}
}
