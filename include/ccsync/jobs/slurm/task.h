/* The state of one task: a whole job, one of an array, or one component. */
#pragma once

#include "ccsync/base/text.h"

/* In place of an index: every task, or no task in particular. */
#define TASK_ANY UINT32_MAX
/* The state of a task that has left the queue, and of which nothing more can be learnt. */
#define TASK_UNKNOWN "UNKNOWN"

enum { TASKS_MAX = 250000, TASK_TEXT_MAX = 64 };

/* Times are seconds since the epoch by the cluster's clock; they and spans are 0 if unknown. */
struct job_task {
	uint32_t index; /* 0 in a single job */
	uint32_t raw;   /* the id that %j stands for; 0 until an array's task starts */
	uint32_t restarts;
	uint8_t exit_status, signal;
	bool ran; /* it has been on a node, so it may have a log */
	int64_t submitted, started, ended;
	int64_t elapsed, limit;
	struct short_text state;
	char reason[TASK_TEXT_MAX], host[TASK_TEXT_MAX];
};

struct tasks {
	struct job_task *items;
	size_t count, capacity;
};

/* The states that ccsync tells apart. A task keeps Slurm's own word too, which is what is shown. */
enum task_state {
	TASK_STATE_OTHER, /* any other that is not final, or one that this version does not know */
	TASK_STATE_PENDING,
	TASK_STATE_CONFIGURING,
	TASK_STATE_RUNNING,
	/* The rest are final. */
	TASK_STATE_COMPLETED,
	TASK_STATE_FAILED,
	TASK_STATE_CANCELLED,
	TASK_STATE_ABORTED, /* Slurm ended it: for time, memory, preemption or a node's failure */
	TASK_STATE_UNKNOWN,
};

struct task_state_count {
	struct short_text state;
	size_t count;
};

struct task_state_counts {
	struct task_state_count *items;
	size_t count, capacity;
};

enum task_state task_state(const struct job_task *task);
/* For a task's `state`. Not for TASK_STATE_OTHER or TASK_STATE_ABORTED, which have many names. */
struct short_text task_state_name(enum task_state state);
/* Slurm's name for the final state that a user means by "timeout" or "oom"; or NULL. */
const char *task_final_state_for(const char *word);
/* From Slurm's output. Keeps the first word: "CANCELLED by 1001" is CANCELLED. */
void task_set_state(struct job_task *task, const char *name);
/* True if its state has this very name. */
bool task_is(const struct job_task *task, const char *name);
/* True if it waits in the queue, for its first run or for another. */
bool task_is_queued(const struct job_task *task);
/* True while it is pending or its node is being prepared, so that it has not opened its log. */
bool task_is_yet_to_start(const struct job_task *task);
/* True if it waits for a dependency that has failed. */
bool task_is_stuck(const struct job_task *task);
/* True if it will not start until somebody acts: it is held, is stuck, or asks for too much. */
bool task_is_stalled(const struct job_task *task);
void task_set_stuck(struct job_task *task);
/* A state that this version does not know is not final. */
bool task_is_final(const struct job_task *task);
/* True if it has ended in any state but COMPLETED. */
bool task_ended_badly(const struct job_task *task);
/* As a shell would give it, and 0 only for COMPLETED. -1 if there is none yet, or it is unknown. */
int task_exit_code(const struct job_task *task);
/* True if the node could not open the log. */
bool task_could_not_write(const struct job_task *task);

/*
 * Appends a copy of `model` for each index in a list such as "1,3-9:2%4". Fails if the list is
 * malformed or `tasks` would pass TASKS_MAX.
 */
bool tasks_add_range(struct tasks *tasks, const struct job_task *model, const char *list);
/* Sorts by index, and keeps one task for each. */
void tasks_sort(struct tasks *tasks);
/* NULL if the sorted tasks have none with that index. */
struct job_task *tasks_find(const struct tasks *tasks, uint32_t index);
/* How many of the tasks are in each state. */
void tasks_count_states(const struct tasks *tasks, struct task_state_counts *counts);
/* The indexes of sorted tasks as sbatch --array takes them: "1,4-6". The caller frees it. */
char *tasks_range_text(const struct tasks *tasks);
