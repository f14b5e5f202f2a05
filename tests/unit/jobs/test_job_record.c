#include <criterion/criterion.h>
#include <string.h>

#include "ccsync/os/file.h"
#include "fixtures.h"
#include "jobs/job_record.h"

/* The samples are of one job. */
static void read_sample(struct job *job, const struct buf *sample)
{
	job_init(job, 4811023);
	cr_assert_eq(job_record_read(job, reader_of(sample)), JOB_RECORD_READ);
	cr_assert(job->kind == JOB_ARRAY && job->tasks.count == 2 && job->logs.count == 2);
	cr_assert_str_eq(job->patterns[JOB_STREAM_OUT], "slurm-%A_%a.out");
	cr_assert_eq(task_exit_code(&job->tasks.items[1]), 3);
	cr_assert_str_eq(job->logs.items[1].name, "slurm-4811023_2.out");
}

static void assert_written_as(const struct job *job, const struct buf *expected)
{
	struct buf written = {0};

	job_record_write(&written, job);
	cr_assert_eq(written.len, expected->len);
	cr_assert_arr_eq(written.data, expected->data, written.len);
	buf_free(&written);
}

Test(job_record, version_1_becomes_version_2_with_nothing_lost)
{
	struct buf first = {0}, second = {0}, migrated = {0};
	struct error err;
	struct job old, new;

	cr_assert(file_read(&first, FIXTURES "job-record-1", SIZE_MAX / 2, NULL, &err));
	cr_assert(file_read(&second, FIXTURES "job-record-2", SIZE_MAX / 2, NULL, &err));
	read_sample(&old, &first);
	read_sample(&new, &second);
	job_parts_free(&new.parts);
	job_record_write(&migrated, &old);
	assert_written_as(&new, &migrated);
	cr_assert_eq(migrated.len, first.len + 1, "only the end of the parts is added");
	buf_free(&migrated);
	buf_free(&first);
	buf_free(&second);
	job_free(&old);
	job_free(&new);
}

Test(job_record, the_sample_of_version_2_is_read_whole_and_an_unknown_part_is_kept)
{
	struct buf sample = {0};
	struct error err;
	struct job job;

	cr_assert(file_read(&sample, FIXTURES "job-record-2", SIZE_MAX / 2, NULL, &err));
	read_sample(&job, &sample);
	cr_assert_str_eq(job.parts.destination, "thesis");
	cr_assert_str_eq(job.parts.script, "jobs/sweep.sh");
	cr_assert(job.parts.takes_updates && job.parts.changed_more);
	cr_assert_eq(job.parts.changed.count, 2);
	cr_assert_str_eq(job.parts.changed.items[1], "train.py");
	cr_assert_gt(job.parts.unknown.len, 0);
	assert_written_as(&job, &sample);
	buf_free(&sample);
	job_free(&job);
}
