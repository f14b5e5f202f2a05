/* Numbers as Slurm prints them. Each gives 0 for "N/A", "UNLIMITED" and all else that is none. */
#pragma once

#include "ccsync/jobs/slurm/task.h"

uint32_t figures_count(const char *text);
/* Seconds since the epoch, or "2026-03-01T12:00:00", which is taken as UTC. */
int64_t figures_time(const char *text);
/* "[DAYS-][HOURS:]MINUTES:SECONDS[.FRACTION]", in seconds. */
int64_t figures_span(const char *text);
/* The reverse, as --time takes it: "0:05", "2:00:00", "1-12:00:00". */
struct short_text figures_span_text(int64_t seconds);
/* A time limit. The scheduler writes a year for a job that has none. */
int64_t figures_limit(const char *text);
/* "1234K" or "1.5G", in bytes. What follows the unit is ignored. */
uint64_t figures_memory(const char *text);
/* The reverse, as --mem takes it: "512M", "3.2G". */
struct short_text figures_memory_text(uint64_t bytes);
/* "3:0", or a wait status such as 768, which squeue printed before 23.02. */
void figures_exit(const char *text, struct job_task *task);

/* Reads a number below TASK_ANY, and moves `*text` past it. False if there is none. */
bool figures_take_number(const char **text, uint32_t *number);
/* The same after `mark`. If that does not come next, it reads nothing and returns true. */
bool figures_take_marked(const char **text, char mark, uint32_t *number);
