/* What every tree promises about folders, links, moves, the trash, groups and the lease. */
#include <string.h>
#include <unistd.h>

#include "ccsync/os/clock.h"
#include "rig.h"

#define ANYTHING                                                                                   \
	{                                                                                          \
		.type = STAMP_UNKNOWN                                                              \
	}

static void apply_all(struct change *changes, size_t count)
{
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = count}));
	for (size_t i = 0; i < count; i++)
		cr_assert_eq(changes[i].fault, FAULT_NONE, "%s: %s: %s", rig_name(),
			changes[i].path, fault_text(changes[i].fault));
}

CONTRACT(contract_edit, makes_the_root_with_its_parents_and_its_mode)
{
	struct change changes[] = {{.kind = CHANGE_MKDIR, .path = "", .mode = 0700},
		{.kind = CHANGE_MKDIR, .path = "a", .mode = 0777},
		{.kind = CHANGE_MKDIR, .path = "a/b", .mode = 0775, .mode_rule = CHANGE_MODE_EXACT},
		{.kind = CHANGE_FILE, .path = "a/b/f", .mode = 0666},
		{.kind = CHANGE_FILE, .path = "top", .mode = 0666}};

	rig_reroot("x/root");
	apply_all(changes, COUNT_OF(changes));
	READS(disk_list("x"), "root/ root/a/ root/a/b/ root/a/b/f root/top");
	SAME(disk_mode("x/root/a"), 0750);
	SAME(disk_mode("x/root/a/b"), 0775);
	SAME(changes[1].result.type, STAMP_FOLDER);
	apply_all(changes, 3);
	SAME(disk_mode("x/root"), 0700);
}

CONTRACT(contract_edit, says_why_the_root_cannot_be_made)
{
	temp_folder_shell("mkdir -m 500 shut && touch file");
	rig_reroot("shut/x/root");
	SAME(rig_apply(&(struct change){.kind = CHANGE_MKDIR, .path = "", .mode = 0777}),
		FAULT_DENIED);
	HOLDS(!rig_apply_with((struct tree_apply){.lease = "ours"}));
	HOLDS(strstr(rig.err.message, "shut/x/root: permission denied") != NULL);
	rig_reroot("file/x/root");
	SAME(rig_apply(&(struct change){.kind = CHANGE_MKDIR, .path = "", .mode = 0777}),
		FAULT_NOT_FOLDER);
}

CONTRACT(contract_edit, says_why_a_folder_cannot_be_made_or_removed)
{
	temp_folder_make("file full/f");
	SAME(rig_apply(&(struct change){.kind = CHANGE_MKDIR, .path = "file", .mode = 0777}),
		FAULT_STALE);
	SAME(rig_apply(&(struct change){.kind = CHANGE_MKDIR, .path = "file/d", .mode = 0777}),
		FAULT_NOT_FOLDER);
	SAME(rig_apply(&(struct change){.kind = CHANGE_MKDIR, .path = "gone/d", .mode = 0777}),
		FAULT_MISSING);
	SAME(rig_apply(&(struct change){
		     .kind = CHANGE_MKDIR, .path = rig_keep(xasprintf("%0300d", 0)), .mode = 0777}),
		FAULT_TOO_LONG);
	SAME(rig_apply(&(struct change){.kind = CHANGE_RMDIR, .path = "full"}), FAULT_NOT_EMPTY);
	SAME(rig_apply(&(struct change){.kind = CHANGE_RMDIR, .path = "file"}), FAULT_NOT_FOLDER);
	SAME(rig_apply(&(struct change){.kind = CHANGE_RMDIR, .path = "gone"}), FAULT_NONE);
	SAME(rig_apply(&(struct change){.kind = CHANGE_REMOVE, .path = "full", .expect = ANYTHING}),
		FAULT_NOT_FILE);
	READS(disk_list("."), "file full/ full/f");
}

