#include <criterion/criterion.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/watch/region.h"
#include "ccsync/watch/watcher.h"
#include "temp_folder.h"

enum { PATIENCE_SECONDS = 60 };

static struct watcher *watcher;
static struct watcher_changes seen;
static struct strlist named;
static struct error err;

static void leave(void)
{
	watcher_free(watcher);
	watcher_changes_free(&seen);
	strlist_free(&named);
	temp_folder_leave();
}

TestSuite(watcher, .init = temp_folder_enter, .fini = leave);

/* Gathers changes until the region, which is one of `seen`, covers the path. */
static void await(const struct strlist *region, const char *path)
{
	while (!path_below_any(path, region)) {
		struct watcher_changes more;

		cr_assert(watcher_wait(watcher, PATIENCE_SECONDS, &more, &err), "%s", err.message);
		cr_assert_gt(more.written.count + more.removed.count, 0, "%s never came", path);
		region_add_all(&seen.written, &more.written);
		region_add_all(&seen.removed, &more.removed);
		watcher_changes_free(&more);
	}
}

static void await_and_forget(const char *path)
{
	await(&seen.written, path);
	watcher_changes_free(&seen);
}

/* Also gets past the second look that follows new watches, so that only events tell the rest. */
static void start(void)
{
	cr_assert(watcher_open(&watcher, &temp_folder_tree, &named, &err), "%s", err.message);
	cr_assert(watcher_wait(watcher, 0.1, &seen, &err));
	watcher_changes_free(&seen);
}

Test(watcher, a_save_by_rename_is_one_written_file)
{
	temp_folder_make("src/a");
	start();
	temp_folder_shell(
		"cd src && mv a a~ && echo new >a && rm a~ && echo newer >tmp && mv tmp a");
	await(&seen.written, "src/a");
	cr_assert_eq(seen.written.count, 1);
	cr_assert_eq(seen.removed.count, 0);
}

Test(watcher, what_is_ignored_is_not_reported_until_a_rule_lets_it_in)
{
	temp_folder_make("data/ out/ forced/");
	temp_folder_write(".gitignore", "data/\nforced\n*.log\n");
	temp_folder_shell("git init -q && git add .gitignore && echo out >.git/info/exclude");
	start();
	temp_folder_make("a.log data/x out/y forced/z .a.swp .ccsync/record last");
	await(&seen.written, "last");
	cr_assert_not(path_below_any("a.log", &seen.written) ||
		strlist_has(&seen.written, "data") || strlist_has(&seen.written, ".a.swp") ||
		strlist_has(&seen.written, ".ccsync"));
	temp_folder_write(".ccsyncignore", "!data/\n");
	await(&seen.written, "data/x");
	temp_folder_write(".git/info/exclude", "");
	await(&seen.written, "out/y");
	temp_folder_shell("git add -f forced/z");
	await(&seen.written, "forced/z");
}

Test(watcher, new_and_moved_folders_are_watched_under_their_present_names)
{
	start();
	temp_folder_make("a/b/c/x");
	await_and_forget("a/b/c/x");
	temp_folder_shell("mv a z");
	await(&seen.removed, "a");
	await_and_forget("z");
	cr_assert(watcher_wait(watcher, 0.1, &seen, &err));
	watcher_changes_free(&seen);
	temp_folder_make("z/b/c/y");
	await_and_forget("z/b/c/y");
}

Test(watcher, modes_links_and_types_count_as_changes)
{
	temp_folder_make("run.sh thing/x");
	start();
	temp_folder_shell("chmod +x run.sh && ln -s run.sh link && rm -r thing && touch thing");
	await(&seen.written, "run.sh");
	await(&seen.written, "link");
	await(&seen.written, "thing");
	await(&seen.removed, "thing");
}

Test(watcher, named_paths_are_watched_although_ignored_and_others_are_not)
{
	temp_folder_make("data/x other");
	temp_folder_write(".gitignore", "data/\n");
	strlist_add(&named, "data");
	start();
	temp_folder_write("other", "1");
	temp_folder_write("data/y", "1");
	await(&seen.written, "data/y");
	cr_assert_not(path_below_any("other", &seen.written));
}

Test(watcher, a_change_is_found_although_the_queue_of_events_overflowed)
{
	temp_folder_make("a b quiet/x");
	start();
	/* The kernel keeps 16,384 by default, and merges only repeats. */
	for (int i = 0; i < 20000; i++)
		utimensat(AT_FDCWD, i % 2 ? "a" : "b", NULL, 0);
	temp_folder_write("quiet/x", "new");
	await(&seen.written, "quiet/x");
}

Test(watcher, what_changed_while_the_rules_were_unreadable_is_found_later)
{
	temp_folder_make(".gitignore a");
	start();
	temp_folder_shell("chmod 0 .gitignore && echo new >a");
	cr_assert_not(watcher_wait(watcher, PATIENCE_SECONDS, &seen, &err));
	cr_assert(strstr(err.message, ".gitignore"));
	temp_folder_shell("chmod 644 .gitignore");
	await(&seen.written, "a");
}
