/* All that is known of one job or array, from Slurm and from earlier commands. No I/O here. */
#pragma once

#include "ccsync/base/fault.h"
#include "ccsync/jobs/slurm/rows.h"

enum job_stream { JOB_STREAM_OUT, JOB_STREAM_ERR, JOB_STREAM_COUNT };

struct job_log {
	const char *path; /* on the cluster; absolute */
	const char *name; /* of the copy, in the job's folder */
	uint32_t index;   /* of its task, or TASK_ANY */
	enum job_stream stream;
	bool complete; /* it was fetched after its task ended */
	bool requeued; /* its task was requeued since it was fetched */
	uint64_t size; /* of the copy, as it was left */
	int64_t mtime; /* likewise, in seconds */
	/* Not stored. */
	bool expected; /* the name was worked out, and no file has been seen under it yet */
	bool tried;
	bool recheck;     /* it is complete, but its job was named, so more text is looked for */
	bool overwritten; /* the file on the cluster now holds another job's text */
	enum fault fault;
};

/* Where the patterns of the logs' names come from. */
enum job_naming { JOB_NAMING_NONE, JOB_NAMING_GUESSED, JOB_NAMING_KNOWN, JOB_NAMING_COUNT };

enum job_hook_state {
	JOB_HOOK_DUE,
	JOB_HOOK_ABSENT, /* there was none when the job ended */
	JOB_HOOK_STARTED,
	JOB_HOOK_FAILED,
	JOB_HOOK_DONE,
	JOB_HOOK_STATE_COUNT,
};

/* How ccsync submitted a job: all that is needed to do so again. */
struct job_words {
	const char *folder; /* of the project, where they were typed; NULL if they are not known */
	const char *script; /* as sbatch got it; NULL with --wrap or a command */
	struct strlist own; /* ccsync's options, only to be shown */
	struct strlist options, arguments;
	struct strlist variables; /* "NAME=value" for those that --export took from the laptop */
	const char *at_once;      /* the "%4" of its --array, or NULL */
};

/* What a record may hold or lack. A new field needs a row in job_record.c, and no new version. */
struct job_parts {
	const char *destination; /* the path of the destination whose code it runs, or NULL */
	const char *script;      /* its script's path in the project, or NULL */
	const char *snapshot;    /* the top of the snapshot in which it runs, resolved; or NULL */
	struct strlist shared;   /* the paths in that which are links to the destination */
	struct strlist changed;  /* what pushes replaced or removed while it ran; sorted */
	const char *cancelled;   /* the tasks that ccsync cancelled, as "1,4-6"; or NULL */
	struct strlist sweep;    /* the values of --each, as sweep_store gives them */
	struct job_words words;
	const char *note;         /* the user's, or NULL */
	const char *code;         /* the name of its version in the history, or NULL */
	const char *commit;       /* git's, or NULL */
	int64_t rerun_of;         /* the job that it runs again, or 0 */
	struct strlist bad_steps; /* for job_bad_step: a task's index in ten digits, and the text;
				     sorted */
	int64_t parent;           /* the job that is taken to have submitted it, or 0 */
	const char *dependency;   /* what it still waits for, in the controller's words; or NULL */
	struct strlist results;   /* the patterns of --pull, relative to the project */
	int64_t results_count;    /* of the files that then arrived */
	/* What went wrong, for a later command to say; or NULL. */
	const char *logs_problem, *results_problem, *results_hint, *hook_problem;
	struct buf unknown;    /* a later release's parts, as they were stored */
	bool takes_updates;    /* the user let it start with whatever is pushed later */
	bool changed_more;     /* there was more than `changed` has room for */
	bool dirty;            /* its code was not that commit's */
	bool searched;         /* it has ended, and all the jobs that it submitted are recorded */
	bool results_due;      /* its logs are here, and its results are to follow */
	bool results_conflict; /* the problem is that something was left alone */
};

