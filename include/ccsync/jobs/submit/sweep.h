/*
 * The grid of --each: names, their values, and the {name}s that they fill. Tasks count from 0, and
 * the last name changes fastest. Nothing here does I/O.
 */
#pragma once

#include "ccsync/base/buf.h"
#include "ccsync/base/error.h"
#include "ccsync/base/strlist.h"

struct sweep_axis {
	char *name;
	struct strlist typed;  /* values and patterns, with their backslashes; none if restored */
	struct strlist values; /* those of a pattern are missing until it has been matched */
};

/* It has no axes if the job is no sweep. */
struct sweep {
	struct sweep_axis *items;
	size_t count, capacity;
	bool restored; /* it is an earlier job's */
};

/* Adds the axis of one --each: "NAME=A,B,{1..5},*.csv". */
bool sweep_add(struct sweep *sweep, const char *typed, struct error *err);
void sweep_free(struct sweep *sweep);

/* Adds what a pattern matches to `values`. */
typedef bool sweep_matcher(void *context, const struct sweep_axis *axis, const char *pattern,
	struct strlist *values, struct error *err);
/* Works out the values anew. A restored sweep keeps its own. */
bool sweep_match(struct sweep *sweep, sweep_matcher *match, void *context, struct error *err);

/* As a job's record has it: "NAME=VALUE" for each value, axis by axis. */
void sweep_store(const struct sweep *sweep, struct strlist *stored);
void sweep_restore(struct sweep *sweep, const struct strlist *stored);
/* The text of an --each that gives just these values. The caller frees it. */
char *sweep_spell_out(const struct sweep_axis *axis);

/* The number of tasks, or UINT32_MAX if there are more. */
uint32_t sweep_size(const struct sweep *sweep);
/* For how many tasks in a row an axis keeps its value. */
uint32_t sweep_stride(const struct sweep *sweep, size_t axis);
const char *sweep_value(const struct sweep *sweep, size_t axis, uint32_t task);
/* "lr=0.1 f='a b.csv'". The caller frees it. */
char *sweep_describe(const struct sweep *sweep, uint32_t task);

/* Refuses a {name} in `words` that no axis has, and any in `options`. Warns of an unused axis. */
bool sweep_check_words(const struct sweep *sweep, const struct strlist *options,
	const struct strlist *words, struct error *err);

/*
 * Reads `*word` up to and including its next {name}, adds the plain text before that to `text`,
 * and sets the name's axis. False once the word is used up.
 */
bool sweep_next_name(const struct sweep *sweep, const char **word, struct buf *text, size_t *axis);
/* Adds the words as one task gets them. */
void sweep_fill(const struct sweep *sweep, const struct strlist *words, uint32_t task,
	struct strlist *filled);