CONTRACT(contract_edit, removes_only_what_is_expected)
{
	temp_folder_make("edited gone same");

	struct change changes[] = {
		{.kind = CHANGE_REMOVE, .path = "edited", .expect = rig_stamp("edited")},
		{.kind = CHANGE_REMOVE, .path = "gone", .expect = rig_stamp("gone")},
		{.kind = CHANGE_REMOVE, .path = "same", .expect = rig_stamp("same")}};
	temp_folder_shell("echo theirs >edited && rm gone");
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 3}));
	SAME(changes[0].fault, FAULT_STALE);
	SAME(changes[1].fault, FAULT_NONE);
	SAME(changes[2].fault, FAULT_NONE);
	READS(disk_list("."), "edited");
}

CONTRACT(contract_edit, changes_every_type_into_every_other_at_once)
{
	temp_folder_make("f2d f2l d2f/sub/x d2l/x");
	temp_folder_shell("ln -s ../outside l2d && ln -s ../outside l2f && ln -s old l2l");
	(void)rig_stat("d2f d2f/sub d2l");

	struct change changes[] = {
		{.kind = CHANGE_REMOVE, .path = "f2d", .expect = rig_stamp("f2d")},
		{.kind = CHANGE_MKDIR, .path = "f2d", .mode = 0777},
		{.kind = CHANGE_FILE, .path = "f2d/x", .mode = 0666},
		{.kind = CHANGE_LINK, .path = "f2l", .from = "text", .expect = rig_stamp("f2l")},
		{.kind = CHANGE_REMOVE, .path = "d2f/sub/x", .expect = ANYTHING},
		{.kind = CHANGE_CLEAR, .path = "d2f/sub"}, {.kind = CHANGE_CLEAR, .path = "d2f"},
		{.kind = CHANGE_FILE, .path = "d2f", .mode = 0666},
		{.kind = CHANGE_REMOVE, .path = "d2l/x", .expect = ANYTHING},
		{.kind = CHANGE_CLEAR, .path = "d2l"},
		{.kind = CHANGE_LINK, .path = "d2l", .from = "../outside"},
		{.kind = CHANGE_REMOVE, .path = "l2d", .expect = rig_stamp("l2d")},
		{.kind = CHANGE_MKDIR, .path = "l2d", .mode = 0777},
		{.kind = CHANGE_FILE, .path = "l2d/x", .mode = 0666}, rig_file("l2f"),
		{.kind = CHANGE_LINK, .path = "l2l", .from = "new", .expect = rig_stamp("l2l")}};
	apply_all(changes, COUNT_OF(changes));
	READS(disk_list("."), "d2f d2l@ f2d/ f2d/x f2l@ l2d/ l2d/x l2f l2l@");
	READS(disk_text("l2l"), "-> new");
	READS(disk_list("../outside"), "");
}

CONTRACT(contract_edit, does_nothing_through_a_folder_that_became_a_link)
{
	temp_folder_make("d/sub/f d/sub/empty/ inside");
	(void)rig_stat("d d/sub");

	const struct stamp file = rig_stamp("d/sub/f");
	struct change changes[] = {{.kind = CHANGE_REMOVE, .path = "d/sub/f", .expect = file},
		{.kind = CHANGE_MKDIR, .path = "d/sub/new", .mode = 0777},
		{.kind = CHANGE_MKDIR, .path = "d/sub/new/er", .mode = 0777},
		{.kind = CHANGE_MOVE, .path = "taken", .from = "d/sub/f", .from_expect = file},
		{.kind = CHANGE_MOVE, .path = "d/given", .from = "inside", .from_expect = ANYTHING},
		{.kind = CHANGE_LINK, .path = "d/link", .from = "x"},
		{.kind = CHANGE_FILE, .path = "d/sub/f", .expect = file},
		{.kind = CHANGE_FILE, .path = "d/sub/g"},
		{.kind = CHANGE_RMDIR, .path = "d/sub/empty"},
		{.kind = CHANGE_ATTRS,
			.path = "d/sub",
			.expect = ANYTHING,
			.mode_rule = CHANGE_MODE_EXACT,
			.mode = 0777}};
	temp_folder_shell("mv d/sub ../outside && rmdir d && ln -s ../outside d");
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = COUNT_OF(changes)}));
	for (size_t i = 0; i < COUNT_OF(changes); i++)
		SAME(changes[i].fault, FAULT_NOT_FOLDER);
	READS(disk_list("../outside"), "sub/ sub/empty/ sub/f");
	READS(disk_text("../outside/sub/f"), "");
	SAME(disk_mode("../outside/sub"), 0750);
}

