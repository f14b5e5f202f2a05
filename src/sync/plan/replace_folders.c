/* A folder makes way for a file or link only once all that is in it has been accounted for. */
#include "ccsync/base/path.h"
#include "ccsync/sync/plan/plan.h"

/* What the plan does with the rows inside a folder. */
struct content {
	size_t end;    /* the first row that is not inside */
	bool stays;    /* something stays, unless the whole folder is forced out */
	bool held;     /* a removal waits for the user, which --force does not override */
	bool deferred; /* a removal waits for a later push */
	bool moves_out;
};

static struct content survey(const struct record *record, const struct plan_policy *policy,
	const struct plan_step *steps, size_t folder)
{
	const struct record_row *top = &record->items[folder];
	struct content content = {folder + 1, .stays = (top->flags & ROW_OCCUPIED) != 0};

	for (; content.end < record->count; content.end++) {
		const struct record_row *row = &record->items[content.end];
		const enum plan_action action = steps[content.end].action;

		if (path_below(row->path, top->path) == NULL)
			break;
		if (!(row->flags & ROW_ACTIVE))
			continue;
		content.held |= action == ACTION_HOLD;
		content.deferred |= action == ACTION_NONE && policy->defer;
		content.moves_out |= action == ACTION_MOVED;
		content.stays |= (row->flags & ROW_OCCUPIED) ||
			(action != ACTION_REMOVE && action != ACTION_MOVED &&
				action != ACTION_FORGET);
	}
	return content;
}

static void settle(const struct plan_policy *policy, struct plan_step *steps, size_t folder,
	const struct content *content)
{
	const bool forced = steps[folder].forced;

	if (content->deferred) {
		steps[folder] = (struct plan_step){ACTION_NONE, NO_ROW};
		return;
	}
	if (content->held || (content->stays && !forced)) {
		steps[folder] = (struct plan_step){ACTION_CONFLICT, NO_ROW};
		return;
	}

	/* Within one round, ways are cleared before anything is moved. */
	const bool waits = content->moves_out && policy->may_wait;
	if (waits)
		steps[folder] = (struct plan_step){ACTION_WAIT, NO_ROW};
	for (size_t i = folder + 1; i < content->end; i++) {
		if (steps[i].action != ACTION_MOVED && (waits || forced))
			steps[i] = (struct plan_step){waits ? ACTION_NONE : ACTION_FORGET, NO_ROW};
		steps[i].early = true;
	}
}

void plan_ways(
	const struct record *record, const struct plan_policy *policy, struct plan_step *steps)
{
	for (size_t i = 0; i < record->count; i++) {
		if (plan_replaces_folder(&record->items[i], &steps[i], policy->source)) {
			const struct content content = survey(record, policy, steps, i);

			settle(policy, steps, i, &content);
		}
	}
}
