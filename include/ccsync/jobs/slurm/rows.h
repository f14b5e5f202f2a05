/*
 * The output of squeue and sacct, from Slurm 21.08 on. Names may hold any byte, newlines too, so
 * every field ends with a separator that the caller made up. Nothing here does I/O.
 */
#pragma once

#include "ccsync/jobs/slurm/job_id.h"

/* What rows_parse_queue expects, in this order. */
#define ROWS_QUEUE_FIELDS                                                                          \
	"JobArrayID,JobID,State,Reason,exit_code,RestartCnt,BatchFlag,BatchHost,UserName,"         \
	"SubmitTime,StartTime,EndTime,TimeUsed,TimeLimit,Name,WorkDir,StdOut,StdErr,Comment,"      \
	"Command,Dependency"
#define ROWS_ACCOUNTING_FIELDS                                                                     \
	"JobID,JobIDRaw,State,ExitCode,Submit,Start,End,Elapsed,Timelimit,User,NodeList,JobName,"  \
	"WorkDir,SubmitLine"
/* sacct has these from 24.05 on. */
#define ROWS_STREAM_FIELDS "StdOut,StdErr"
#define ROWS_USAGE_FIELDS                                                                          \
	"JobID,MaxRSS,ReqMem,TotalCPU,Elapsed,AllocCPUS,NNodes,State,ExitCode,Start,JobName"

/* The strings borrow from the text that was parsed, and are "" for what Slurm did not say. */
struct slurm_row {
	struct job_id id;
	const char *range; /* "3-6%2" if the row stands for several tasks, or NULL */
	struct job_task task;
	const char *name, *user, *folder, *submit_line, *comment;
	const char *command;    /* the script, perhaps with its arguments; only from the queue */
	const char *dependency; /* what it still waits for; only from the queue */
	const char *out, *err;  /* patterns, absolute or relative to `folder`; no `err`: one file */
	bool interactive;       /* started by srun or salloc, so it has no log */
};

struct slurm_rows {
	struct slurm_row *items;
	size_t count, capacity;
};

/* A step that ended without success. The strings borrow from the text that was parsed. */
struct slurm_step {
	uint32_t job;
	enum job_kind
		kind; /* for its first seconds, accounting has an array's task as a single job */
	const char *number, *name; /* "0" or "batch", and its program */
	struct job_task task;      /* its task's index, and its own start and outcome */
};

struct slurm_steps {
	struct slurm_step *items;
	size_t count, capacity;
};

enum slurm_reply {
	SLURM_REPLY_NOT_ASKED,
	SLURM_REPLY_GIVEN,
	SLURM_REPLY_DOWN,  /* no answer this time */
	SLURM_REPLY_NEVER, /* the cluster has no such service, or the account may not use it */
};

/* What the controller or accounting answered. */
struct slurm_part {
	enum slurm_reply reply;
	struct slurm_rows rows;
};

/* The most that any one of the chosen tasks used, and what each asked for. 0 if unknown. */
struct slurm_usage {
	uint64_t memory_used, memory_asked;
	uint32_t cpus;
	int64_t cpu_used, cpu_held; /* seconds, summed over the tasks */
};

/* One for each task and each of its steps. */
struct slurm_usages {
	struct slurm_usage_row {
		struct job_id id;
		struct slurm_usage usage;
	} * items;
	size_t count, capacity;
};

/* Of one task, or of a whole job. */
struct slurm_usage rows_sum_usage(const struct slurm_usages *usages, struct job_id id);

/* Each cuts up `text` in place, and fails if it is not whole rows. sacct's starts with a header. */
bool rows_parse_queue(char *text, const char *separator, struct slurm_rows *rows);
bool rows_parse_accounting(
	char *text, const char *separator, struct slurm_rows *rows, struct slurm_steps *steps);
bool rows_parse_usage(
	char *text, const char *separator, struct slurm_usages *usages, struct slurm_steps *steps);
