/* What every tree promises about stat, scan, locate and globs. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/text.h"
#include "ccsync/os/clock.h"
#include "ccsync/tree/glob.h"
#include "rig.h"

CONTRACT(contract_stat, tells_each_type_apart)
{
	temp_folder_shell(
		"mkdir d && mkfifo p && ln -s nowhere l && echo hello >f && chmod 751 f && "
		"touch -m -d @1500000000 f && touch -a -d @1400000000 f");

	const struct listing *found = rig_stat("d f f/x gone gone/x l p");
	READS(temp_folder_show(found), "d/ f f/x- gone- gone/x- l@ p|");

	const struct listing_entry *file = listing_find(found, "f"),
				   *link = listing_find(found, "l");
	SAME(file->stamp.size, 6);
	SAME(file->stamp.mode, 0751);
	SAME(file->stamp.mtime_ns, 1500000000 * NS_PER_SECOND);
	SAME(file->stamp.coarse, !rig.tree->hashes_in_place);
	SAME(file->atime, 1400000000);
	HOLDS(file->uid == geteuid() && file->gid == getegid() && !file->hashed);
	READS(link->link, "nowhere");
	HOLDS(link->hashed && hash_equal(link->hash, hash_of("nowhere", 7)));
	READS(disk_list("../home"), "");
}

CONTRACT(contract_stat, lets_other_calls_pass_between_its_halves)
{
	struct listing before = {0};
	struct change change = {.kind = CHANGE_MKDIR, .path = "new", .mode = 0777};

	temp_folder_shell("touch f");
	listing_add_path(&before, "f");
	listing_add_path(&before, "new");
	WORKS(tree_stat_send(rig.tree, &before, &rig.err));
	WORKS(tree_change(rig.tree, &(struct changes){.items = &change, .count = 1, .capacity = 1},
		&rig.err));
	READS(rig_scan("", (struct tree_scan){0}), "f new/");
	WORKS(tree_stat_wait(rig.tree, &before, &rig.err));
	READS(temp_folder_show(&before), rig.tree->host != NULL ? "f new-" : "f new/");
	listing_free(&before);
}

CONTRACT(contract_stat, says_why_a_path_is_unknown)
{
	temp_folder_shell("mkdir shut && touch shut/f && chmod 0 shut");

	const struct listing_entry *entry = rig_stat("shut/f")->items;
	SAME(entry->stamp.type, STAMP_UNKNOWN);
	SAME(entry->fault, FAULT_DENIED);
}

CONTRACT(contract_stat, follows_the_root_and_named_links_only)
{
	temp_folder_shell("mkdir real && ln -s real root && cd real && mkdir d && ln -s d named && "
			  "ln -s d other && ln -s nowhere lost");
	rig_reroot("root");
	strlist_add(&rig.tree->follow, "named");
	strlist_add(&rig.tree->follow, "lost");

	const struct listing *found = rig_stat(" lost named other");
	READS(temp_folder_show(found), "/ lost@ named/ other@");
	HOLDS(found->items[2].followed && !found->items[1].followed && !found->items[3].followed);
}

CONTRACT(contract_stat, finds_nothing_in_a_missing_root)
{
	rig_reroot("not/yet");
	READS(temp_folder_show(rig_stat(" a")), "- a-");
	READS(rig_scan("", (struct tree_scan){0}), "");
}

CONTRACT(contract_stat, keeps_a_hash_only_while_the_stamp_vouches_for_it)
{
	temp_folder_shell(
		"for f in edited grown racy same; do echo old >$f; done; touch -d @1500000000 *");

	struct listing *past = rig_stat("edited grown racy same");
	for (size_t i = 0; i < past->count; i++) {
		past->items[i].hashed = true;
		past->items[i].hash = hash_of("past", 4);
		past->items[i].stamp.racy = strcmp(past->items[i].path, "racy") == 0;
	}
	temp_folder_shell("echo new >edited && echo more >>grown");
	WORKS(tree_stat(rig.tree, past, &rig.err));

	const struct listing_entry *now = past->items;
	HOLDS(now[3].hashed && hash_equal(now[3].hash, hash_of("past", 4)));
	HOLDS(!now[1].hashed && now[1].stamp.size == 9);
	HOLDS(now[0].hashed == rig.tree->hashes_in_place &&
		now[2].hashed == rig.tree->hashes_in_place);
	HOLDS(!rig.tree->hashes_in_place || hash_equal(now[0].hash, hash_of("new\n", 4)));
	HOLDS(!rig.tree->hashes_in_place || hash_equal(now[2].hash, hash_of("old\n", 4)));
}

CONTRACT(contract_stat, sees_a_change_to_a_remembered_listing)
{
	temp_folder_shell("touch a b && ln -s old l");

	struct listing *known = rig_stat("a b l");
	WORKS(tree_remember(rig.tree, &(struct listing){0}, known, &rig.err));
	temp_folder_shell("rm b && ln -sf new l");
	known->remembered = true;
	WORKS(tree_stat(rig.tree, known, &rig.err));
	READS(temp_folder_show(known), "a b- l@");
	READS(known->items[2].link, "new");
}

CONTRACT(contract_stat, answers_listings_in_the_order_they_were_sent)
{
	struct listing first = {0}, second = {0};

	temp_folder_shell("ln -s x 19999 && ln -s y 00007 && mkdir d");
	for (int i = 0; i < 20000; i++)
		(void)listing_add_path(&first, rig_keep(xasprintf("%05d", i)));
	(void)listing_add_path(&second, "d");
	WORKS(tree_stat_send(rig.tree, &first, &rig.err) &&
		tree_stat_send(rig.tree, &second, &rig.err));
	WORKS(tree_stat_wait(rig.tree, &first, &rig.err) &&
		tree_stat_wait(rig.tree, &second, &rig.err));
	READS(first.items[7].link, "y");
	READS(first.items[19999].link, "x");
	SAME(first.items[16391].stamp.type, STAMP_ABSENT);
	READS(temp_folder_show(&second), "d/");
	listing_free(&first);
	listing_free(&second);
}

CONTRACT(contract_scan, obeys_depth_glob_limit_and_privacy)
{
	temp_folder_make("a/b/c.log a/d.txt e.log empty/ .git/HEAD a/.ccsync/x");
	READS(rig_scan("", (struct tree_scan){.skip_private = true}),
		"a/ a/b/ a/b/c.log a/d.txt e.log empty/");
	READS(rig_scan("", (struct tree_scan){.depth = 1}), ".git/ a/ e.log empty/");
	READS(rig_scan("a gone e.log", (struct tree_scan){.depth = 1}), "a/.ccsync/ a/b/ a/d.txt");
	READS(rig_scan("", (struct tree_scan){.name_glob = "*.log"}), "a/b/c.log e.log");

	const char *two = rig_scan("", (struct tree_scan){.limit = 2});
	HOLDS(strchr(two, ' ') != NULL && strchr(two, ' ') == strrchr(two, ' '));
}

CONTRACT(contract_scan, reports_folders_that_it_cannot_read)
{
	temp_folder_make("shut/f blind/f open/f");
	temp_folder_shell("chmod 0 shut && chmod 400 blind");
	READS(rig_scan("open shut", (struct tree_scan){0}), "open/f shut/!");
	HOLDS(strstr(rig_scan("", (struct tree_scan){0}), "open/f shut/!") != NULL);
	HOLDS(strchr(rig_scan("blind", (struct tree_scan){0}), '!') != NULL);
}

CONTRACT(contract_scan, enters_no_link_unasked)
{
	temp_folder_make("../outside/d/secret");
	temp_folder_shell("ln -s ../outside out && mkfifo p");
	READS(rig_scan("", (struct tree_scan){0}), "out@ p|");
	READS(rig_scan("out out/d", (struct tree_scan){0}), "");
	strlist_add(&rig.tree->follow, "out");
	READS(rig_scan("", (struct tree_scan){0}), "out/ out/d/ out/d/secret p|");
	READS(rig_scan("out/d", (struct tree_scan){0}), "out/d/secret");
}

CONTRACT(contract_scan, reports_loops_when_following_all_links)
{
	temp_folder_make("a/f");
	temp_folder_shell("ln -s .. a/up && ln -s f a/same && ln -s self self");
	rig.tree->follow_all = true;
	READS(rig_scan("", (struct tree_scan){0}), "a/ a/f a/same a/up/! self@");
}

CONTRACT(contract_scan, gives_every_name_of_a_large_folder_byte_for_byte)
{
	const char *const odd[] = {"-rf", "a b", "line\nbreak", "\033[2J", "\xff\xfe", "$(x)*[\\"};
	struct listing found = {0};

	for (size_t i = 0; i < COUNT_OF(odd); i++)
		cr_assert_eq(symlink(odd[i], odd[i]), 0);
	temp_folder_shell("seq 700 | xargs touch");
	WORKS(tree_list(rig.tree,
		&(struct tree_scan){.folders = (const char *[]){""}, .folder_count = 1}, &found,
		&rig.err));
	SAME(found.count, 700 + COUNT_OF(odd));
	for (size_t i = 0; i < COUNT_OF(odd); i++)
		READS(listing_find(&found, odd[i])->link, odd[i]);
	listing_free(&found);
}

static const char *matches(const char *pattern)
{
	struct listing found = {0};

	WORKS(tree_glob(rig.tree, pattern, &found, &rig.err));

	const char *shown = temp_folder_show(&found);
	listing_free(&found);
	return shown;
}

CONTRACT(contract_query, globs_match_as_a_shell_would)
{
	temp_folder_make(
		"a.out .b.out r1/x.out r1/deep/y.out r2/x.out r2/.hid/z.out ../outside/w.out");
	temp_folder_shell("ln -s ../outside r3");
	READS(matches("*.out"), "a.out");
	READS(matches(".*.out"), ".b.out");
	READS(matches("r[12]/x.out"), "r1/x.out r2/x.out");
	READS(matches("r?/deep"), "r1/deep/");
	READS(matches("**/*.out"), "a.out r1/deep/y.out r1/x.out r2/x.out");
	READS(matches("r3/*"), "");
	READS(matches("none*/x"), "");
}

