/* The push that comes before a job is submitted. */
#pragma once

#include "ccsync/ops/submit.h"
#include "cli/invocation.h"

/* Pushes and prints what came of it. Returns the exit status; the job may go on only after 0. */
int submit_push_run(struct submit *submit, const struct invocation *call);