CONTRACT(contract_edit, does_nothing_through_a_link_that_it_has_just_made)
{
	temp_folder_make("d/");
	(void)rig_stat("d");

	struct change changes[] = {{.kind = CHANGE_CLEAR, .path = "d"},
		{.kind = CHANGE_LINK, .path = "d", .from = "../outside"},
		{.kind = CHANGE_LINK, .path = "d/link", .from = "x"},
		{.kind = CHANGE_FILE, .path = "d/f", .mode = 0666}};
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = COUNT_OF(changes)}));
	HOLDS(changes[1].fault == FAULT_NONE && changes[2].fault != FAULT_NONE);
	SAME(changes[3].fault, FAULT_NOT_FOLDER);
	READS(disk_list("../outside"), "");
}

CONTRACT(contract_edit, moves_any_type_and_dates_files_by_arrival)
{
	temp_folder_make("file kept folder/f to/");
	temp_folder_shell("ln -s x link && touch -d @1500000000 file kept && touch ../start");

	const ino_t inode = disk_stat("file").st_ino;
	struct change changes[] = {{.kind = CHANGE_MOVE,
					   .path = "to/file",
					   .from = "file",
					   .from_expect = rig_stamp("file")},
		{.kind = CHANGE_MOVE,
			.path = "to/folder",
			.from = "folder",
			.from_expect = rig_stamp("folder")},
		{.kind = CHANGE_MOVE,
			.path = "to/kept",
			.from = "kept",
			.from_expect = ANYTHING,
			.time_rule = CHANGE_TIME_SOURCE},
		{.kind = CHANGE_MOVE,
			.path = "to/link",
			.from = "link",
			.from_expect = rig_stamp("link")}};
	apply_all(changes, COUNT_OF(changes));
	READS(disk_list("."), "to/ to/file to/folder/ to/folder/f to/kept to/link@");
	SAME(disk_stat("to/file").st_ino, inode);
	HOLDS(disk_stat("to/file").st_mtime >= disk_stat("../start").st_mtime - 3);
	SAME(disk_stat("to/kept").st_mtime, 1500000000);

	const struct stamp now = rig_stamp("to/file");
	HOLDS(changes[0].result.type == STAMP_FILE && stamp_matches(&changes[0].result, &now));
}

CONTRACT(contract_edit, moves_only_what_is_expected_onto_what_is_expected)
{
	temp_folder_shell("printf a >a && printf b >b && mkdir d e && touch e/f");

	struct change move = {
		.kind = CHANGE_MOVE, .path = "b", .from = "a", .from_expect = rig_stamp("a")};
	SAME(rig_apply(&move), FAULT_STALE);
	move.expect = rig_stamp("b");
	move.from_expect.size++;
	SAME(rig_apply(&move), FAULT_STALE);
	READS(disk_text("b"), "b");

	const int64_t before = disk_stat("b").st_mtime;
	move.from_expect.size--;
	SAME(rig_apply(&move), FAULT_NONE);
	READS(disk_text("b"), "a");
	HOLDS(disk_stat("b").st_mtime > before);
	SAME(rig_apply(&(struct change){.kind = CHANGE_MOVE,
		     .path = "e",
		     .from = "d",
		     .expect = ANYTHING,
		     .from_expect = ANYTHING}),
		FAULT_NOT_EMPTY);
	SAME(rig_apply(&(struct change){.kind = CHANGE_MOVE,
		     .path = "c",
		     .from = "a",
		     .expect = ANYTHING,
		     .from_expect = ANYTHING}),
		FAULT_MISSING);
	READS(disk_list("."), "b d/ e/ e/f");
}

