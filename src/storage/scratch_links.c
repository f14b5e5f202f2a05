/* The file .ccsync/remotes/NAME/scratch, and the folders and links that it stands for. */
#include "ccsync/storage/scratch_links.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/state_file.h"
#include "ccsync/tree/query.h"

enum { TOP_NAME_BYTES_MAX = 100 };

static const struct state_file_format format = {.name = "scratch", .version = 1};

static char *file_of(const char *root, const struct destination *destination)
{
	return xasprintf("%s/" TREE_STATE "/remotes/%s/scratch", root, destination->name);
}

static bool read_link(struct reader *r, struct scratch_links *links)
{
	const char *folder = NULL, *place = NULL;

	if (!reader_text(r, &folder) || !reader_text(r, &place) || folder[0] == '\0' ||
		!path_is_safe(folder) || probe_tree_path(place) == NULL ||
		strlen(place) <= strlen(folder) + 1 || !text_ends_with(place, folder))
		return false;
	strlist_add(&links->folders, folder);
	strlist_add(&links->places, place);
	return true;
}

bool scratch_links_load(struct scratch_links *links, const char *root,
	const struct destination *destination, struct error *err)
{
	char *file = file_of(root, destination), *address = destination_address(destination);
	struct buf body = {0};
	const char *made_for = NULL;
	const bool ok = state_file_load(&format, file, &body, err);
	struct reader r = reader_of(&body);
	bool whole = true;

	if (reader_text(&r, &made_for) && strcmp(made_for, address) == 0)
		while (whole && r.left > 0)
			whole = read_link(&r, links);
	if (!whole)
		log_warning(
			"%s is damaged; name your folders on scratch to `ccsync push --scratch` "
			"again",
			file);
	buf_free(&body);
	free(address);
	free(file);
	return ok;
}

bool scratch_links_save(const struct scratch_links *links, const char *root,
	const struct destination *destination, struct error *err)
{
	char *file = file_of(root, destination), *address = destination_address(destination);
	struct buf body = {0};

	buf_text(&body, address);
	for (size_t i = 0; i < links->folders.count; i++) {
		buf_text(&body, links->folders.items[i]);
		buf_text(&body, links->places.items[i]);
	}

	const bool ok = state_file_save(&format, file, &body, err);
	buf_free(&body);
	free(address);
	free(file);
	return ok;
}

void scratch_links_drop(struct scratch_links *links, const char *folder)
{
	struct scratch_links kept = {0};

	for (size_t i = 0; i < links->folders.count; i++) {
		if (path_below(links->folders.items[i], folder) == NULL) {
			strlist_add(&kept.folders, links->folders.items[i]);
			strlist_add(&kept.places, links->places.items[i]);
		}
	}
	scratch_links_free(links);
	*links = kept;
}

void scratch_links_free(struct scratch_links *links)
{
	strlist_free(&links->folders);
	strlist_free(&links->places);
}

char *scratch_links_top(const struct layout *layout, const char *resolved)
{
	const struct layout_root *scratch = layout_first(layout, LAYOUT_SCRATCH);
	const char *name = path_name(resolved);

	return scratch == NULL ? NULL
			       : xasprintf("%s/ccsync-%s-%.8s", scratch->resolved,
					 strlen(name) <= TOP_NAME_BYTES_MAX ? name : "project",
					 hash_hex(hash_of(resolved, strlen(resolved))).text);
}

/* ---- Making places and links ---- */

/* A folder that the laptop has gets its mode from there, as in a push. */
static void add_folder(struct changes *changes, const char *root, const char *path)
{
	char *local = path_join(root, path);
	struct stat st;
	const bool here = stat(local, &st) == 0 && S_ISDIR(st.st_mode);

	*ARRAY_PUSH(changes) = (struct change){.kind = CHANGE_MKDIR,
		.path = path,
		.mode = here ? (st.st_mode & 0777) | S_IRWXU : 0777,
		.mode_rule = CHANGE_MODE_MASKED};
	free(local);
}

/* `paths` gets the strings of the changes. */
static void add_parents(
	struct changes *changes, struct strlist *paths, const char *root, const char *folder)
{
	char *above = xstrdup(folder);

	while (path_to_parent(above) && above[0] != '\0') {
		strlist_add(paths, above);
		add_folder(changes, root, paths->items[paths->count - 1]);
	}
	free(above);
}

/* Scratch may be open to users whom the destination keeps out, so the top is private. */
static bool make_on_scratch(const struct storage_context *storage, const char *folder,
	const char *place, bool itself, struct error *err)
{
	char *top = xstrndup(place, strlen(place) - strlen(folder) - 1);
	struct changes changes = {0};
	struct strlist paths = {0};
	struct tree *tree = NULL;

	*ARRAY_PUSH(&changes) = (struct change){
		.kind = CHANGE_MKDIR, .path = "", .mode = S_IRWXU, .mode_rule = CHANGE_MODE_MASKED};
	add_parents(&changes, &paths, storage->project->root, folder);
	if (itself)
		add_folder(&changes, storage->project->root, folder);

	const bool ok =
		remote_tree(storage->remote, top, &tree, err) && tree_change(tree, &changes, err);
	tree_free(tree);
	strlist_free(&paths);
	free(changes.items);
	free(top);
	return ok;
}

