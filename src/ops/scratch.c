/* Scans scratch and adds it up as it arrives, keeping only a few bytes for each file at risk. */
#include "ccsync/ops/scratch.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/purge.h"

enum { ROWS_MAX = 20000 };

struct count {
	struct scratch_report *report;
	const struct scratch_request *request;
	const char *project_root;
	const char *root;          /* of this scan */
	const char *below_scratch; /* the same, from the scratch folder */
	struct key_set listed;
	struct map rows; /* by name */
	int64_t now;
};

void tally_add(struct tally *sum, struct tally more)
{
	sum->files += more.files;
	sum->bytes += more.bytes;
}

/* By the name that the user knows, which may go through a link. */
static char *show(const struct layout *survey, const char *resolved)
{
	const struct area_root *mark = layout_landmark(survey, resolved);
	char *known = path_join(mark->path, path_below(resolved, mark->resolved));
	char *shown = layout_show(survey, known);

	free(known);
	return shown;
}

/* Past ROWS_MAX, new names share one row, which has the path of the scanned folder. */
static size_t row_of(struct count *count, const struct entry *entry)
{
	size_t len = strcspn(entry->path, "/"), index = count->report->rows.count;

	if (map_get(&count->rows, entry->path, len, &index))
		return index;
	if (index >= ROWS_MAX) {
		len = 0;
		if (map_get(&count->rows, "", 0, &index))
			return index;
	}

	struct scratch_row *row = ARRAY_PUSH(&count->report->rows);
	row->path = xasprintf("%s%s%.*s", count->root, len > 0 ? "/" : "", (int)len, entry->path);
	row->shown = show(&count->report->destination.survey, row->path);
	row->folder = len == 0 || entry->path[len] == '/' || entry->stamp.type == ENTRY_FOLDER;
	map_put(&count->rows, path_name(row->path), len, index);
	return index;
}

static bool is_listed(const struct count *count, const struct entry *entry)
{
	if (count->listed.count == 0)
		return false;

	char *path = path_join(count->below_scratch, entry->path);
	const bool listed = purge_list_has(&count->listed, path);

	free(path);
	return listed;
}

/* What ccsync keeps in a destination has been given up already. */
static bool is_trash(const char *path)
{
	return strstr(path, "/" TREE_STATE "/") != NULL;
}

static void add_file(struct count *count, size_t index, const struct entry *entry)
{
	struct scratch_report *report = count->report;
	struct scratch_row *row = &report->rows.items[index];
	const struct site *site = &report->destination.survey.site;
	const int64_t used = purge_last_use(site, entry);
	const struct tally one = {1, entry->stamp.size};
	const bool listed = is_listed(count, entry);

	row->oldest_use = row->all.files > 0 ? MIN_OF(row->oldest_use, used) : used;
	row->newest_use = MAX_OF(row->newest_use, used);
	tally_add(&row->all, one);
	if (entry->stamp.coarse && site->purge == PURGE_ACCESS_AND_CHANGE)
		report->estimated = true;
	if (!listed && !purge_threatens(site, used, count->now))
		return;

	const int64_t deadline = purge_deadline(site, listed ? 0 : used, count->now);
	row->deadline = row->at_risk.files > 0 ? MIN_OF(row->deadline, deadline) : deadline;
	tally_add(&row->at_risk, one);

	char *resolved = path_join(count->root, entry->path);
	if (!is_trash(resolved) &&
		!scratch_is_synced(report, count->project_root, resolved, &entry->stamp))
		*ARRAY_PUSH(&report->risks) =
			(struct scratch_file){.likeness = scratch_likeness(entry),
				.size = one.bytes,
				.row = (uint32_t)index};
	free(resolved);
}

static void visit(void *context, const struct entry *entry)
{
	struct count *count = context;
	struct scratch_report *report = count->report;

	if (report->entries == count->request->limit) {
		report->cut_short = true;
		return;
	}
	count->request->progress(count->request->context, ++report->entries);
	report->unreadable += entry->fault != FAULT_NONE;
	if (entry->path[0] == '\0')
		return;

	const size_t row = row_of(count, entry);
	if (entry->stamp.type == ENTRY_FILE)
		add_file(count, row, entry);
}

static bool scan_folder(struct scratch_report *report, const struct storage *storage,
	const struct scratch_request *request, const char *root, struct error *err)
{
	static const char *const everything[] = {""};
	struct remote *remote = storage->remote;
	const struct layout *survey = &report->destination.survey;
	const struct area_root *scratch = layout_landmark(survey, root);
	/* One more than is wanted tells whether there was more. */
	const struct scan scan = {.folders = everything,
		.folder_count = 1,
		.limit = request->limit - report->entries + 1};
	struct count count = {.report = report,
		.request = request,
		.project_root = storage->project->root,
		.root = root,
		.below_scratch = path_below(root, scratch->resolved),
		.now = clock_wall_seconds()};
	struct tree *tree = NULL;
	const bool ok = (scratch->shared ||
				purge_list_read(&count.listed, &report->has_list, remote, survey,
					scratch, err)) &&
		remote_tree(remote, root, &tree, err) && tree_scan(tree, &scan, visit, &count, err);

	strlist_take(&report->folders, show(survey, root));
	tree_free(tree);
	map_free(&count.rows);
	free(count.listed.items);
	return ok;
}