CONTRACT(contract_edit, keeps_what_it_removes_or_replaces_in_a_private_trash)
{
	temp_folder_shell(
		"mkdir -p d whole/sub && for f in d/removed d/replaced moved over whole/sub/f; do "
		"printf $f >$f; done && ln -s old link");

	struct change changes[] = {
		{.kind = CHANGE_REMOVE, .path = "d/removed", .expect = rig_stamp("d/removed")},
		{.kind = CHANGE_REMOVE, .path = "whole", .expect = rig_stamp("whole")},
		rig_file("d/replaced"), rig_file("d/new"),
		{.kind = CHANGE_LINK, .path = "link", .from = "new", .expect = rig_stamp("link")},
		{.kind = CHANGE_MOVE,
			.path = "over",
			.from = "moved",
			.expect = rig_stamp("over"),
			.from_expect = rig_stamp("moved")}};
	for (size_t i = 0; i < COUNT_OF(changes); i++)
		changes[i].trash = true;
	apply_all(changes, COUNT_OF(changes));
	READS(rig_scan("", (struct tree_scan){.skip_private = true}),
		"d/ d/new d/replaced link@ over");
	READS(disk_list(RIG_TRASH),
		"d/ d/removed d/replaced link@ over whole/ whole/sub/ whole/sub/f");
	READS(disk_text(RIG_TRASH "/d/replaced"), "d/replaced");
	READS(disk_text(RIG_TRASH "/link"), "-> old");
	READS(disk_text(RIG_TRASH "/over"), "over");
	READS(disk_text("over"), "moved");
	READS(disk_text("link"), "-> new");
	SAME(disk_mode(RIG_TRASH), 0700);
}

CONTRACT(contract_edit, destroys_nothing_that_cannot_go_to_the_trash)
{
	temp_folder_shell(
		"printf a >a && printf b >b && mkdir .ccsync && ln -s ../../outside " TREE_TRASH);

	struct change changes[] = {
		{.kind = CHANGE_REMOVE, .path = "a", .expect = ANYTHING}, rig_file("b")};
	changes[0].trash = changes[1].trash = true;
	WORKS(rig_apply_with((struct tree_apply){.changes = changes, .count = 2}));
	HOLDS(changes[0].fault != FAULT_NONE && changes[1].fault != FAULT_NONE);
	HOLDS(!tree_change(rig.tree, &(struct changes){.items = changes, .count = 1}, &rig.err));
	READS(disk_text("a"), "a");
	READS(disk_text("b"), "b");
	READS(disk_list("../outside"), "");
}

CONTRACT(contract_edit, never_replaces_what_is_in_the_trash)
{
	temp_folder_write("f", "second");
	temp_folder_write(RIG_TRASH "/f", "first");
	SAME(rig_apply(&(struct change){
		     .kind = CHANGE_REMOVE, .path = "f", .expect = ANYTHING, .trash = true}),
		FAULT_NONE);
	READS(disk_text(RIG_TRASH "/f"), "first");
	READS(disk_text(RIG_TRASH "/f.1"), "second");
}

