/* Each step becomes an item of the report, unless its path was in step already. */
#include "sync/report_steps.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "sync/report.h"

/* One row, as it is being reported. */
struct row_report {
	struct sync_report *report;
	const struct report_steps_input *in;
	enum side source, target;
	const struct record_row *row;
	const struct plan_step *step;
	const struct change *change; /* NULL in a dry run, and if the step needed none */
};

/* --force does not replace a folder while a removal inside it is held. */
static bool holds_removals(const struct row_report *s)
{
	const size_t index = (size_t)(s->row - s->in->record->items);

	for (size_t i = record_folder_end(s->in->record, index); --i > index;)
		if (s->in->plan->steps[i].action == PLAN_HOLD)
			return true;
	return false;
}

static enum sync_remedy remedy_for_conflict(const struct row_report *s)
{
	const enum stamp_type there = s->row->seen[SIDE_REMOTE].stamp.type;

	if (s->step->action == PLAN_SKIP)
		return SYNC_REMEDY_FOLLOW;
	if (s->change != NULL && s->change->fault == FAULT_STALE)
		return SYNC_REMEDY_RETRY;
	if (holds_removals(s))
		return SYNC_REMEDY_NONE;
	if (there == STAMP_LINK && s->row->seen[SIDE_LOCAL].stamp.type == STAMP_FOLDER &&
		s->row->base.type != STAMP_LINK &&
		!tree_follows(s->in->trees[SIDE_REMOTE], s->row->path))
		return SYNC_REMEDY_LINKED;
	return there == STAMP_ABSENT ? SYNC_REMEDY_RESEND : SYNC_REMEDY_CHOOSE;
}

static enum sync_remedy remedy_for(const struct row_report *s, enum sync_outcome outcome)
{
	if (s->step->purged)
		return SYNC_REMEDY_PURGED;
	if (outcome == SYNC_HELD)
		return s->row->run.ignored ? SYNC_REMEDY_IGNORED : SYNC_REMEDY_REMOVAL;
	if (outcome == SYNC_CONFLICT)
		return remedy_for_conflict(s);
	if (outcome == SYNC_SKIPPED && s->step->action == PLAN_SKIP && s->source == SIDE_REMOTE &&
		s->row->seen[SIDE_REMOTE].stamp.type == STAMP_LINK &&
		!tree_follows(s->in->trees[s->source], s->row->path))
		return SYNC_REMEDY_FOLLOW;
	return outcome == SYNC_EDITED ? SYNC_REMEDY_EDIT : SYNC_REMEDY_NONE;
}

/* The outermost path that went with this one, among those that the push covers. */
static const char *outermost_gone(const struct record *record, const struct record_row *row)
{
	for (const struct record_row *parent = &record->items[row->parent];
		parent->seen[SIDE_LOCAL].stamp.type == STAMP_ABSENT && parent->run.scanned &&
		!parent->run.parent_only;
		parent = &record->items[row->parent])
		row = parent;
	return row->path;
}

/* The path that settles a held item along with its neighbours. */
static const char *held_with(const struct row_report *s)
{
	for (size_t i = 0; s->step->purged && i < s->in->on_scratch->count; i++)
		if (path_below(s->row->path, s->in->on_scratch->items[i]) != NULL)
			return s->in->on_scratch->items[i];
	return outermost_gone(s->in->record, s->row);
}

static void add_item(const struct row_report *s, enum sync_outcome outcome, const char *detail)
{
	const struct stamp *ours = &s->row->seen[s->source].stamp;
	const struct stamp *shown =
		ours->type != STAMP_ABSENT ? ours : &s->row->seen[s->target].stamp;

	if (s->row->path[0] != '\0')
		sync_report_add_borrowed(s->report,
			(struct sync_item){.outcome = outcome,
				.path = s->row->path,
				.detail = detail,
				.type = shown->type,
				.size = shown->size,
				.ignored = s->row->run.ignored || s->row->run.unwanted,
				.pushed = s->row->history.sent,
				.remedy = remedy_for(s, outcome),
				.gone_len =
					(uint16_t)strlen(outcome == SYNC_HELD ? held_with(s) : ""),
				.trashed = s->step->trash && outcome <= SYNC_REMOVED});
}

static const char *why_conflict(const struct row_report *s)
{
	const enum stamp_type ours = s->row->seen[s->source].stamp.type,
			      theirs = s->row->seen[s->target].stamp.type;

	if (s->source == SIDE_LOCAL && s->report->other_checkout)
		return "another copy of the project pushed last";
	if (ours == STAMP_FOLDER)
		return theirs == STAMP_LINK ? "a symlink stands where the folder belongs"
					    : "a file stands where the folder belongs";
	if (theirs == STAMP_FOLDER)
		return record_row_holds_base(s->row, s->target) && s->source == SIDE_LOCAL
			? "a folder with other files stands in its place"
			: "a folder stands in its place";
	if (s->source == SIDE_LOCAL && s->row->history.disputed)
		return "another copy of the project has pushed since this one did";
	return s->row->base.type == STAMP_ABSENT
		? "the two sides differ, and it was never pushed or pulled"
		: "changed on both sides";
}

