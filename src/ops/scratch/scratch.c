/* Scans scratch and adds it up as it arrives, keeping only a few bytes for each file at risk. */
#include "ccsync/ops/scratch.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/files/variables.h"
#include "ccsync/os/clock.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/storage/purge.h"
#include "ccsync/storage/scratch_copies.h"

enum { ROWS_MAX = 20000 };

struct scratch_run {
	struct scratch_report *report;
	const struct storage_context *storage;
	const struct scratch_request *request;
	struct scratch_copies copies;
	uint64_t examined; /* on scratch, and then in the search for copies */
};

struct folder_scan {
	struct scratch_run *run;
	const char *root;          /* of this scan */
	const char *below_scratch; /* the same, from the scratch folder */
	struct purge_list listed;
	struct map rows; /* by name */
	int64_t now;
};

void scratch_total_add(struct scratch_total *sum, struct scratch_total more)
{
	sum->files += more.files;
	sum->bytes += more.bytes;
}

/* By the name that the user knows, which may go through a link. */
static char *show(const struct layout *layout, const char *resolved)
{
	const struct layout_root *area = layout_root_of(layout, resolved);
	char *known = path_join(area->path, path_below(resolved, area->resolved));
	char *shown = layout_show(layout, known);

	free(known);
	return shown;
}

/* Past ROWS_MAX, new names share one row, which has the path of the scanned folder. */
static size_t row_of(struct folder_scan *folder, const struct listing_entry *entry)
{
	size_t len = strcspn(entry->path, "/"), index = folder->run->report->rows.count;

	if (map_get(&folder->rows, entry->path, len, &index))
		return index;
	if (index >= ROWS_MAX) {
		len = 0;
		if (map_get(&folder->rows, "", 0, &index))
			return index;
	}

	struct scratch_row *row = ARRAY_PUSH(&folder->run->report->rows);
	row->path = xasprintf("%s%s%.*s", folder->root, len > 0 ? "/" : "", (int)len, entry->path);
	row->shown = show(&folder->run->report->destination.layout, row->path);
	row->folder = len == 0 || entry->path[len] == '/' || entry->stamp.type == STAMP_FOLDER;
	map_put(&folder->rows, path_name(row->path), len, index);
	return index;
}

static bool is_listed(const struct folder_scan *folder, const struct listing_entry *entry)
{
	if (folder->listed.count == 0)
		return false;

	char *path = path_join(folder->below_scratch, entry->path);
	const bool listed = purge_list_has(&folder->listed, path);

	free(path);
	return listed;
}

static void add_file(struct folder_scan *folder, size_t index, const struct listing_entry *entry)
{
	struct scratch_report *report = folder->run->report;
	struct scratch_row *row = &report->rows.items[index];
	const struct site *site = &report->destination.layout.site;
	const int64_t used = purge_last_use(site, entry);
	const struct scratch_total one = {1, entry->stamp.size};
	const bool listed = is_listed(folder, entry);

	row->oldest_use = row->all.files > 0 ? MIN_OF(row->oldest_use, used) : used;
	row->newest_use = MAX_OF(row->newest_use, used);
	scratch_total_add(&row->all, one);
	if (entry->stamp.coarse && site->purge == SITE_PURGE_ATIME_CTIME)
		report->estimated = true;
	if (!listed && !purge_is_near(site, used, folder->now))
		return;

	const int64_t deadline = purge_deadline(site, listed ? 0 : used, folder->now);
	row->deadline = row->at_risk.files > 0 ? MIN_OF(row->deadline, deadline) : deadline;
	scratch_total_add(&row->at_risk, one);

	char *resolved = path_join(folder->root, entry->path);
	scratch_copies_add(&folder->run->copies, resolved, entry, (uint32_t)index);
	free(resolved);
}

static void count_path(void *context)
{
	struct scratch_run *run = context;

	run->request->progress(run->request->context, ++run->examined);
}

static void visit(void *context, const struct listing_entry *entry)
{
	struct folder_scan *folder = context;
	struct scratch_report *report = folder->run->report;

	if (report->entries == folder->run->request->limit) {
		report->limit_reached = true;
		return;
	}
	report->entries++;
	count_path(folder->run);
	report->unreadable += entry->fault != FAULT_NONE;
	if (entry->path[0] == '\0')
		return;

	const size_t row = row_of(folder, entry);
	if (entry->stamp.type == STAMP_FILE)
		add_file(folder, row, entry);
}

