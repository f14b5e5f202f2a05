/* A dry run of a pull of everything, summed up by folder. */
#include "ccsync/ops/pull/survey.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"

/* Neither a fix of the code that was made there, nor a file that was removed here. */
static bool is_only_there(const struct sync_item *item)
{
	return item->outcome <= SYNC_RESTORED && !item->pushed;
}

static void add_file(struct pull_survey *survey, struct map *groups, const struct sync_item *file,
	const char *new_folder)
{
	const size_t len = new_folder != NULL ? strlen(new_folder) : path_parent_len(file->path);
	size_t index = survey->count;

	if (!map_get(groups, file->path, len, &index)) {
		map_put(groups, file->path, len, index);
		*ARRAY_PUSH(survey) = (struct pull_group){.path = xstrdup(file->path)};
	}

	struct pull_group *group = &survey->items[index];
	group->bytes += file->size;
	group->folder = ++group->files > 1 || new_folder != NULL;
	if (group->folder)
		group->path[len] = '\0';
	survey->bytes += file->size;
	strlist_add(&survey->paths, file->path);
}

static int compare_groups(const void *a, const void *b)
{
	return path_compare(
		((const struct pull_group *)a)->path, ((const struct pull_group *)b)->path);
}

static void sum_up(struct pull_survey *survey, const struct sync_report *report)
{
	struct map groups = {0};
	const char *new_folder = NULL;

	for (size_t i = 0; i < report->count; i++) {
		const struct sync_item *item = &report->items[i];

		if (new_folder != NULL && path_below(item->path, new_folder) == NULL)
			new_folder = NULL;
		if (!is_only_there(item))
			continue;
		if (item->type != STAMP_FOLDER)
			add_file(survey, &groups, item, new_folder);
		else if (new_folder == NULL)
			new_folder = item->path;
	}
	map_free(&groups);
	array_sort(survey->items, survey->count, sizeof(struct pull_group), compare_groups);
}

bool pull_survey_run(const struct session *session, const struct sync_options *options,
	struct pull_survey *survey, struct sync_result *result)
{
	struct sync_options all = *options;
	struct strlist top = {0};
	struct filter filter = {0};

	if (options->filter != NULL)
		(void)filter_add_lines(&filter, &options->filter->lines);
	(void)filter_add(&filter, FILTER_EXCLUDE, "/slurm-runs");
	strlist_add(&top, "");
	all.paths = &top;
	all.dry_run = true;
	all.filter = &filter;
	*survey = (struct pull_survey){0};
	if (pull_run(session, &all, result))
		sum_up(survey, &result->report);
	filter_free(&filter);
	strlist_free(&top);
	return result->ok;
}

void pull_survey_free(struct pull_survey *survey)
{
	for (size_t i = 0; i < survey->count; i++)
		free(survey->items[i].path);
	free(survey->items);
	strlist_free(&survey->paths);
	*survey = (struct pull_survey){0};
}
