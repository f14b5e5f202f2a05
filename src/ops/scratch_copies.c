/* Which files at risk have a copy in the project, and the command that rescues the others. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/config/destination.h"
#include "ccsync/ops/scratch.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/local.h"

#define RESCUED "rescued-"

struct search {
	struct scratch_report *report;
	const struct scratch_request *request;
	uint64_t entries;
};

uint64_t scratch_likeness(const struct entry *entry)
{
	const char *whole = path_name(entry->path);
	const char *name = whole + (text_starts_with(whole, RESCUED) ? strlen(RESCUED) : 0);
	const uint64_t parts[] = {hash_of(name, strlen(name)).low, entry->stamp.size,
		(uint64_t)(entry->stamp.mtime_ns / NS_PER_SECOND)};

	return hash_of(parts, sizeof(parts)).low;
}

bool scratch_load_record(
	struct scratch_report *report, const struct storage *storage, struct error *err)
{
	const struct destination *destination = storage->destination;

	if (destination->path[0] == '\0' || report->destination.area != AREA_SCRATCH)
		return true;

	char *file = xasprintf(
		"%s/" TREE_STATE "/remotes/%s/record", storage->project->root, destination->name);
	char *address = destination_address(destination);
	const bool ok = record_load(&report->record, file, address, err);

	free(address);
	free(file);
	return ok;
}

bool scratch_is_synced(const struct scratch_report *report, const char *root, const char *resolved,
	const struct stamp *stamp)
{
	const char *path = path_below(resolved, report->destination.probe.resolved);
	const struct record_row *row = path != NULL ? record_find(&report->record, path) : NULL;

	if (row == NULL || row->base.type != ENTRY_FILE || !row->seen[SIDE_REMOTE].hashed ||
		!hash_equal(row->seen[SIDE_REMOTE].hash, row->base.hash) ||
		!stamp_matches(&row->seen[SIDE_REMOTE].stamp, stamp))
		return false;

	char *local = path_join(root, path);
	struct stat st;
	const bool present = lstat(local, &st) == 0 && S_ISREG(st.st_mode);

	free(local);
	/* A result that came from there is judged like any other file, by its size and mtime. */
	return present && (row->flags & ROW_MADE_THERE) == 0;
}

static int compare_files(const void *left, const void *right)
{
	const struct scratch_file *a = left, *b = right;

	return (a->likeness > b->likeness) - (a->likeness < b->likeness);
}

static void visit(void *context, const struct entry *entry)
{
	struct search *search = context;
	struct scratch_report *report = search->report;
	const struct scratch_file key = {.likeness = scratch_likeness(entry)};
	struct scratch_file *first = report->risks.items, *last = first + report->risks.count - 1;
	struct scratch_file *found =
		bsearch(&key, first, report->risks.count, sizeof(key), compare_files);

	search->request->progress(search->request->context, report->entries + ++search->entries);
	/* Parallel runs write look-alikes, and there is no telling whose copy this is. */
	if (found != NULL && entry->stamp.type == ENTRY_FILE &&
		(found == first || found[-1].likeness != key.likeness) &&
		(found == last || found[1].likeness != key.likeness))
		found->saved = true;
}

static bool search_tree(struct search *search, struct tree *tree, struct error *err)
{
	static const char *const everything[] = {""};
	const struct scan scan = {.folders = everything,
		.folder_count = 1,
		.limit = SCRATCH_LIMIT_DEFAULT,
		.skip_private = true};
	const bool ok = tree_scan(tree, &scan, visit, search, err);

	tree_free(tree);
	return ok;
}

static bool destination_is_safe(const struct scratch_report *report, const struct storage *storage)
{
	return storage->destination->path[0] != '\0' && report->destination.probe.exists &&
		report->destination.area != AREA_SCRATCH;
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

static char *rescue_command(const struct scratch_report *report, const struct storage *storage,
	const struct scratch_row *row, bool on_cluster)
{
	const struct destination *destination = storage->destination;
	const char *inside = destination->path[0] != '\0'
		? path_below(row->path, report->destination.probe.resolved)
		: NULL;
	struct buf command = {0};

	if (inside != NULL) {
		char *local = path_join(
			storage->project->here[0] != '\0' ? storage->project->root : ".", inside);

		buf_printf(&command, "ccsync pull -R %s", destination->name);
		add_path_word(&command, "", local);
		free(local);
	} else if (on_cluster) {
		char *target = path_join(report->destination.probe.resolved, RESCUED);

		buf_printf(&command, "ccsync run -R %s -- cp -R --preserve=timestamps",
			destination->name);
		add_word(&command, "", row->path);
		add_word(&command, target, path_name(row->path));
		free(target);
	} else {
		char *host = xasprintf("%s:", destination->name);

		buf_add_text(&command, "ccsync cp -rp");
		add_path_word(&command, host, row->path);
		add_word(&command, "./" RESCUED, path_name(row->path));
		free(host);
	}
	return buf_detach(&command);
}

static bool search_project(struct search *search, const struct storage *storage, struct error *err)
{
	struct tree *tree = NULL;

	if (storage->project->root != NULL &&
		!search_tree(search, local_tree_new(storage->project->root), err))
		return false;
	return !destination_is_safe(search->report, storage) ||
		(remote_tree(storage->remote, storage->destination->path, &tree, err) &&
			search_tree(search, tree, err));
}

bool scratch_find_copies(struct scratch_report *report, const struct storage *storage,
	const struct scratch_request *request, struct error *err)
{
	struct search search = {.report = report, .request = request};
	enum remote_access access = REMOTE_ACCESS_SFTP;

	if (report->risks.count == 0)
		return true;
	array_sort(report->risks.items, report->risks.count, sizeof(struct scratch_file),
		compare_files);
	if (!search_project(&search, storage, err) || !remote_access(storage->remote, &access, err))
		return false;

	const bool on_cluster =
		access == REMOTE_ACCESS_SHELL && destination_is_safe(report, storage);
	for (size_t i = 0; i < report->risks.count; i++) {
		const struct scratch_file *file = &report->risks.items[i];
		struct scratch_row *row = &report->rows.items[file->row];

		if (file->saved)
			continue;
		tally_add(&row->unsaved, (struct tally){1, file->size});
		if (row->rescue == NULL)
			row->rescue = rescue_command(report, storage, row, on_cluster);
	}
	return true;
}
