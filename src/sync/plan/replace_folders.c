/* Weighing the steps inside each folder that a step would replace. */
#include "sync/plan/replace_folders.h"

/* What the plan does with the rows inside a folder. */
struct content {
	size_t end;    /* the first row that is not inside */
	bool stays;    /* something stays, unless the whole folder is forced out */
	bool held;     /* a removal waits for the user, which --force does not override */
	bool deferred; /* a removal waits for a later push */
	bool moves_out;
};

static struct content summarise(const struct record *record, const struct plan_policy *policy,
	const struct plan_step *steps, size_t folder)
{

	struct content content = {.end = record_folder_end(record, folder),
		.stays = record->items[folder].run.occupied};

	for (size_t i = folder + 1; i < content.end; i++) {
		const struct record_row *row = &record->items[i];
		const enum plan_action action = steps[i].action;

		if (!row->run.active)
			continue;
		content.held |= action == PLAN_HOLD;
		content.deferred |= action == PLAN_NONE && policy->defer;
		content.moves_out |= action == PLAN_MOVED;
		content.stays |= row->run.occupied ||
			(action != PLAN_REMOVE && action != PLAN_MOVED && action != PLAN_FORGET);
	}
	return content;
}

static void decide(const struct plan_policy *policy, struct plan_step *steps, size_t folder,
	const struct content *content)
{
	const bool forced = steps[folder].forced;

	if (content->deferred) {
		steps[folder] = plan_step_of(PLAN_NONE);
		return;
	}
	if (content->held || (content->stays && !forced)) {
		steps[folder] = plan_step_of(PLAN_CONFLICT);
		/* The folder may yet be kept, and its files then count again. */
		for (size_t i = folder + 1; i < content->end; i++)
			if (steps[i].action == PLAN_FORGET)
				steps[i] = plan_step_of(PLAN_NONE);
		return;
	}

	/* Within one round, folders are removed before anything is moved. */
	const bool waits = content->moves_out && policy->may_wait;
	if (waits)
		steps[folder] = plan_step_of(PLAN_WAIT);
	for (size_t i = folder + 1; i < content->end; i++) {
		if (steps[i].action != PLAN_MOVED && (waits || forced))
			steps[i] = plan_step_of(waits ? PLAN_NONE : PLAN_FORGET);
		steps[i].early = true;
	}
}

void replace_folders(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	for (size_t i = 0; i < record->count; i++) {
		if (steps[i].action == PLAN_SEND &&
			record->items[i].seen[side_other(policy->source)].stamp.type ==
				STAMP_FOLDER) {
			const struct content content = summarise(record, policy, steps, i);

			decide(policy, steps, i, &content);
		}
	}
}