bool scratch_links_make_parents(const struct storage_context *storage, const char *folder,
	const char *place, struct error *err)
{
	return make_on_scratch(storage, folder, place, false, err);
}

static bool make_link(const struct storage_context *storage, const char *folder, const char *place,
	struct error *err)
{
	struct changes changes = {0};
	struct strlist parents = {0};
	struct tree *tree = NULL;

	add_folder(&changes, storage->project->root, "");
	add_parents(&changes, &parents, storage->project->root, folder);
	*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_LINK, .path = folder, .from = place};

	bool ok = remote_tree(storage->remote, storage->destination->path, &tree, err);
	if (ok) {
		strlist_add_all(&tree->follow, &parents);
		ok = tree_change(tree, &changes, err);
	}
	tree_free(tree);
	strlist_free(&parents);
	free(changes.items);
	return ok;
}

bool scratch_links_make(const struct storage_context *storage, const char *folder,
	const char *place, bool has_link, struct error *err)
{
	return make_on_scratch(storage, folder, place, true, err) &&
		(has_link || make_link(storage, folder, place, err));
}

/* ---- Checking and repairing them ---- */

bool scratch_links_check_send(struct scratch_links_check *check, const struct scratch_links *links,
	const struct storage_context *storage, struct error *err)
{
	if (links->folders.count == 0)
		return true;
	for (size_t i = 0; i < links->folders.count; i++)
		(void)listing_add_path(&check->found, links->folders.items[i]);
	listing_sort(&check->found);
	if (!remote_tree(storage->remote, storage->destination->path, &check->tree, err))
		return false;
	check->tree->follow_all = true;
	if (tree_stat_send(check->tree, &check->found, err))
		return true;
	tree_free(check->tree);
	check->tree = NULL;
	return false;
}

/* What cannot be examined is left for the push to report. */
static bool needs_repair(const struct listing_entry *entry)
{
	return entry->stamp.type != STAMP_UNKNOWN &&
		!(entry->stamp.type == STAMP_FOLDER && entry->followed);
}

static bool end_check(struct scratch_links_check *check, struct error *err)
{
	const bool ok = check->tree == NULL || tree_stat_wait(check->tree, &check->found, err);

	tree_free(check->tree);
	check->tree = NULL;
	return ok;
}

bool scratch_links_check_wait(struct scratch_links_check *check, bool *broken, struct error *err)
{
	const bool ok = end_check(check, err);

	for (size_t i = 0; ok && i < check->found.count; i++)
		*broken = *broken || needs_repair(&check->found.items[i]);
	listing_free(&check->found);
	return ok;
}

static bool repair(struct scratch_links *links, const struct storage_context *storage,
	const struct listing_entry *entry, struct error *err)
{
	size_t index = 0;

	while (index < links->folders.count &&
		strcmp(links->folders.items[index], entry->path) != 0)
		index++;
	if (index == links->folders.count)
		return true;

	const char *place = links->places.items[index], *name = storage->destination->name;
	const bool has_link = entry->link != NULL && strcmp(entry->link, place) == 0;
	char *local = path_join(storage->project->root, entry->path);
	struct listing_entry there = {0};
	struct stat st;
	const bool here = lstat(local, &st) == 0;

	free(local);
	if (!probe_stat(storage->remote, &place, 1, &there, err))
		return false;
	if (has_link ||
		(entry->stamp.type == STAMP_ABSENT && (here || there.stamp.type != STAMP_ABSENT))) {
		if (there.stamp.type == STAMP_ABSENT)
			log_note("%s was gone from scratch, so %s:%s is made again", entry->path,
				name, place);
		else
			log_note("%s is a symlink to %s:%s again", entry->path, name, place);
		return scratch_links_make(storage, entry->path, place, has_link, err);
	}
	log_note("%s is no longer a symlink to %s:%s, and is an ordinary path from now on",
		entry->path, name, place);
	scratch_links_drop(links, entry->path);
	return scratch_links_save(links, storage->project->root, storage->destination, err);
}

bool scratch_links_repair(
	struct scratch_links *links, const struct storage_context *storage, struct error *err)
{
	struct scratch_links_check check = {0};
	bool ok = scratch_links_check_send(&check, links, storage, err) && end_check(&check, err);

	for (size_t i = 0; ok && i < check.found.count; i++)
		if (needs_repair(&check.found.items[i]))
			ok = repair(links, storage, &check.found.items[i], err);
	listing_free(&check.found);
	return ok;
}