CONTRACT(contract_edit, sets_modes_times_and_groups_and_keeps_setgid)
{
	temp_folder_make("d/ f g ../outside/f");
	temp_folder_shell("chmod 2750 d && ln -s ../outside/f link");

	struct change changes[] = {{.kind = CHANGE_ATTRS,
					   .path = "d",
					   .expect = ANYTHING,
					   .mode_rule = CHANGE_MODE_EXACT,
					   .mode = 0700},
		{.kind = CHANGE_ATTRS,
			.path = "f",
			.expect = rig_stamp("f"),
			.mode_rule = CHANGE_MODE_MASKED,
			.mode = 0777},
		{.kind = CHANGE_ATTRS,
			.path = "g",
			.expect = ANYTHING,
			.time_rule = CHANGE_TIME_SOURCE,
			.atime = 1400000000,
			.mtime_ns = 1500000000 * NS_PER_SECOND,
			.set_group = true,
			.gid = rig.other_group},
		{.kind = CHANGE_ATTRS,
			.path = "link",
			.expect = ANYTHING,
			.mode_rule = CHANGE_MODE_EXACT,
			.mode = 0777,
			.set_group = rig.kind != RIG_PLAIN_SFTP,
			.gid = rig.other_group}};
	const struct stat before = disk_stat("f");
	apply_all(changes, COUNT_OF(changes));
	SAME(disk_mode("d"), 02700);
	HOLDS(disk_mode("f") == 0750 && disk_stat("f").st_mtime == before.st_mtime);
	HOLDS(disk_stat("g").st_mtime == 1500000000 && disk_stat("g").st_atime == 1400000000);
	HOLDS(disk_mode("g") == 0640 && disk_stat("g").st_gid == rig.other_group);
	HOLDS(rig.kind == RIG_PLAIN_SFTP || disk_stat("link").st_gid == rig.other_group);
	HOLDS(disk_mode("../outside/f") == 0640 && disk_stat("../outside/f").st_gid == getegid());
}

CONTRACT(contract_edit, gives_all_that_it_makes_the_group_of_a_setgid_root)
{
	struct change changes[] = {{.kind = CHANGE_MKDIR,
					   .path = "exact",
					   .mode_rule = CHANGE_MODE_EXACT,
					   .mode = 0755},
		{.kind = CHANGE_MKDIR, .path = "lost/a", .mode = 0777},
		{.kind = CHANGE_MKDIR, .path = "lost/a/b", .mode = 0777},
		{.kind = CHANGE_FILE, .path = "exact/f"},
		{.kind = CHANGE_FILE, .path = "lost/a/b/f"},
		{.kind = CHANGE_FILE, .path = "lost/f"}, {.kind = CHANGE_FILE, .path = "top"},
		{.kind = CHANGE_LINK, .path = "lost/link", .from = "x"}};

	temp_folder_shell("mkdir lost && chgrp %u . && chmod 2770 .", (unsigned)rig.other_group);
	apply_all(changes, COUNT_OF(changes) - (rig.kind == RIG_PLAIN_SFTP));
	for (size_t i = 0; i < COUNT_OF(changes) - (rig.kind == RIG_PLAIN_SFTP); i++) {
		SAME(disk_stat(changes[i].path).st_gid, rig.other_group);
		SAME((disk_mode(changes[i].path) & S_ISGID) != 0, changes[i].kind == CHANGE_MKDIR);
	}
}

static bool write_as(const char *checkout, const char *path)
{
	return rig_apply_with((struct tree_apply){
		.changes = &(struct change){.kind = CHANGE_FILE, .path = path, .mode = 0666},
		.count = 1,
		.lease = checkout});
}

CONTRACT(contract_lease, makes_the_root_and_ends_as_the_owner)
{
	rig_reroot("x/root");
	WORKS(write_as("one", "f"));
	READS(disk_list("x/root"), ".ccsync/ .ccsync/.gitignore .ccsync/owner@ f");
	READS(disk_text("x/root/.ccsync/.gitignore"), "*\n");
	READS(rig_stat(TREE_OWNER)->items->link, "one");
	WORKS(rig_apply_with((struct tree_apply){.lease = "two"}));
	READS(disk_text("x/root/" TREE_OWNER), "-> two");
	temp_folder_shell("rm -r x");
	WORKS(rig_apply_with((struct tree_apply){.lease = "three"}));
	READS(disk_text("x/root/" TREE_OWNER), "-> three");
}

