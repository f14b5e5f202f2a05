#include <criterion/criterion.h>
#include <string.h>

#include "ccsync/os/file.h"
#include "fixtures.h"
#include "jobs/job_record.h"

Test(job_record, the_sample_of_version_1_is_read_whole)
{
	struct buf sample = {0}, written = {0};
	struct error err;
	struct job job;

	job_init(&job, 4811023);
	cr_assert(file_read(&sample, FIXTURES "job-record-1", SIZE_MAX / 2, NULL, &err));
	cr_assert_eq(job_record_read(&job, reader_of(&sample)), JOB_RECORD_READ);
	cr_assert(job.kind == JOB_ARRAY && job.tasks.count == 2 && job.logs.count == 2);
	cr_assert_str_eq(job.patterns[JOB_STREAM_OUT], "slurm-%A_%a.out");
	cr_assert_eq(task_exit_code(&job.tasks.items[1]), 3);
	cr_assert_str_eq(job.logs.items[1].name, "slurm-4811023_2.out");
	job_record_write(&written, &job);
	cr_assert(written.len == sample.len && memcmp(written.data, sample.data, sample.len) == 0);
	buf_free(&written);
	buf_free(&sample);
	job_free(&job);
}