static bool scan_folder(struct scratch_run *run, const char *root, struct error *err)
{
	static const char *const everything[] = {""};
	struct scratch_report *report = run->report;
	struct remote *remote = run->storage->remote;
	const struct layout *layout = &report->destination.layout;
	const struct layout_root *scratch = layout_root_of(layout, root);
	/* One more than is wanted tells whether there was more. */
	const struct tree_scan scan = {.folders = everything,
		.folder_count = 1,
		.limit = run->request->limit - report->entries + 1};
	struct folder_scan folder = {.run = run,
		.root = root,
		.below_scratch = path_below(root, scratch->resolved),
		.now = clock_wall_seconds()};
	struct tree *tree = NULL;
	const bool ok = (scratch->shared ||
				purge_list_read(&folder.listed, &report->has_list, remote, layout,
					scratch, err)) &&
		remote_tree(remote, root, &tree, err) &&
		tree_scan(tree, &scan, visit, &folder, err);

	strlist_take(&report->folders, show(layout, root));
	tree_free(tree);
	map_free(&folder.rows);
	free(folder.listed.items);
	return ok;
}

static bool add_named_root(struct strlist *roots, const struct layout *layout,
	const struct storage_context *storage, const char *named, struct error *err)
{
	const struct layout_root *scratch = layout_first(layout, LAYOUT_SCRATCH);
	const char *in_home = path_below(named, "~");
	const char *base = in_home == NULL && scratch != NULL ? scratch->path : layout->home;
	char *typed = NULL;

	if (!variables_expand(storage->remote, named[0] == '/' ? "" : base,
		    in_home != NULL ? in_home : named, &typed, err))
		return false;

	char *path = path_from(layout->home, typed);
	struct probe probe = {0};
	struct listing_entry entry;
	bool ok = probe_paths(storage->remote, (const char *const[]){path}, 1, &probe, err) &&
		probe_stat(storage->remote, (const char *const[]){probe.resolved}, 1, &entry, err);

	if (ok &&
		(entry.stamp.type != STAMP_FOLDER ||
			layout_area(layout, probe.resolved) != LAYOUT_SCRATCH))
		ok = error_set(err, ERROR_FAILED, "`ccsync scratch` alone lists the folders there",
			"%s:%s is not a folder on scratch", storage->destination->name, path);
	if (ok)
		strlist_add(roots, probe.resolved);
	probe_free(&probe);
	free(path);
	free(typed);
	return ok;
}

static int compare_paths(const void *a, const void *b)
{
	return path_compare(*(char *const *)a, *(char *const *)b);
}

