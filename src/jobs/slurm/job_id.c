/* Reads and writes job ids. */
#include "ccsync/jobs/slurm/job_id.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/jobs/slurm/figures.h"

struct job_id job_id_whole(uint32_t number)
{
	return (struct job_id){.number = number, .index = TASK_ANY};
}

bool job_id_parse(const char *text, struct job_id *id)
{
	*id = job_id_whole(0);
	if (!figures_take_number(&text, &id->number) || id->number == 0)
		return false;
	if (*text == '\0')
		return true;
	id->kind = *text == '+' ? JOB_HETEROGENEOUS : JOB_ARRAY;
	return figures_take_marked(&text, *text == '+' ? '+' : '_', &id->index) && *text == '\0';
}

const char *job_id_cut_range(char *text)
{
	char *range = strstr(text, "_[");

	if (range == NULL)
		return NULL;
	*range = '\0';
	range += strlen("_[");
	range[strcspn(range, "]")] = '\0';
	return range;
}

struct short_text job_id_text(struct job_id id)
{
	struct short_text out;

	if (id.kind == JOB_SINGLE || id.index == TASK_ANY)
		(void)snprintf(out.text, sizeof(out.text), "%" PRIu32, id.number);
	else
		(void)snprintf(out.text, sizeof(out.text), "%" PRIu32 "%c%" PRIu32, id.number,
			id.kind == JOB_ARRAY ? '_' : '+', id.index);
	return out;
}

bool job_ids_add_typed(struct job_ids *ids, const char *text)
{
	char *copy = xstrdup(text);
	const char *range = job_id_cut_range(copy);
	struct tasks tasks = {0};
	struct job_id id;
	const bool ok = job_id_parse(copy, &id) &&
		(range == NULL ||
			(id.kind == JOB_SINGLE && text_ends_with(text, "]") &&
				tasks_add_range(&tasks, &(struct job_task){0}, range)));

	if (ok && range == NULL)
		*ARRAY_PUSH(ids) = id;
	tasks_sort(&tasks);
	for (size_t i = 0; ok && i < tasks.count; i++)
		*ARRAY_PUSH(ids) = (struct job_id){
			.number = id.number, .index = tasks.items[i].index, .kind = JOB_ARRAY};
	free(tasks.items);
	free(copy);
	return ok;
}

void job_ids_drop_repeats(struct job_ids *ids)
{
	uint64_t *keys = xcalloc(ids->count, sizeof(*keys));
	struct map seen = {0};
	size_t kept = 0;

	for (size_t i = 0; i < ids->count; i++) {
		keys[i] = (uint64_t)ids->items[i].number << 32 | ids->items[i].index;
		if (!map_get(&seen, &keys[i], sizeof(*keys), NULL))
			ids->items[kept++] = ids->items[i];
		map_put(&seen, &keys[i], sizeof(*keys), 0);
	}
	ids->count = kept;
	map_free(&seen);
	free(keys);
}

static int compare_ids(const void *left, const void *right)
{
	const struct job_id *a = left, *b = right;

	if (a->number != b->number)
		return a->number < b->number ? -1 : 1;
	return (a->index > b->index) - (a->index < b->index);
}

void job_ids_sort(struct job_ids *ids)
{
	array_sort(ids->items, ids->count, sizeof(struct job_id), compare_ids);
}

void job_ids_add_whole(struct job_ids *whole, const struct job_ids *ids)
{
	for (size_t i = 0; i < ids->count; i++)
		*ARRAY_PUSH(whole) = job_id_whole(ids->items[i].number);
	job_ids_sort(whole);
}

bool job_ids_have(const struct job_ids *ids, uint32_t number, uint32_t index)
{
	const struct job_id key = {.number = number, .index = index};

	return ids->count > 0 &&
		bsearch(&key, ids->items, ids->count, sizeof(key), compare_ids) != NULL;
}

void job_ids_words(struct strlist *words, const struct job_ids *ids, bool ranges)
{
	struct tasks tasks = {0};

	for (size_t i = 0; i < ids->count; i++) {
		const struct job_id id = ids->items[i];

		if (ranges && id.kind == JOB_ARRAY)
			ARRAY_PUSH(&tasks)->index = id.index;
		else
			strlist_add(words, job_id_text(id).text);
		if (tasks.count == 0 ||
			(i + 1 < ids->count && ids->items[i + 1].number == id.number))
			continue;
		tasks_sort(&tasks);

		char *range = tasks_range_text(&tasks);
		strlist_take(words, xasprintf("%" PRIu32 "_[%s]", id.number, range));
		free(range);
		tasks.count = 0;
	}
	free(tasks.items);
}
