#include <criterion/criterion.h>
#include <stdlib.h>

#include "jobs/job_record.h"
#include "jobs/job_update.h"

static struct job job;
static struct slurm_part queue, accounting;

static void begin(void)
{
	job_init(&job, 7);
}

static void end(void)
{
	job_free(&job);
	free(queue.rows.items);
	free(accounting.rows.items);
}

TestSuite(job_update, .init = begin, .fini = end);

/* `range` makes it part of an array. */
static struct slurm_row *add_row(
	struct slurm_part *part, const char *range, const char *state, int64_t submitted)
{
	struct slurm_row *row = ARRAY_PUSH(&part->rows);

	*row = (struct slurm_row){.id = {.number = 7,
					  .index = TASK_ANY,
					  .kind = range != NULL ? JOB_ARRAY : JOB_SINGLE},
		.range = range,
		.task = {.submitted = submitted},
		.name = "j",
		.user = "alice",
		.folder = "/w",
		.submit_line = "",
		.command = "",
		.dependency = "",
		.out = "",
		.err = ""};
	task_set_state(&row->task, state);
	return row;
}

static struct job_status update(
	enum slurm_reply from_queue, enum slurm_reply from_accounting, int64_t now)
{
	queue.reply = from_queue;
	accounting.reply = from_accounting;
	(void)job_update(&job, &queue, &accounting, now);
	queue.rows.count = accounting.rows.count = 0;
	return job_status(&job, TASK_ANY);
}

Test(job_update, accounting_does_not_end_a_job_that_the_controller_still_has)
{
	add_row(&queue, NULL, "COMPLETING", 100);
	add_row(&accounting, NULL, "CANCELLED", 100);
	cr_assert_not(update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 1).ended);
	add_row(&accounting, NULL, "NODE_FAIL", 100);
	cr_assert_not(update(SLURM_REPLY_DOWN, SLURM_REPLY_GIVEN, 2).ended);
}

Test(job_update, an_ids_previous_holder_is_ignored)
{
	job.submitted = 500;
	add_row(&queue, NULL, "RUNNING", 500);
	(void)update(SLURM_REPLY_GIVEN, SLURM_REPLY_NOT_ASKED, 1);
	add_row(&accounting, NULL, "COMPLETED", 100);
	cr_assert(task_is(update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 2).task, TASK_UNKNOWN));
}

Test(job_update, an_ids_next_holder_starts_afresh)
{
	add_row(&queue, NULL, "COMPLETED", 100)->out = "old.log";
	(void)update(SLURM_REPLY_GIVEN, SLURM_REPLY_NEVER, 1);
	job.hook = JOB_HOOK_DONE;
	add_row(&accounting, NULL, "FAILED", 900)->folder = "/other";
	cr_assert(task_is(update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 2).task, "FAILED"));
	cr_assert(job.naming == JOB_NAMING_NONE && job.hook == JOB_HOOK_DUE);
}

Test(job_update, accounting_that_is_down_is_waited_for_but_not_for_ever)
{
	add_row(&queue, NULL, "RUNNING", 100);
	(void)update(SLURM_REPLY_GIVEN, SLURM_REPLY_NOT_ASKED, 1000);
	cr_assert_not(update(SLURM_REPLY_GIVEN, SLURM_REPLY_DOWN, 1001).ended);
	cr_assert_not(update(SLURM_REPLY_GIVEN, SLURM_REPLY_DOWN, 1300).ended);

	const struct job_status late = update(SLURM_REPLY_GIVEN, SLURM_REPLY_DOWN, 2000);
	cr_assert(late.ended && !late.succeeded);
	add_row(&accounting, NULL, "COMPLETED", 100);
	cr_assert(update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 2001).succeeded);
}

Test(job_update, tasks_that_are_forgotten_one_by_one_keep_their_results)
{
	add_row(&queue, "1", "FAILED", 100);
	add_row(&queue, "2-3", "PENDING", 100);
	cr_assert_not(update(SLURM_REPLY_GIVEN, SLURM_REPLY_NEVER, 1).ended);
	add_row(&queue, "2-3", "COMPLETED", 100);

	const struct job_status status = update(SLURM_REPLY_GIVEN, SLURM_REPLY_NEVER, 2);
	cr_assert(status.ended && task_is(status.task, "FAILED") && job.tasks.count == 3);
}

Test(job_update, a_task_that_vanishes_while_pending_was_cancelled)
{
	add_row(&queue, "1-2", "PENDING", 100);
	(void)update(SLURM_REPLY_GIVEN, SLURM_REPLY_NOT_ASKED, 1);
	add_row(&queue, "1", "COMPLETED", 100);
	add_row(&accounting, "1", "COMPLETED", 100);

	const struct job_status status = update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 2);
	cr_assert(status.ended && task_is(status.task, "CANCELLED") && status.task->index == 2);
}

Test(job_update, a_stale_range_in_accounting_keeps_no_task_pending_and_its_own_row_corrects_that)
{
	add_row(&queue, "1", "PENDING", 100);
	add_row(&accounting, "1-2", "PENDING", 100);
	(void)update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 1);
	cr_assert(task_is(job_status(&job, 2).task, "CANCELLED"));

	job.fetched = true;
	add_row(&accounting, "1-2", "COMPLETED", 100)->task.ran = true;
	cr_assert(update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 2).succeeded && !job.fetched);
}

Test(job_update, a_requeue_that_only_accounting_shows_reopens_the_job)
{
	add_row(&queue, NULL, "FAILED", 100);
	(void)update(SLURM_REPLY_GIVEN, SLURM_REPLY_NOT_ASKED, 1);
	job.fetched = true;
	job.hook = JOB_HOOK_DONE;
	add_row(&accounting, NULL, "RUNNING", 100);
	cr_assert(update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 2).ended && job.fetched,
		"that is only stale");
	add_row(&accounting, NULL, "COMPLETED", 200);
	cr_assert(update(SLURM_REPLY_GIVEN, SLURM_REPLY_GIVEN, 3).succeeded);
	cr_assert(!job.fetched && job.hook == JOB_HOOK_DUE);
}

Test(job_update, a_record_reads_back_and_no_part_of_one_is_taken_for_tasks)
{
	struct buf record = {0}, again = {0};
	struct job copy;

	add_row(&queue, "1-2", "RUNNING", 100)->out = "caf\xe9-%j";
	(void)update(SLURM_REPLY_GIVEN, SLURM_REPLY_NOT_ASKED, 1);
	job_record_write(&record, &job);
	for (size_t len = 0; len < record.len; len++) {
		job_init(&copy, 7);
		cr_assert_eq(job_record_read(&copy, (struct reader){record.data, len}),
			JOB_RECORD_DAMAGED);
		job_free(&copy);
	}
	*ARRAY_PUSH(&job.logs) =
		(struct job_log){.path = "/w/a", .name = "a", .size = 5, .complete = true};
	record.len = 0;
	job_record_write(&record, &job);
	cr_assert_eq(job_record_read(&copy, reader_of(&record)), JOB_RECORD_READ);
	job_record_write(&again, &copy);
	cr_assert_eq(again.len, record.len);
	cr_assert_arr_eq(again.data, record.data, record.len);
	job_free(&copy);
	buf_free(&record);
	buf_free(&again);
}
