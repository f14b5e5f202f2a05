/* Joins files/ to the rules of storage/ and config/. */
#include "ccsync/ops/files.h"

#include <stdlib.h>

#include "ccsync/base/braces.h"
#include "ccsync/base/path.h"
#include "ccsync/config/private_paths.h"
#include "ccsync/files/mkdir.h"
#include "ccsync/files/move.h"
#include "ccsync/files/wildcards.h"
#include "ccsync/ops/trash.h"
#include "ccsync/storage/disk_space.h"
#include "ccsync/storage/layout_detect.h"
#include "ccsync/storage/write_check.h"
#include "ccsync/tree/glob.h"

struct target_check {
	struct storage_context storage;
	struct short_text *note;
	bool passed[2];        /* for files, and for a tree */
	struct path_info info; /* of the target, if the last check looked at it */
};

static bool check_target(void *context, const char *path, bool tree, struct error *err)
{
	struct target_check *check = context;

	path_info_free(&check->info);
	check->passed[tree] = check->passed[tree] ||
		write_check_path(&check->storage, path, tree, &check->info, check->note, err);
	return check->passed[tree];
}

static bool check_room(
	void *context, const char *root, uint64_t bytes, uint64_t files, struct error *err)
{
	const struct target_check *check = context;

	return check->info.shown != NULL
		? disk_space_check_at(&check->storage, &check->info, bytes, files, err)
		: disk_space_check(&check->storage, root, bytes, files, err);
}

/* Finding the layout may need the channel for a command, so it cannot wait until a stat is on it.
 */
static bool load_layout(const struct storage_context *storage, struct error *err)
{
	struct layout layout = {0};
	const bool ok = layout_detect_cached(&layout, storage, err);

	layout_free(&layout);
	return ok;
}

/* False unless the host is a project's, and so has a trash. The session borrows all that it has. */
static bool session_of(const struct endpoint *host, struct session *session)
{
	*session = (struct session){.project = host->project,
		.destination = &host->destination,
		.remote = host->remote};
	return host->project.root != NULL && host->destination.path[0] != '\0';
}

/* Previous versions make way for a copy into the destination. What has arrived is not sent again.
 */
static bool upload(const struct copy_request *request, const struct endpoint *host,
	struct copy_report *report, struct error *err)
{
	struct session session;
	const bool inside = session_of(host, &session) &&
		(request->project != NULL ||
			path_below(request->target.path, host->destination.path) != NULL);
	bool ok = copy_run(request, report, err);

	while (inside && (ok ? report->full != FAULT_NONE : err->fault == FAULT_WILL_NOT_FIT) &&
		trash_make_room(&session, SIDE_REMOTE)) {
		copy_report_free(report);
		*report = (struct copy_report){0};
		ok = copy_run(request, report, err);
	}
	if (inside && !ok && err->fault == FAULT_WILL_NOT_FIT)
		trash_add_hint(&session, SIDE_REMOTE, err);
	return ok;
}

bool files_copy(const struct copy_request *request, const struct endpoint *host,
	struct copy_report *report, struct short_text *note, struct error *err)
{
	if (host == NULL) {
		for (size_t i = 0; i < request->source_count; i++)
			if (request->sources[i].remote != NULL &&
				!private_paths_check_download(
					request->sources[i].path, request->target.path, err))
				return false;
		return copy_run(request, report, err);
	}

	struct target_check check = {.storage = endpoint_storage(host), .note = note};
	struct copy_request checked = *request;

	checked.check = (struct location_check){
		.target = check_target, .room = check_room, .context = &check};

	struct layout layout = {0};
	bool ok = layout_detect_cached(&layout, &check.storage, err);

	checked.home = layout.home;
	ok = ok && upload(&checked, host, report, err);
	path_info_free(&check.info);
	layout_free(&layout);
	return ok;
}

/* A full disk ends the copy, so it is the last problem. */
void files_copy_problem(const struct copy_report *report, size_t number,
	const struct endpoint_operand *target, struct error *err)
{
	const struct copy_problem *problem = &report->problems.items[number];

	if (number + 1 == report->problems.count && report->full != FAULT_NONE &&
		target->endpoint != NULL) {
		const struct storage_context storage = endpoint_storage(target->endpoint);
		struct session session;

		(void)disk_space_explain_full(&storage, target->location.path, report->full, err);
		if (session_of(target->endpoint, &session))
			trash_add_hint(&session, SIDE_REMOTE, err);
	} else {
		(void)error_set(err, problem->kind, problem->hint, "%s", problem->message);
	}
}

/* Adds what the first `count` operands match. */
static bool expand(
	const struct endpoints *endpoints, size_t count, struct strlist *paths, struct error *err)
{
	for (size_t i = 0; i < count; i++)
		if (!wildcards_expand(
			    &endpoints->operands[i].location, LOCATION_LINKS_KEPT, paths, err))
			return false;
	return true;
}

bool files_move(const struct endpoints *endpoints, bool replace, struct strlist *moved,
	struct short_text *note, struct error *err)
{
	const struct endpoint_operand *target = &endpoints->operands[endpoints->count - 1];
	struct target_check check = {.storage = endpoint_storage(target->endpoint), .note = note};
	struct strlist protected_paths = {0};
	const struct move_options how = {
		.target = target->location.path,
		.into_folder = true,
		.replace = replace,
		.protected_paths = &protected_paths,
		.check = {.target = check_target, .context = &check},
	};
	const bool ok = expand(endpoints, endpoints->count - 1, moved, err) &&
		load_layout(&check.storage, err) &&
		layout_detect_protected(&check.storage, &protected_paths, err) &&
		move_paths(target->location.remote, moved, &how, err);

	path_info_free(&check.info);
	strlist_free(&protected_paths);
	return ok;
}

bool files_remove(const struct endpoints *endpoints, struct remove_options how, struct error *err)
{
	const struct storage_context storage = endpoint_storage(endpoints->operands[0].endpoint);
	struct strlist paths = {0}, protected_paths = {0};

	how.protected_paths = &protected_paths;

	const bool ok = expand(endpoints, endpoints->count, &paths, err) &&
		layout_detect_protected(&storage, &protected_paths, err) &&
		remove_paths(storage.remote, &paths, &how, err);
	strlist_free(&protected_paths);
	strlist_free(&paths);
	return ok;
}

/* What is yet to be made matches nothing, so of a pattern only the braces count. */
bool files_make_folders(
	const struct endpoints *endpoints, bool parents, struct strlist *made, struct error *err)
{
	struct strlist *spelled = xcalloc(endpoints->count, sizeof(*spelled));
	bool ok = true;

	for (size_t i = 0; ok && i < endpoints->count; i++)
		ok = braces_expand(endpoints->operands[i].location.path, &spelled[i], err);
	for (size_t i = 0; i < endpoints->count; i++) {
		const struct location *typed = &endpoints->operands[i].location;

		for (size_t w = 0; ok && w < spelled[i].count; w++) {
			char *path = tree_glob_unescape(spelled[i].items[w]);

			ok = mkdir_folder(&(struct location){typed->remote, path}, parents, err);
			if (ok)
				strlist_add(made, path);
			free(path);
		}
		strlist_free(&spelled[i]);
	}
	free(spelled);
	return ok;
}
