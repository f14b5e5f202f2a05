#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/tree/walk.h"
#include "temp_folder.h"

static struct listing found;
static size_t visits;

static void leave(void)
{
	listing_free(&found);
	temp_folder_leave();
}

TestSuite(walk, .init = temp_folder_enter, .fini = leave);

static void collect(void *context, const struct listing_entry *entry)
{
	visits++;
	listing_add(context, entry);
}

static const char *walk_from(const char *folder, struct tree_scan scan)
{
	struct pool *pool = pool_new();
	const int root = open(".", O_RDONLY);

	scan.folders = &folder;
	scan.folder_count = 1;
	listing_free(&found);
	visits = 0;
	walk_scan(&temp_folder_tree, root, pool, &scan, collect, &found);
	listing_sort(&found);
	pool_free(pool);
	close(root);
	return temp_folder_show(&found);
}

Test(walk, reports_every_type_and_follows_no_link)
{
	temp_folder_make("a/b/c empty/");
	temp_folder_shell("ln -s a link && ln -s nowhere dangling && mkfifo pipe");
	cr_assert_str_eq(
		walk_from("", (struct tree_scan){0}), "a/ a/b/ a/b/c dangling@ empty/ link@ pipe|");
	cr_assert_str_eq(listing_find(&found, "link")->link, "a");
	cr_assert(listing_find(&found, "link")->hashed);
	cr_assert_str_eq(walk_from("link", (struct tree_scan){0}), "");
	cr_assert_str_eq(walk_from("link/b", (struct tree_scan){0}), "");
	cr_assert_str_eq(walk_from("missing", (struct tree_scan){0}), "");
}

Test(walk, obeys_depth_glob_limit_and_privacy)
{
	temp_folder_make("a/b/x.log a/y.log a/z .git/config a/.ccsync/config");
	cr_assert_str_eq(
		walk_from("a", (struct tree_scan){.depth = 1}), "a/.ccsync/ a/b/ a/y.log a/z");
	cr_assert_str_eq(
		walk_from("", (struct tree_scan){.name_glob = "*.log"}), "a/b/x.log a/y.log");
	cr_assert_str_eq(walk_from("", (struct tree_scan){.skip_private = true}),
		"a/ a/b/ a/b/x.log a/y.log a/z");
	walk_from("", (struct tree_scan){.limit = 3});
	cr_assert_eq(visits, 3);
}

Test(walk, follows_the_links_that_the_tree_names)
{
	temp_folder_make("real/x");
	temp_folder_shell("ln -s real one && ln -s real two");
	strlist_add(&temp_folder_tree.follow, "one");
	cr_assert_str_eq(walk_from("", (struct tree_scan){0}), "one/ one/x real/ real/x two@");
	cr_assert(listing_find(&found, "one")->followed);
	cr_assert_str_eq(walk_from("one", (struct tree_scan){0}), "one/x");
}

Test(walk, a_loop_of_followed_links_is_a_fault)
{
	temp_folder_make("a/b/");
	temp_folder_shell("ln -s .. a/b/up && ln -s self self");
	temp_folder_tree.follow_all = true;
	cr_assert_str_eq(walk_from("", (struct tree_scan){0}), "a/ a/b/ a/b/up/! self@");
	cr_assert_eq(listing_find(&found, "a/b/up")->fault, FAULT_LOOP);
}

Test(walk, what_cannot_be_read_is_marked_and_the_rest_goes_on)
{
	temp_folder_make("shut/x blind/y open/z");
	temp_folder_shell("chmod 0 shut && chmod 400 blind");
	cr_assert_str_eq(
		walk_from("", (struct tree_scan){0}), "blind/ blind/y?! open/ open/z shut/!");
	cr_assert_str_eq(walk_from("shut", (struct tree_scan){0}), "shut/!");
	cr_assert_eq(found.items[0].fault, FAULT_DENIED);
}

Test(walk, a_folder_whose_content_lies_too_deep_is_a_fault)
{
	struct buf path = {0};

	for (int i = 0; i <= PATH_DEPTH_MAX; i++)
		buf_add_text(&path, "d/");
	temp_folder_make(buf_string(&path));
	buf_free(&path);
	walk_from("", (struct tree_scan){0});
	cr_assert_eq(found.count, PATH_DEPTH_MAX);
	cr_assert_eq(found.items[PATH_DEPTH_MAX - 1].fault, FAULT_TOO_LONG);
}

Test(walk, wide_trees_and_large_folders_need_few_descriptors)
{
	enum { FOLDERS = 150, EACH = 20, LARGE = 700 };
	char path[256];

	for (int i = 0; i < FOLDERS * EACH; i++) {
		snprintf(path, sizeof(path), "%d/%d", i / EACH, i);
		temp_folder_write(path, "");
	}
	for (int i = 0; i < LARGE; i++) {
		snprintf(path, sizeof(path), "%0200d", i);
		temp_folder_write(path, "");
	}
	cr_assert_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){100, 100}), 0);
	walk_from("", (struct tree_scan){0});
	cr_assert_eq(visits, FOLDERS * (EACH + 1) + LARGE);
	cr_assert_eq(found.count, visits);
}