/* A folder inside another is left to that one's scan. */
static bool add_own_roots(struct strlist *roots, const struct layout *layout,
	const struct storage_context *storage, struct error *err)
{
	struct strlist all = {0};

	for (size_t i = 0; i < layout->roots.count; i++)
		if (layout->roots.items[i].area == LAYOUT_SCRATCH && !layout->roots.items[i].shared)
			strlist_add(&all, layout->roots.items[i].resolved);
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

static void add_word(struct buf *command, const char *start, const char *word)
{
	char *whole = xasprintf("%s%s", start, word);

	buf_u8(command, ' ');
	text_quote_into(command, whole);
	free(whole);
}

/* Without a backslash, a name such as run[1] would be taken for a pattern. */
static void add_path_word(struct buf *command, const char *start, const char *path)
{
	struct buf plain = {0};

	for (; *path != '\0'; path++)
		buf_printf(&plain, "%s%c", strchr("*?[\\", *path) != NULL ? "\\" : "", *path);
	add_word(command, start, buf_string(&plain));
	buf_free(&plain);
}

/* Adds the project's paths that the row stands for: its own, or those of the places that it holds.
 */
static void list_project_paths(
	const struct scratch_copies *copies, const struct scratch_row *row, struct strlist *paths)
{
	const char *inside = scratch_copies_project_path(copies, row->path);
	const struct layout_root *scratch = layout_root_of(&copies->destination->layout, row->path);

	if (inside != NULL)
		strlist_add(paths, inside);
	for (size_t i = 0; inside == NULL && i < copies->links.places.count; i++)
		if (path_below(copies->links.places.items[i], row->path) != NULL &&
			strcmp(row->path, scratch->resolved) != 0)
			strlist_add(paths, copies->links.folders.items[i]);
}

static char *rescue_command(
	const struct scratch_run *run, const struct scratch_row *row, bool on_cluster)
{
	const struct scratch_report *report = run->report;
	const struct project *project = run->storage->project;
	const struct destination *destination = run->storage->destination;
	struct strlist inside = {0};
	struct buf command = {0};

	list_project_paths(&run->copies, row, &inside);
	if (inside.count > 0) {
		buf_printf(&command, "ccsync pull -R %s", destination->name);
		for (size_t i = 0; i < inside.count; i++) {
			char *local = path_join(
				project->here[0] != '\0' ? project->root : ".", inside.items[i]);

			add_path_word(&command, "", local);
			free(local);
		}
	} else if (on_cluster) {
		char *target = path_join(report->destination.probe.resolved, SCRATCH_COPIES_PREFIX);

		buf_printf(&command, "ccsync run -R %s -- cp -R --preserve=timestamps",
			destination->name);
		add_word(&command, "", row->path);
		add_word(&command, target, path_name(row->path));
		free(target);
	} else {
		char *host = xasprintf("%s:", destination->name);

		buf_add_text(&command, "ccsync cp -rp");
		add_path_word(&command, host, row->path);
		add_word(&command, "./" SCRATCH_COPIES_PREFIX, path_name(row->path));
		free(host);
	}
	strlist_free(&inside);
	return buf_detach(&command);
}

/* Fills in each row's `no_copy` and `rescue`. */
static bool find_copies(struct scratch_run *run, struct error *err)
{
	struct scratch_copies *copies = &run->copies;
	enum remote_access access = REMOTE_ACCESS_SFTP;

	if (copies->files.count == 0)
		return true;
	if (!scratch_copies_search(copies, err) ||
		!remote_access(run->storage->remote, &access, err))
		return false;

	const bool on_cluster =
		access == REMOTE_ACCESS_SHELL && scratch_copies_destination_is_safe(copies);
	for (size_t i = 0; i < copies->files.count; i++) {
		const struct scratch_copies_file *file = &copies->files.items[i];
		struct scratch_row *row = &run->report->rows.items[file->row];

		if (file->has_copy)
			continue;
		scratch_total_add(&row->no_copy, (struct scratch_total){1, file->size});
		if (row->rescue == NULL)
			row->rescue = rescue_command(run, row, on_cluster);
	}
	return true;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_rows(const void *left, const void *right)
{
	const struct scratch_row *a = left, *b = right;
	const int order[] = {
		compare_numbers(b->no_copy.files > 0, a->no_copy.files > 0),
		compare_numbers(b->at_risk.files > 0, a->at_risk.files > 0),
		compare_numbers((uint64_t)a->deadline, (uint64_t)b->deadline),
		compare_numbers(b->all.bytes, a->all.bytes),
	};

	for (size_t i = 0; i < COUNT_OF(order); i++)
		if (order[i] != 0)
			return order[i];
	return strcmp(a->path, b->path);
}

static void sort_and_add_up(struct scratch_report *report)
{
	array_sort(
		report->rows.items, report->rows.count, sizeof(struct scratch_row), compare_rows);
	for (size_t i = 0; i < report->rows.count; i++) {
		scratch_total_add(&report->all, report->rows.items[i].all);
		scratch_total_add(&report->at_risk, report->rows.items[i].at_risk);
		scratch_total_add(&report->no_copy, report->rows.items[i].no_copy);
	}
}

bool scratch_scan(struct scratch_report *report, const struct storage_context *storage,
	const struct scratch_request *request, struct error *err)
{
	const struct layout *layout = &report->destination.layout;
	struct scratch_run run = {.report = report,
		.storage = storage,
		.request = request,
		.copies = {.storage = storage,
			.destination = &report->destination,
			.progress = count_path,
			.context = &run}};
	struct strlist roots = {0};
	char *named = NULL;
	bool ok = layout_detect(&report->destination.layout, storage, NULL, err) &&
		path_info_get(&report->destination, storage, storage->destination->path, err) &&
		scratch_copies_open(&run.copies, err) &&
		(request->folder == NULL ||
			probe_restore_tilde(storage->remote, request->folder, &named, err)) &&
		(named != NULL ? add_named_root(&roots, layout, storage, named, err)
			       : add_own_roots(&roots, layout, storage, err));

	for (size_t i = 0; ok && i < roots.count; i++)
		ok = scan_folder(&run, roots.items[i], err);
	ok = ok && find_copies(&run, err);
	sort_and_add_up(report);
	scratch_copies_free(&run.copies);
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
	strlist_free(&report->folders);
	path_info_free(&report->destination);
	*report = (struct scratch_report){0};
}