struct job {
	uint32_t number;
	enum job_kind kind;
	/* Never NULL; "" if unknown. `first_name` is the name under which it was first seen. */
	const char *cluster, *name, *first_name, *user, *folder, *submit_line;
	const char *patterns[JOB_STREAM_COUNT];
	enum job_naming naming;
	enum job_hook_state hook;
	bool interactive;
	bool appends;       /* it was submitted with --open-mode=append */
	bool followed;      /* it is the project's, or was asked for by its id */
	bool has_all_tasks; /* `tasks` lacks none that the controller forgot before it was asked */
	bool forgotten;     /* the controller no longer lists it */
	bool fetched;       /* it has ended, and no more logs will come */
	int64_t submitted;  /* by the cluster's clock, if ccsync submitted it; or 0 */
	int64_t first_seen; /* when ccsync first saw it */
	int64_t gone_since; /* when it was first found gone from the queue with no final state */
	struct tasks tasks; /* sorted by index */
	struct {
		struct job_log *items;
		size_t count, capacity;
	} logs;
	struct job_parts parts; /* its texts are from job_copy_text */
	/* Not stored. */
	const char *command;    /* as the controller gave it, or "" */
	bool inside;            /* it was seen to run inside the destination */
	enum slurm_reply queue; /* how the controller answered this command */
	int64_t now;            /* the cluster's clock at that time, or 0 */
	uint32_t array_number;  /* the array whose task has this number as its own, or 0 */
	uint32_t array_index;   /* the index of that task */
	struct job_ids wanted;  /* the parts whose logs are asked for; sorted */
	struct tasks late;      /* those whose missing logs may yet appear; sorted */
	struct buf stored;      /* the record as it was read */
	struct arena strings;
};

/* Sorted by number. */
struct job_list {
	struct job *items;
	size_t count, capacity;
};

void job_init(struct job *job, uint32_t number);
void job_free(struct job *job);
void job_parts_free(struct job_parts *parts);
/* A copy that lives as long as the job. */
const char *job_copy_text(struct job *job, const char *text);
/* The same, but NULL stays NULL. */
const char *job_copy_part(struct job *job, const char *text);
/* True if the logs of this task, or with TASK_ANY those of any, are asked for. */
bool job_wants(const struct job *job, uint32_t index);
/* True if a missing log of this task, or with TASK_ANY of any, may yet appear. */
bool job_awaits_log(const struct job *job, uint32_t index);
/* True if any of its tasks has been on a node. */
bool job_has_run(const struct job *job);
/* True if the controller was asked and did not answer, so the record may be out of date. */
bool job_may_be_stale(const struct job *job);
/* True if it is known to be the project's. */
bool job_is_own(const struct job *job);
/* True if it is the project's, and may have submitted jobs that are not recorded yet. */
bool job_is_unsearched(const struct job *job);
/*
 * For a task that is COMPLETED though a step failed, "step 0 (python) ended as FAILED, ..."; or
 * NULL. With TASK_ANY it is that of the first such task. `*index` is set to the task's.
 */
const char *job_bad_step(const struct job *job, uint32_t *index);
/* Notes those of the job's failed steps that belong to a task which is COMPLETED. */
void job_add_bad_steps(struct job *job, const struct slurm_steps *steps);
/* True if this task, or with TASK_ANY any, has ended without success or has a step that did. */
bool job_went_wrong(const struct job *job, uint32_t index);
/* True while a bare pull-logs has something to do for it. */
bool job_is_open(const struct job *job);

struct job *job_list_find(const struct job_list *jobs, uint32_t number);
void job_list_sort(struct job_list *jobs);
void job_list_free(struct job_list *jobs);

/* One task, or with TASK_ANY all of them taken together. */
struct job_status {
	/* The task that decides the whole: one that runs, waits or failed. NULL if none. */
	const struct job_task *task;
	bool ended;     /* never true unless the controller has answered */
	bool succeeded; /* ended, and every task COMPLETED */
	bool stuck;     /* all that is left waits for a dependency that has failed */
};

struct job_status job_status(const struct job *job, uint32_t index);
