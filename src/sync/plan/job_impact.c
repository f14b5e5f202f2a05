/* New files and new modes take nothing away. */
#include "sync/plan/job_impact.h"

/* A folder inside one that a file replaces must go with it. */
static bool removes_folder(const struct record_row *row, const struct plan_step *step)
{
	return step->action == PLAN_REMOVE && !step->early &&
		row->seen[SIDE_REMOTE].stamp.type == STAMP_FOLDER;
}

struct sync_impact job_impact_of(const struct record *record, const struct plan *plan)
{
	struct sync_impact impact = {0};

	for (size_t i = 0; i < record->count; i++) {
		const struct record_row *row = &record->items[i];
		const enum plan_action action = plan->steps[i].action;

		if (removes_folder(row, &plan->steps[i]))
			impact.folders++;
		else if (action == PLAN_REMOVE || action == PLAN_MOVED ||
			(action == PLAN_SEND && row->seen[SIDE_REMOTE].stamp.type != STAMP_ABSENT))
			strlist_add(&impact.paths, row->path);
	}
	return impact;
}

void job_impact_keep_folders(const struct record *record, const struct plan *plan)
{
	for (size_t i = 0; i < record->count; i++)
		if (removes_folder(&record->items[i], &plan->steps[i]))
			plan->steps[i] = plan_step_of(PLAN_NONE);
}
