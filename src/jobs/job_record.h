/* A job as it is stored in the ledger. docs/internals/formats.md describes the format. */
#pragma once

#include "ccsync/jobs/job.h"

enum job_record_result { JOB_RECORD_READ, JOB_RECORD_DAMAGED, JOB_RECORD_NEWER };

void job_record_write(struct buf *out, const struct job *job);
/* Fills in a job that job_init has made. The caller frees it whatever the result. */
enum job_record_result job_record_read(struct job *job, struct reader in);
