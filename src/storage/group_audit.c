/* Finds and repairs what `rsync -a`, `scp -r` and `mv` do to a group's folder. */
#include "ccsync/storage/group_audit.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/query.h"

enum { REPAIR_BATCH = 20000 };

static bool lacks_setgid(const struct listing_entry *entry)
{
	return entry->stamp.type == STAMP_FOLDER && (entry->stamp.mode & S_ISGID) == 0;
}

static void examine(void *context, const struct listing_entry *entry)
{
	struct group_audit *audit = context;

	audit->entries++;
	if (entry->fault != FAULT_NONE) {
		audit->unreadable++;
	} else if (entry->stamp.type == STAMP_SPECIAL ||
		(entry->gid == audit->gid && !lacks_setgid(entry))) {
		return;
	} else if (entry->uid != audit->uid) {
		audit->of_others++;
	} else if (audit->damaged.count < GROUP_AUDIT_ENTRIES_MAX) {
		audit->wrong_group += entry->gid != audit->gid;
		audit->no_setgid += lacks_setgid(entry);
		(void)listing_add(&audit->damaged, entry);
	}
}

static bool inspect(struct group_audit *audit, struct tree *tree, struct error *err)
{
	static const char *const root[] = {""};
	const struct tree_scan scan = {
		.folders = root, .folder_count = 1, .limit = GROUP_AUDIT_ENTRIES_MAX};
	struct listing top = {0};

	listing_free(&audit->damaged);
	*audit = (struct group_audit){.uid = audit->uid, .gid = audit->gid};
	(void)listing_add_path(&top, "");

	const bool ok = tree_stat(tree, &top, err) && tree_scan(tree, &scan, examine, audit, err);
	if (ok)
		examine(audit, &top.items[0]);
	listing_free(&top);
	return ok;
}

/* A path that cannot be repaired shows in the next inspection, so only the link matters here. */
static bool repair(const struct group_audit *audit, struct tree *tree, struct error *err)
{
	struct changes changes = {0};
	bool ok = true;

	for (size_t i = 0; ok && i < audit->damaged.count; i++) {
		const struct listing_entry *entry = &audit->damaged.items[i];

		*ARRAY_PUSH(&changes) = (struct change){.kind = CHANGE_ATTRS,
			.path = entry->path,
			.expect = entry->stamp,
			.set_group = entry->gid != audit->gid,
			.gid = audit->gid,
			.mode_rule = entry->stamp.type == STAMP_FOLDER ? CHANGE_MODE_EXACT
								       : CHANGE_MODE_KEEP,
			.mode = entry->stamp.mode | S_ISGID};
		if (changes.count == REPAIR_BATCH || i + 1 == audit->damaged.count) {
			ok = tree_change(tree, &changes, err) || err->kind != ERROR_DISCONNECTED;
			changes.count = 0;
		}
	}
	free(changes.items);
	return ok;
}

static bool scan_and_repair(struct group_audit *audit, struct remote *remote, const char *folder,
	bool fix, struct error *err)
{
	struct tree *tree = NULL;
	bool ok = remote_tree(remote, folder, &tree, err) && inspect(audit, tree, err);
	const size_t before = audit->damaged.count;

	if (ok && fix && before > 0)
		ok = repair(audit, tree, err) && inspect(audit, tree, err);
	listing_sort(&audit->damaged);
	audit->result = GROUP_AUDIT_SCANNED;
	audit->repaired = before - MIN_OF(before, audit->damaged.count);
	tree_free(tree);
	return ok;
}

/* Without a shell, takes the owner of the home folder. */
static bool find_uid(
	struct remote *remote, const struct listing_entry *home, uint32_t *uid, struct error *err)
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

bool group_audit_run(struct group_audit *audit, struct remote *remote, const struct path_info *info,
	bool fix, struct error *err)
{
	enum { GROUP, PARENT, HOME };
	char *parent = info->probe.exists ? path_parent(info->probe.resolved)
					  : xstrdup(info->probe.there.resolved);
	const char *const paths[] = {
		[GROUP] = info->area == LAYOUT_GROUP ? info->root->resolved : parent,
		[PARENT] = parent,
		[HOME] = info->layout.home};
	struct listing_entry found[COUNT_OF(paths)];
	const bool ok = probe_stat(remote, paths, COUNT_OF(paths), found, err);

	free(parent);
	*audit = (struct group_audit){.result = GROUP_AUDIT_NO_GROUP};
	if (!ok || (found[GROUP].stamp.mode & S_ISGID) == 0)
		return ok;
	audit->gid = found[GROUP].gid;
	if (info->probe.exists)
		return find_uid(remote, &found[HOME], &audit->uid, err) &&
			scan_and_repair(audit, remote, info->probe.resolved, fix, err);
	audit->result = found[PARENT].gid == audit->gid && !lacks_setgid(&found[PARENT])
		? GROUP_AUDIT_PARENT_OK
		: GROUP_AUDIT_PARENT_WRONG;
	return true;
}
