/* Job ids, as Slurm and its users write them. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/jobs/slurm/task.h"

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

/* Adds one id, or each of "123_[1-4,7]". */
bool job_ids_add_typed(struct job_ids *ids, const char *text);
/* Adds the id of each one's whole job, and sorts them. */
void job_ids_add_whole(struct job_ids *whole, const struct job_ids *ids);
/* Keeps the first of equal ids. */
void job_ids_drop_repeats(struct job_ids *ids);
/* By number, and then by index. */
void job_ids_sort(struct job_ids *ids);
/* True if the sorted ids have this very one. */
bool job_ids_have(const struct job_ids *ids, uint32_t number, uint32_t index);
/* Adds a word for each id. With `ranges`, adjacent tasks of one array make one: "123_[1-4,7]". */
void job_ids_words(struct strlist *words, const struct job_ids *ids, bool ranges);
