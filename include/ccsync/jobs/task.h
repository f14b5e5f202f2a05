/* Job ids, and the state of one task: a whole job, one of an array, or one component. */
#pragma once

#include "ccsync/base/text.h"

/* In place of an index: every task, or no task in particular. */
#define TASK_ANY UINT32_MAX
/* The state of a task that has left the queue, and of which nothing more can be learnt. */
#define TASK_UNKNOWN "UNKNOWN"

enum { TASKS_MAX = 250000, TASK_TEXT_MAX = 64 };

enum job_kind { JOB_SINGLE, JOB_ARRAY, JOB_HETEROGENEOUS, JOB_KIND_COUNT };

/* 123, 123_4 or 123+1. The first has JOB_SINGLE and TASK_ANY, and may stand for a whole array. */
struct job_id {
	uint32_t number;
	uint32_t index;
	enum job_kind kind;
};

struct job_ids {
	struct job_id *items;
	size_t count, capacity;
};

struct job_id job_id_whole(uint32_t number);
bool job_id_parse(const char *text, struct job_id *id);
/* Cuts "123_[1-4]" to "123" in place, and returns "1-4"; or NULL if it has no range. */
const char *job_id_cut_range(char *text);
struct short_text job_id_text(struct job_id id);

/* Adds one id, or each of "123_[1-4,7]", unless `ids` has it already. */
bool job_ids_add_typed(struct job_ids *ids, const char *text);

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

/* Keeps the first word: "CANCELLED by 1001" is CANCELLED. */
void task_set_state(struct job_task *task, const char *state);
bool task_is(const struct job_task *task, const char *state);
/* A state that this version does not know is not final. */
bool task_is_final(const struct job_task *task);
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
/* The indexes of sorted tasks as sbatch --array takes them: "1,4-6". The caller frees it. */
char *tasks_range_text(const struct tasks *tasks);
