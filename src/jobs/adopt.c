/* A job stays a possible parent until one look, after its end, has covered all of its run. */
#include "ccsync/jobs/adopt.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/slurm/slurm.h"
#include "ccsync/jobs/snapshot/snapshot.h"
#include "ccsync/os/clock.h"
#include "jobs/slurm/dependency.h"

/* Two clocks are compared, and a question takes time. */
enum { SECONDS_PER_HOUR = 3600, SLACK_HOURS = 1, HOURS_MAX = 30 * 24 };

/* From the start of a job's first task to the end of its last. */
struct run {
	const struct job *job;
	int64_t start, end;
};

struct adoption {
	const struct cluster *cluster;
	const char *top; /* the destination, resolved */
	struct {
		struct run *items;
		size_t count, capacity;
	} parents;
};

/* ---- When to search ---- */

static bool has_ended(const struct job *job)
{
	const struct job_task *task = job_status(job, TASK_ANY).task;

	return task != NULL && task_is_final(task);
}

static struct run run_of(const struct job *job)
{
	struct run run = {.job = job, .start = INT64_MAX};

	for (size_t i = 0; i < job->tasks.count; i++) {
		const struct job_task *task = &job->tasks.items[i];
		const bool only_run = task->started != 0 && task->restarts == 0;

		if (!task->ran)
			continue;
		run.start = MIN_OF(run.start,
			only_run                      ? task->started
				: job->submitted != 0 ? job->submitted
						      : task->submitted);
		run.end = MAX_OF(run.end, task->ended != 0 ? task->ended : INT64_MAX);
	}
	return run;
}

/* 0 for a job that never ran. */
static unsigned hours_since_start(const struct job *job)
{
	const int64_t age = clock_wall_seconds() - MIN_OF(run_of(job).start, job->first_seen);

	return job_has_run(job) ? (unsigned)MIN_OF(MAX_OF(age, 0) / SECONDS_PER_HOUR + 1, HOURS_MAX)
				: 0;
}

unsigned adopt_hours_due(const struct job_list *jobs, const struct job_ids *ids)
{
	unsigned hours = 0;

	for (size_t i = 0; i < ids->count; i++) {
		const struct job *job = job_list_find(jobs, ids->items[i].number);

		if (job != NULL && (i == 0 || ids->items[i - 1].number != job->number) &&
			job_is_unsearched(job) && has_ended(job))
			hours = MAX_OF(hours, hours_since_start(job));
	}
	return hours > 0 ? hours + SLACK_HOURS : 0;
}

static bool is_covered(const struct cluster *cluster, const struct job *job, unsigned hours)
{
	return job_status(job, TASK_ANY).ended &&
		(cluster->accounting == SLURM_REPLY_NEVER ||
			hours_since_start(job) <=
				(cluster->accounting == SLURM_REPLY_GIVEN ? hours : 0));
}

/* ---- Finding parents ---- */

static bool is_number(const void *wanted, uint32_t number)
{
	return number == *(const uint32_t *)wanted;
}

static bool names_destination(const struct adoption *adoption, const struct job *job)
{
	char *start = xasprintf("%s/", adoption->top);
	const bool named =
		text_starts_with(job->command, start) || strstr(job->submit_line, start) != NULL;

	free(start);
	return named;
}

/* 0 if it cannot be the parent. Outside the destination, the time alone is too little. */
static int likelihood(const struct run *run, const struct job *job, bool uses_project)
{
	const struct job *parent = run->job;
	const int64_t submitted = job->tasks.items[0].submitted;

	if (submitted < run->start || submitted > run->end ||
		strcmp(parent->cluster, job->cluster) != 0)
		return 0;

	const bool depends =
		dependency_is_blocked(job->parts.dependency, is_number, &parent->number);
	const bool same_name = strcmp(parent->name, job->name) == 0;
	const bool same_folder = strcmp(parent->folder, job->folder) == 0;

	if (!uses_project && !(same_folder && (depends || same_name)))
		return 0;
	return 1 + 4 * depends + 2 * same_name + same_folder;
}