static bool add_named_root(struct strlist *roots, const struct layout *survey,
	const struct storage *storage, const char *named, struct error *err)
{
	const struct area_root *scratch = layout_first(survey, AREA_SCRATCH);
	const char *in_home = path_below(named, "~");
	char *path = in_home != NULL
		? path_join(survey->home, in_home)
		: path_from(scratch != NULL ? scratch->path : survey->home, named);
	struct probe probe = {0};
	struct entry entry;
	bool ok = probe_paths(storage->remote, (const char *const[]){path}, 1, &probe, err) &&
		probe_stat(storage->remote, (const char *const[]){probe.resolved}, 1, &entry, err);

	if (ok &&
		(entry.stamp.type != ENTRY_FOLDER ||
			layout_area(survey, probe.resolved) != AREA_SCRATCH))
		ok = error_set(err, ERROR_FAILED, "`ccsync scratch` alone lists the folders there",
			"%s:%s is not a folder on scratch", storage->destination->name, path);
	if (ok)
		strlist_add(roots, probe.resolved);
	probe_free(&probe);
	free(path);
	return ok;
}

static int compare_paths(const void *a, const void *b)
{
	return path_compare(*(char *const *)a, *(char *const *)b);
}

/* A folder inside another is left to that one's scan. */
static bool add_own_roots(struct strlist *roots, const struct layout *survey,
	const struct storage *storage, struct error *err)
{
	struct strlist all = {0};

	for (size_t i = 0; i < survey->landmarks.count; i++)
		if (survey->landmarks.items[i].area == AREA_SCRATCH &&
			!survey->landmarks.items[i].shared)
			strlist_add(&all, survey->landmarks.items[i].resolved);
	array_sort((void *)all.items, all.count, sizeof(*all.items), compare_paths);
	for (size_t i = 0; i < all.count; i++)
		if (!path_below_any(all.items[i], roots))
			strlist_add(roots, all.items[i]);
	strlist_free(&all);
	return roots->count > 0 ||
		error_set(err, ERROR_FAILED,
			"if there is one, give it as `scratch` in a site profile in "
			"~/.config/ccsync/sites/",
			"found no scratch folder of yours on %s", storage->destination->name);
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_rows(const void *left, const void *right)
{
	const struct scratch_row *a = left, *b = right;
	const int order[] = {
		compare_numbers(b->unsaved.files > 0, a->unsaved.files > 0),
		compare_numbers(b->at_risk.files > 0, a->at_risk.files > 0),
		compare_numbers((uint64_t)a->deadline, (uint64_t)b->deadline),
		compare_numbers(b->all.bytes, a->all.bytes),
	};

	for (size_t i = 0; i < COUNT_OF(order); i++)
		if (order[i] != 0)
			return order[i];
	return strcmp(a->path, b->path);
}

bool scratch_scan(struct scratch_report *report, const struct storage *storage,
	const struct scratch_request *request, struct error *err)
{
	const struct layout *survey = &report->destination.survey;
	struct strlist roots = {0};
	char *named = NULL;
	bool ok = layout_take(&report->destination.survey, storage, NULL, err) &&
		path_info_get(&report->destination, storage, storage->destination->path, err) &&
		scratch_load_record(report, storage, err) &&
		(request->folder == NULL ||
			probe_restore_tilde(storage->remote, request->folder, &named, err)) &&
		(named != NULL ? add_named_root(&roots, survey, storage, named, err)
			       : add_own_roots(&roots, survey, storage, err));

	for (size_t i = 0; ok && i < roots.count; i++)
		ok = scan_folder(report, storage, request, roots.items[i], err);
	ok = ok && scratch_find_copies(report, storage, request, err);
	array_sort(
		report->rows.items, report->rows.count, sizeof(struct scratch_row), compare_rows);
	strlist_free(&roots);
	free(named);
	return ok;
}

void scratch_report_free(struct scratch_report *report)
{
	for (size_t i = 0; i < report->rows.count; i++) {
		free(report->rows.items[i].path);
		free(report->rows.items[i].shown);
		free(report->rows.items[i].rescue);
	}
	free(report->rows.items);
	free(report->risks.items);
	record_free(&report->record);
	strlist_free(&report->folders);
	path_info_free(&report->destination);
	*report = (struct scratch_report){0};
}
