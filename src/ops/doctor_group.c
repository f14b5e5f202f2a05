/* Finds and repairs what `rsync -a`, `scp -r` and `mv` do to a group's folder. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/ops/doctor.h"
#include "ccsync/tree/query.h"

enum { ENTRIES_MAX = 1000000, REPAIR_BATCH = 20000 };

struct audit {
	uint32_t uid, gid;
	size_t entries, unreadable, of_others;
	size_t wrong_group, no_setgid;
	struct listing damaged; /* the user's own */
};

static bool lacks_setgid(const struct entry *entry)
{
	return entry->stamp.type == ENTRY_FOLDER && (entry->stamp.mode & S_ISGID) == 0;
}

static void examine(void *context, const struct entry *entry)
{
	struct audit *audit = context;

	audit->entries++;
	if (entry->fault != FAULT_NONE) {
		audit->unreadable++;
	} else if (entry->stamp.type == ENTRY_SPECIAL ||
		(entry->gid == audit->gid && !lacks_setgid(entry))) {
		return;
	} else if (entry->uid != audit->uid) {
		audit->of_others++;
	} else if (audit->damaged.count < ENTRIES_MAX) {
		audit->wrong_group += entry->gid != audit->gid;
		audit->no_setgid += lacks_setgid(entry);
		(void)listing_add(&audit->damaged, entry);
	}
}

static bool inspect(struct audit *audit, struct tree *tree, struct error *err)
{
	static const char *const root[] = {""};
	const struct scan scan = {.folders = root, .folder_count = 1, .limit = ENTRIES_MAX};
	struct listing top = {0};

	listing_free(&audit->damaged);
	*audit = (struct audit){.uid = audit->uid, .gid = audit->gid};
	(void)listing_add_path(&top, "");

	const bool ok = tree_stat(tree, &top, err) && tree_scan(tree, &scan, examine, audit, err);
	if (ok)
		examine(audit, &top.items[0]);
	listing_free(&top);
	return ok;
}

/* A path that cannot be repaired shows in the next inspection, so only the link matters here. */
static bool repair(const struct audit *audit, struct tree *tree, struct error *err)
{
	struct changes changes = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < audit->damaged.count; i++) {
		const struct entry *entry = &audit->damaged.items[i];

		*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_ATTRS,
			.path = entry->path,
			.expect = entry->stamp,
			.set_group = entry->gid != audit->gid,
			.gid = audit->gid,
			.mode_rule = entry->stamp.type == ENTRY_FOLDER ? MODE_EXACT : MODE_KEEP,
			.mode = entry->stamp.mode | S_ISGID};
		if (changes.count == REPAIR_BATCH || i + 1 == audit->damaged.count) {
			ok = tree_change(tree, &changes, err) || err->kind != ERROR_LINK;
			changes.count = 0;
		}
	}
	free(changes.items);
	return ok;
}

static void describe(struct checklist *list, const struct audit *audit, const char *group,
	size_t repaired, bool fix)
{
	struct buf also = {0};

	if (repaired > 0)
		buf_printf(&also, "; repaired %zu path%s", repaired, text_plural(repaired));
	if (audit->unreadable > 0)
		buf_printf(&also, "; %zu could not be read", audit->unreadable);
	if (audit->entries > ENTRIES_MAX)
		buf_printf(&also, "; only the first %d paths were examined", ENTRIES_MAX);
	if (audit->damaged.count > 0)
		checklist_add(list, "group", CHECK_FAILED,
			fix ? "check that you are in that group and that its quota has room"
			    : "run `ccsync doctor --fix`",
			"%zu path%s outside %s and %zu folder%s without setgid, such as ./%s%s",
			audit->wrong_group, text_plural(audit->wrong_group), group,
			audit->no_setgid, text_plural(audit->no_setgid),
			audit->damaged.items[0].path, buf_string(&also));
	else if (audit->of_others > 0)
		checklist_add(list, "group", CHECK_WARNING, "only their owners can repair them",
			"other users have %zu path%s outside %s or without setgid%s",
			audit->of_others, text_plural(audit->of_others), group, buf_string(&also));
	else
		checklist_add(list, "group", CHECK_OK, NULL,
			"all is in %s, and folders have setgid%s", group, buf_string(&also));
	buf_free(&also);
}

static bool audit_destination(struct checklist *list, struct remote *remote,
	const struct path_info *seen, struct audit *audit, bool fix, struct error *err)
{
	struct tree *tree = NULL;
	bool ok =
		remote_tree(remote, seen->probe.resolved, &tree, err) && inspect(audit, tree, err);
	const size_t before = audit->damaged.count;

	if (ok && fix && before > 0)
		ok = repair(audit, tree, err) && inspect(audit, tree, err);
	listing_sort(&audit->damaged);
	if (ok)
		describe(list, audit,
			seen->area == AREA_GROUP ? path_name(seen->landmark->path)
						 : "its parent's group",
			before - MIN_OF(before, audit->damaged.count), fix);
	tree_free(tree);
	listing_free(&audit->damaged);
	return ok;
}

/* Without a shell, the owner of the home folder is the best witness. */
static bool find_uid(
	struct remote *remote, const struct entry *home, uint32_t *uid, struct error *err)
{
	static const char *const argv[] = {"id", "-u", NULL};
	struct process_result result = {0};
	uint64_t number = 0;
	const bool ok = probe_run(remote, argv, &result, err);

	*uid = text_parse_u64(text_trim(buf_string(&result.out)), &number) ? (uint32_t)number
									   : home->uid;
	process_result_free(&result);
	return ok;
}

static void check_future_parent(struct checklist *list, const struct path_info *seen,
	const struct entry *parent, uint32_t gid)
{
	const char *folder = seen->probe.there.resolved;

	if (parent->gid == gid && !lacks_setgid(parent)) {
		checklist_add(list, "group", CHECK_OK, NULL, "%s passes its group on", folder);
		return;
	}

	char *quoted = text_quote(folder);
	char *next =
		xasprintf("there, run `chgrp %" PRIu32 " %s && chmod g+s %s`", gid, quoted, quoted);

	checklist_add(list, "group", CHECK_FAILED, next,
		"%s would not pass the project's group on to the destination", folder);
	free(next);
	free(quoted);
}

bool doctor_check_group(struct checklist *list, struct remote *remote, const struct path_info *seen,
	bool fix, struct error *err)
{
	enum { MODEL, PARENT, HOME };
	char *parent = seen->probe.exists ? path_parent(seen->probe.resolved)
					  : xstrdup(seen->probe.there.resolved);
	const char *const paths[] = {
		[MODEL] = seen->area == AREA_GROUP ? seen->landmark->resolved : parent,
		[PARENT] = parent,
		[HOME] = seen->survey.home};
	struct entry found[COUNT_OF(paths)];
	struct audit audit = {0};
	const bool ok = probe_stat(remote, paths, COUNT_OF(paths), found, err);

	free(parent);
	if (!ok)
		return false;
	audit.gid = found[MODEL].gid;
	if ((found[MODEL].stamp.mode & S_ISGID) == 0)
		checklist_add(list, "group", CHECK_SKIPPED, NULL,
			"the destination is in no group's folder");
	else if (!seen->probe.exists)
		check_future_parent(list, seen, &found[PARENT], audit.gid);
	else
		return find_uid(remote, &found[HOME], &audit.uid, err) &&
			audit_destination(list, remote, seen, &audit, fix, err);
	return true;
}