CONTRACT(contract_query, erasing_follows_no_link)
{
	struct strlist paths = {0};

	temp_folder_make("d/e/f kept ../outside/precious");
	temp_folder_shell("ln -s ../../outside d/out && ln -s ../outside out && mkfifo d/p");
	strlist_add(&paths, "d");
	strlist_add(&paths, "out");
	strlist_add(&paths, "gone");
	rig.tree->follow_all = true;
	WORKS(tree_erase(rig.tree, &paths, &rig.err));
	READS(disk_list("."), "kept");
	READS(disk_list("../outside"), "precious");
	strlist_free(&paths);
}

CONTRACT(contract_query, a_change_that_fails_names_its_path_and_cause)
{
	struct change edits[] = {{.kind = CHANGE_RMDIR, .path = "full"},
		{.kind = CHANGE_MKDIR, .path = "made", .mode = 0777}};

	temp_folder_make("full/f");
	HOLDS(!tree_change(rig.tree, &(struct changes){.items = edits, .count = 2}, &rig.err));
	HOLDS(text_ends_with(rig.err.message, "/project/full: the folder is not empty"));
	READS(disk_list("."), "full/ full/f made/");
}

CONTRACT(contract_locate, resolves_links_and_measures_the_disk)
{
	const char *const paths[] = {"out", "../home/.", "/", "gone", ""};
	struct tree_place *places = rig_keep(xcalloc(COUNT_OF(paths), sizeof(*places)));

	temp_folder_shell("ln -s ../outside out");
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		places[i].path = paths[i];
	WORKS(tree_locate(rig.tree, places, COUNT_OF(paths), &rig.err));
	READS(places[0].resolved, rig_keep(realpath("../outside", NULL)));
	READS(places[1].resolved, rig_keep(realpath("../home", NULL)));
	READS(places[2].resolved, "/");
	SAME(places[3].fault, FAULT_MISSING);
	READS(places[4].resolved, temp_folder_tree.root);
	SAME(places[0].has_space, rig.kind != RIG_PLAIN_SFTP);
	HOLDS(!places[0].has_space ||
		(places[0].bytes_free > 0 && places[0].bytes_free <= places[0].bytes_total));
	for (size_t i = 0; i < COUNT_OF(paths); i++)
		free(places[i].resolved);
}