static const char *why_skipped(const struct row_report *s)
{
	const struct stamp *ours = &s->row->seen[s->source].stamp;
	const uint64_t most = s->in->max_size;

	if (ours->type == STAMP_SPECIAL)
		return "not a regular file";
	if (ours->type == STAMP_FILE && most > 0 && ours->size > most)
		return "larger than --max-size";
	if (s->source == SIDE_REMOTE)
		return "a symlink that an earlier pull went through";
	return "its symlink leads nowhere";
}

/* A job would read the cluster's old copy of what is now behind a link, so that is a stop. */
static void report_skip(const struct row_report *s)
{
	char *absolute = path_join(s->in->trees[SIDE_LOCAL]->root, s->row->path);

	if (s->source == SIDE_LOCAL && s->row->seen[SIDE_LOCAL].stamp.type == STAMP_LINK &&
		access(absolute, F_OK) == 0)
		add_item(s, SYNC_CONFLICT, "now a symlink");
	else
		add_item(s, SYNC_SKIPPED, why_skipped(s));
	free(absolute);
}

static void report_send(const struct row_report *s)
{
	if (s->step->move && (s->change == NULL || s->change->kind == CHANGE_MOVE))
		add_item(s, SYNC_MOVED, s->in->record->items[s->step->reuse].path);
	else if (s->row->seen[s->target].stamp.type != STAMP_ABSENT)
		add_item(s, SYNC_UPDATED, NULL);
	else
		add_item(s, record_row_holds_base(s->row, s->source) ? SYNC_RESTORED : SYNC_NEW,
			NULL);
}

static void report_step(const struct row_report *s)
{
	const enum stamp_type ours = s->row->seen[s->source].stamp.type;

	switch (s->step->action) {
	case PLAN_AGREE:
		if (!record_row_holds_base(s->row, s->source) && ours != STAMP_FOLDER)
			add_item(s, SYNC_ADOPTED, NULL);
		break;
	case PLAN_SEND:
		report_send(s);
		break;
	case PLAN_MODE:
		add_item(s, SYNC_MODE, NULL);
		break;
	case PLAN_REMOVE:
		add_item(s, SYNC_REMOVED, NULL);
		break;
	case PLAN_HOLD:
		add_item(s, SYNC_HELD, NULL);
		break;
	case PLAN_LEAVE:
		if ((s->row->history.sent || s->row->run.unwanted) &&
			s->row->base.type != STAMP_FOLDER)
			add_item(s, SYNC_LEFT,
				record_row_holds_base(s->row, SIDE_REMOTE) ? NULL
									   : "it was edited there");
		break;
	case PLAN_KEEP:
		add_item(s, SYNC_EDITED, NULL);
		break;
	case PLAN_CONFLICT:
		add_item(s, SYNC_CONFLICT, why_conflict(s));
		break;
	case PLAN_SKIP:
		report_skip(s);
		break;
	default:
		break;
	}
}

static void report_failure(const struct row_report *s)
{
	const struct change *change = s->change;
	struct error why;

	if (change->fault == FAULT_STALE) {
		if (!s->in->another_round)
			add_item(s, SYNC_CONFLICT, "it keeps changing");
	} else if (change->fault == FAULT_NOT_EMPTY) {
		/* A removed folder just stays, for the sake of what the cluster put in it. */
		if (s->step->action != PLAN_REMOVE || s->row->base.type != STAMP_FOLDER)
			add_item(s, SYNC_CONFLICT, "a folder with other files stands in its place");
	} else if (change->fault == FAULT_MISSING && change->source_fault) {
		add_item(s, SYNC_SKIPPED, "it vanished");
	} else if (change->fault == FAULT_SKIPPED) {
		s->report->untried++;
	} else {
		(void)transfer_error(s->in->transfer, change, &why);
		sync_report_add(s->report,
			(struct sync_item){.outcome = SYNC_FAILED,
				.path = s->row->path,
				.detail = why.message,
				.fault = change->fault});
	}
}

static void report_observed(const struct row_report *s)
{
	if (record_row_is_followed(s->row))
		strlist_add(&s->report->followed, s->row->path);
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++)
		if (s->row->seen[side].fault != FAULT_NONE && !s->step->forced)
			sync_report_fault(s->report, s->in->trees[side], s->row->seen[side].fault,
				"read", s->row->path);
}

void report_steps(struct sync_report *report, const struct report_steps_input *in)
{
	struct row_report s = {.report = report,
		.in = in,
		.source = in->plan->source,
		.target = side_other(in->plan->source)};

	if (in->transfer != NULL) {
		report->content_bytes += in->transfer->content_bytes;
		report->wire_bytes += in->transfer->wire_bytes;
	}
	for (size_t i = 0; i < in->record->count; i++) {
		s.row = &in->record->items[i];
		s.step = &in->plan->steps[i];
		s.change = in->done != NULL ? in->done[i] : NULL;
		if (s.row->run.active)
			report_observed(&s);
		if (s.change != NULL && s.change->fault != FAULT_NONE)
			report_failure(&s);
		else
			report_step(&s);
	}
}