/* Of equally likely ones, the latest. */
static const struct job *find_parent(const struct adoption *adoption, const struct job *job)
{
	const bool uses_project = job_is_own(job) || names_destination(adoption, job);
	const struct job *parent = NULL;
	int best = 1;

	for (size_t i = 0; i < adoption->parents.count; i++) {
		const int own = likelihood(&adoption->parents.items[i], job, uses_project);

		if (own >= best) {
			best = own;
			parent = adoption->parents.items[i].job;
		}
	}
	return parent;
}

static void adopt_one(const struct adoption *adoption, struct job *job)
{
	const char *path = adoption->cluster->destination->path;

	job->inside = job->parts.snapshot != NULL ||
		snapshot_mark_job(adoption->cluster, job->folder, job) ||
		path_below(job->folder, adoption->top) != NULL ||
		path_below(job->folder, path) != NULL;
	if (job->interactive || job->parts.searched)
		return;

	const struct job *parent = find_parent(adoption, job);
	if (parent != NULL)
		job->parts.parent = parent->number;
	if (parent != NULL || (job->inside && job->stored.len == 0 && !job->forgotten)) {
		job->followed = true;
		job->parts.destination = job_copy_text(job, path);
	}
}

bool adopt_jobs(
	const struct cluster *cluster, struct job_list *jobs, unsigned hours, struct error *err)
{
	struct adoption adoption = {.cluster = cluster};
	char *top = NULL;
	bool resolved = cluster->destination->path[0] == '\0';

	/* A parent has a lower number than its successors, so one pass follows a whole chain. */
	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];
		const bool in_doubt =
			job->submitted == 0 && job->parts.parent == 0 && job->tasks.count > 0;

		if (in_doubt && !resolved && !cluster_destination(cluster, &top, err)) {
			free(adoption.parents.items);
			return !slurm_lost_link(err);
		}
		resolved = resolved || in_doubt;
		adoption.top = top;
		if (in_doubt && top != NULL)
			adopt_one(&adoption, job);
		if (job_is_unsearched(job) && job_has_run(job))
			*ARRAY_PUSH(&adoption.parents) = run_of(job);
	}
	for (size_t i = 0; i < jobs->count; i++)
		if (job_is_unsearched(&jobs->items[i]) &&
			is_covered(cluster, &jobs->items[i], hours))
			jobs->items[i].parts.searched = true;
	free(adoption.parents.items);
	free(top);
	return true;
}

/* ---- Telling the user ---- */

/* The nearest of the sorted whole jobs `ids` from which the job descends, or 0. */
static uint32_t find_ancestor(const struct cluster *cluster, const struct job_list *jobs,
	const struct job_ids *ids, const struct job *job)
{
	struct job_list recorded = {0};
	struct error ignored;
	uint32_t found = 0;

	while (found == 0 && job->parts.parent > 0 && job->parts.parent < job->number) {
		const uint32_t parent = (uint32_t)job->parts.parent;

		if (ids->count == 0 || job_ids_have(ids, parent, TASK_ANY)) {
			found = parent;
		} else if ((job = job_list_find(jobs, parent)) == NULL) {
			job_list_free(&recorded);
			(void)ledger_load(&cluster->ledger, parent, &recorded, &ignored);
			job = recorded.items;
		}
	}
	job_list_free(&recorded);
	return found;
}

void adopt_note_successors(const struct cluster *cluster, const struct job_list *jobs,
	const struct job_ids *ids, const char *command)
{
	struct job_ids whole = {0};

	job_ids_add_whole(&whole, ids);
	for (size_t i = 0; i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];
		const struct job_task *task = job_status(job, TASK_ANY).task;
		const struct short_text id = job_id_text(job_id_whole(job->number));

		if (task == NULL || task_is_final(task) || job->forgotten ||
			job_ids_have(&whole, job->number, TASK_ANY))
			continue;

		const uint32_t ancestor = find_ancestor(cluster, jobs, &whole, job);
		if (ancestor != 0)
			log_note("job %s was followed by job %s, which is %s; to include it, run "
				 "`ccsync %s %s`",
				job_id_text(job_id_whole(ancestor)).text, id.text, task->state.text,
				command, id.text);
	}
	free(whole.items);
}