CONTRACT(contract_lease, yields_to_another_checkout_and_changes_nothing)
{
	temp_folder_shell("mkdir .ccsync && touch old && ln -s theirs " TREE_LEASE);
	for (int tries = 0; tries < 2; tries++) {
		struct change changes[] = {{.kind = CHANGE_FILE, .path = "f"},
			{.kind = CHANGE_REMOVE, .path = "old", .expect = ANYTHING}};

		HOLDS(!rig_apply_with((struct tree_apply){
			.changes = changes, .count = tries + 1, .lease = "ours"}));
		SAME(rig.err.kind, ERROR_CONFLICT);
		SAME(changes[0].fault, FAULT_SKIPPED);
		READS(disk_list("."), ".ccsync/ .ccsync/lease@ old");
		READS(disk_text(TREE_LEASE), "-> theirs");
	}
}

CONTRACT(contract_lease, takes_over_its_own_and_an_expired_one)
{
	temp_folder_shell("mkdir .ccsync && ln -s ours " TREE_LEASE);
	WORKS(write_as("ours", "a"));
	temp_folder_shell("ln -s theirs " TREE_LEASE " && touch -h -d '-90 seconds' " TREE_LEASE);
	WORKS(write_as("ours", "b"));
	READS(disk_list("."), ".ccsync/ .ccsync/owner@ a b");
	READS(disk_text(TREE_OWNER), "-> ours");
}

CONTRACT(contract_lease, is_not_taken_through_a_link)
{
	temp_folder_shell("ln -s ../outside .ccsync");
	HOLDS(!write_as("ours", "f"));
	READS(disk_list("../outside"), "");
	READS(disk_list("."), ".ccsync@");
}

static enum fault hard_link(const char *from, struct stamp expected, const char *to)
{
	return rig_apply(&(struct change){
		.kind = CHANGE_HARD_LINK, .path = to, .from = from, .from_expect = expected});
}

CONTRACT(contract_edit, makes_a_hard_link_only_to_the_file_that_is_expected)
{
	temp_folder_make("a/same edited opened taken");

	const struct stamp same = rig_stamp("a/same"), edited = rig_stamp("edited"),
			   opened = rig_stamp("opened");
	const bool links = rig.kind != RIG_PLAIN_SFTP;

	temp_folder_shell("echo more >> edited && chmod +x opened");
	SAME(hard_link("a/same", same, "second"), links ? FAULT_NONE : FAULT_UNSUPPORTED);
	SAME(hard_link("a/same", same, "a/third"), links ? FAULT_NONE : FAULT_UNSUPPORTED);
	SAME(hard_link("a/same", same, "taken"), FAULT_STALE);
	SAME(hard_link("edited", edited, "none"), FAULT_MISMATCH);
	SAME(hard_link("opened", opened, "none"), FAULT_MISMATCH);
	SAME(hard_link("gone", same, "none"), FAULT_MISSING);
	SAME(disk_stat("a/same").st_nlink, links ? 3 : 1);
	READS(disk_text("none"), "absent");
}

CONTRACT(contract_edit, links_all_the_read_only_files_of_a_folder_or_none)
{
	struct change change = {.kind = CHANGE_LINK_FILES, .path = "new", .from = "old"};
	const bool works = rig.tree->copies_in_place;

	temp_folder_make("old/a old/b old/written old/sub/c new/");
	temp_folder_shell("chmod a-w old/a old/b old/sub/c");

	const struct stamp a = rig_stamp("old/a"), b = rig_stamp("old/b");
	change_add_linked(&change, "b", &b);
	SAME(rig_apply(&change), works ? FAULT_MISMATCH : FAULT_UNSUPPORTED);
	READS(disk_list("new"), "");
	change_add_linked(&change, "a", &a);
	SAME(rig_apply(&change), works ? FAULT_NONE : FAULT_UNSUPPORTED);
	READS(disk_list("new"), works ? "a b" : "");
}

CONTRACT(contract_edit, a_scan_may_pass_over_a_folder_only_if_all_its_names_are_known)
{
	const uint32_t known[] = {tree_name_digest("a"), tree_name_digest("a")};

	temp_folder_make("same/a same/.git more/a more/b");
	READS(rig_scan("same more",
		      (struct tree_scan){.depth = 1, .skip_private = true, .known = known}),
		rig.tree->copies_in_place ? "more/a more/b" : "more/a more/b same/a");
}
