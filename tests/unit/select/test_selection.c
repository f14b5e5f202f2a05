#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/select/selection.h"
#include "temp_folder.h"

#define COMMIT "git -c user.name=alice -c user.email=alice@example.org commit -qm work"

static struct selection chosen;
static struct error err;
static struct buf warnings, reasons;

static void keep_warning(void *context, const struct log_event *event)
{
	buf_add_text(context, event->line);
}

static void enter(void)
{
	temp_folder_enter();
	(void)log_listen((struct log_listener){keep_warning, &warnings});
}

static void leave(void)
{
	selection_free(&chosen);
	buf_free(&warnings);
	buf_free(&reasons);
	temp_folder_leave();
}

TestSuite(selection, .init = enter, .fini = leave);

/* "." stands for the root. */
static struct strlist split(const char *words)
{
	struct strlist list = {0};
	char *copy = xstrdup(words), *rest = NULL;

	for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
		strlist_add(&list, strcmp(word, ".") == 0 ? "" : word);
	free(copy);
	return list;
}

static const char *scan_within(const char *named_words, const char *only_words)
{
	struct strlist named = split(named_words), only = split(only_words);

	selection_free(&chosen);

	const bool ok = selection_scan(&chosen, &temp_folder_tree, &named, &only, &err);
	strlist_free(&named);
	strlist_free(&only);
	return ok ? temp_folder_show(&chosen.entries) : "failed";
}

static const char *scan(const char *named)
{
	return scan_within(named, "");
}

static const char *left_out(void)
{
	reasons.len = 0;
	for (size_t i = 0; i < chosen.left_out.count; i++) {
		const struct selection_left_out *item = &chosen.left_out.items[i];

		if (!item->litter)
			buf_printf(&reasons, "%s%s%s (%s%s)", reasons.len > 0 ? ", " : "",
				item->path, item->folder ? "/" : "", item->why,
				item->partly ? ", partly" : "");
	}
	return buf_string(&reasons);
}

#define EXPECT(actual, expected)                                                                   \
	do {                                                                                       \
		const char *text = (actual);                                                       \
		cr_assert_str_eq(text, expected, "\n got: %s\nwant: %s", text, expected);          \
	} while (0)

Test(selection, gitignore_holds_without_a_repository_and_empty_folders_count)
{
	temp_folder_make("a.py a.log data/x empty/ src/keep.log src/b.log");
	temp_folder_write(".gitignore", "*.log\ndata/\n.gitignore\n");
	temp_folder_write("src/.gitignore", "!keep.log\n");
	EXPECT(scan(""), "a.py empty/ src/ src/keep.log");
	EXPECT(left_out(),
		".gitignore (.gitignore), a.log (.gitignore), data/ (.gitignore), "
		"src/.gitignore (.gitignore), src/b.log (.gitignore)");
}

Test(selection, litter_and_private_files_are_left_out_silently)
{
	temp_folder_make(
		"a __pycache__/a.pyc .DS_Store ._a Thumbs.db a:Zone.Identifier .a.swp .#a #a# "
		".git/config .ccsync/config slurm-logs/x sub/slurm-logs/y .ccsync-1-2.part");
	EXPECT(scan(""), "a sub/ sub/slurm-logs/ sub/slurm-logs/y");
	EXPECT(left_out(), "");
	EXPECT(scan(".git/config .ccsync slurm-logs/x .ccsync-1-2.part .DS_Store"), ".DS_Store");
	temp_folder_write(".ccsyncignore", "!*\n");
	EXPECT(scan_within("", ".git slurm-logs Thumbs.db"), "Thumbs.db");
}

Test(selection, environments_are_known_by_content_and_nothing_lets_them_in)
{
	temp_folder_make("env/tools.py py/pyvenv.cfg py/bin/x c/conda-meta/history renv/activate.R "
			 "renv/library/x library/y .venv/pyvenv.cfg");
	temp_folder_write(".gitignore", ".*\n");
	temp_folder_write(".ccsyncignore", "!py\n!c/**\n");
	EXPECT(scan(""), "env/ env/tools.py library/ library/y renv/ renv/activate.R");
	cr_assert(strstr(left_out(),
		".venv/ (Python environment), c/ (conda environment), "
		"py/ (Python environment), renv/library/ (renv library)"));
	cr_assert(selection_hides(&chosen, "py/bin/x", false));
	EXPECT(scan("py/bin/x c renv/library"), "renv/");
	cr_assert(chosen.left_out.items[0].final);
}

Test(selection, an_environment_made_in_the_root_is_told_from_the_code)
{
	temp_folder_make(
		"pyvenv.cfg bin/python3 bin/activate bin/train lib/python3.12/x lib/model.py");
	EXPECT(scan(""), "bin/ bin/train lib/ lib/model.py");
}

Test(selection, ccsyncignore_has_the_last_word)
{
	temp_folder_make("data/a data/b.tmp docs/x sub/big sub/c.tmp tracked");
	temp_folder_write(".gitignore", "data/\n*.tmp\n!docs\n");
	temp_folder_write(".ccsyncignore", "!data/\ndocs\ntracked\n.*ignore\n");
	temp_folder_write("sub/.ccsyncignore", "/big\n!c.tmp\n");
	temp_folder_shell("git init -q && git add tracked");
	EXPECT(scan(""), "data/ data/a sub/ sub/c.tmp");
}

Test(selection, ccsyncignore_reaches_into_an_ignored_folder_that_it_spells_out)
{
	temp_folder_make(
		"data/raw/x data/deep/small.csv data/deep/large.csv data/none/y out/z.csv");
	temp_folder_write(".gitignore", "data/\nout/\n.*ignore\n");
	temp_folder_write(".ccsyncignore", "!data/*/small.csv\n!z.csv\n");
	EXPECT(scan(""), "data/ data/deep/ data/deep/small.csv");
	cr_assert(strstr(left_out(), "data/ (.gitignore, partly), out/ (.gitignore)"));
	cr_assert_not(selection_hides(&chosen, "data/gone/small.csv", false));
	cr_assert(selection_hides(&chosen, "data/deep/large.csv", false));
	cr_assert(selection_hides(&chosen, "out/z.csv", false));
}

Test(selection, naming_lifts_only_the_rule_that_hides_that_path)
{
	temp_folder_make("a data/x data/x.tmp data/sub/y data/__pycache__/z b.tmp");
	temp_folder_write(".gitignore", "data/\n/data\ndata/sub/**\n*.tmp\n.gitignore\n");
	EXPECT(scan("."), "a");
	EXPECT(scan("data"), "data/ data/sub/ data/x");
	EXPECT(scan("data/sub/y data/x.tmp missing/q"), "data/ data/sub/ data/sub/y data/x.tmp");
	EXPECT(scan(". data"), "a data/ data/sub/ data/x");
	cr_assert_null(strstr(left_out(), "data/ "));
	cr_assert(selection_hides(&chosen, "data/x", false));
}

Test(selection, only_narrows_a_scan_and_lifts_nothing)
{
	temp_folder_make("a/b/c a/b/c.tmp a/d e data/x data/y");
	temp_folder_write(".gitignore", "data/\n*.tmp\n");
	EXPECT(scan_within("", "a/b data/x a/gone"), "a/ a/b/ a/b/c");
	EXPECT(scan_within("", "a/b/c.tmp"), "a/ a/b/");
	EXPECT(scan_within("data", "data/x e"), "data/ data/x");
	EXPECT(scan_within("data/y", "data"), "data/ data/y");
	EXPECT(scan_within("data", "e"), "");
}

Test(selection, a_link_is_looked_through_only_if_the_tree_follows_it)
{
	temp_folder_make("../home/far/x");
	temp_folder_shell("ln -s ../home/far link");
	EXPECT(scan("link/x"), "link@");
	strlist_add(&temp_folder_tree.follow, "link");
	EXPECT(scan("link"), "link/ link/x");
}

Test(selection, only_naming_leads_behind_a_followed_link)
{
	temp_folder_make("../home/far/x ../home/far/secret d/a");
	temp_folder_shell("ln -s ../../home/far d/link");
	strlist_add(&temp_folder_tree.follow, "d/link");
	strlist_add(&temp_folder_tree.follow, "d");
	EXPECT(scan(""), "d/ d/a");
	EXPECT(scan("d d/link/x"), "d/ d/a d/link/ d/link/x");
	EXPECT(scan_within("d", "d/link/secret"), "");
}

Test(selection, tracked_files_are_kept_without_reading_their_ignored_folder)
{
	temp_folder_make("a.log b.log data/deep/kept data/deep/other data/gone/x .DS_Store old/x");
	temp_folder_write(".gitignore", "*.log\ndata\nold\n.gitignore\n");
	temp_folder_shell(
		"git init -q && git add -f a.log data/deep/kept data/gone .DS_Store old && "
		"rm data/gone/x old/x && chmod 100 data data/deep");
	EXPECT(scan(""), ".DS_Store a.log data/ data/deep/ data/deep/kept");
	cr_assert(selection_tracks(&chosen, "data/deep/kept"));
	cr_assert_not(selection_tracks(&chosen, "b.log") || selection_tracks(&chosen, "data"));
	cr_assert_not(selection_hides(&chosen, "data/gone/x", false));
	cr_assert(selection_hides(&chosen, "data/deep/other", false));
	EXPECT(scan_within("", "data/deep"), "data/ data/deep/ data/deep/kept");
}

Test(selection, gits_own_ignore_files_and_settings_count)
{
	temp_folder_make("by-default by-setting by-exclude UPPER");
	temp_folder_write("../home/.config/git/ignore", "by-default\nupper\n");
	EXPECT(scan(""), "UPPER by-exclude by-setting");
	temp_folder_write("../home/mine", "by-setting\nupper\n");
	temp_folder_shell("git config --global core.excludesFile '~/mine'");
	EXPECT(scan(""), "UPPER by-default by-exclude");
	temp_folder_shell("git init -q && git config core.ignoreCase true");
	temp_folder_write(".git/info/exclude", "by-exclude\n!by-setting\n");
	EXPECT(scan(""), "by-default by-setting");
}

Test(selection, a_subfolder_of_a_repository_obeys_the_rules_above_it)
{
	temp_folder_make("a b c d sub/a sub/b");
	temp_folder_shell("cd .. && git init -q && git add project/d");
	temp_folder_write("../.gitignore", "/project/a\nb\nd\n");
	temp_folder_write("../.git/info/exclude", "project/c\n");
	EXPECT(scan(""), "d sub/ sub/a");
}

Test(selection, a_repository_that_ignores_the_whole_project_does_not_empty_it)
{
	temp_folder_make("a b.key");
	temp_folder_shell("cd .. && git init -q");
	temp_folder_write("../.gitignore", "*\n*.key\n!.bashrc\n");
	EXPECT(scan(""), "a");
}

Test(selection, a_linked_work_tree_has_its_own_index_and_the_shared_excludes)
{
	temp_folder_shell("git init -q ../main && cd ../main && touch a && git add a && " COMMIT
			  " && git worktree add -q ../project");
	temp_folder_write("../main/.git/info/exclude", "*.log\n");
	temp_folder_make("b.log c.log");
	temp_folder_shell("git add -f b.log");
	EXPECT(scan(""), "a b.log");
}

Test(selection, submodules_and_nested_repositories_follow_their_own_rules)
{
	temp_folder_make("../lib/kept.o nested/x.log nested/x.o nested/x.big");
	temp_folder_write("../lib/.gitignore", "*.o\n");
	temp_folder_shell("cd ../lib && git init -q && git add -f . && " COMMIT);
	temp_folder_shell(
		"git init -q && git -c protocol.file.allow=always submodule -q add ../lib sub && "
		"git init -q nested && echo '*.o' >nested/.git/info/exclude");
	temp_folder_make("sub/new.o sub/new.log");
	temp_folder_write(".gitignore", "*.log\nsub\n");
	temp_folder_write(".ccsyncignore", "*.big\n.*\n");
	EXPECT(scan(""), "nested/ nested/x.log sub/ sub/kept.o sub/new.log");
	cr_assert(selection_tracks(&chosen, "sub/kept.o"));
}

Test(selection, the_variables_of_a_git_hook_do_not_mislead_it)
{
	temp_folder_make("a.log");
	temp_folder_shell("git init -q && echo '*.log' >.git/info/exclude && git add -f a.log");
	setenv("GIT_DIR", "/nowhere", 1);
	setenv("GIT_INDEX_FILE", "other", 1);
	EXPECT(scan(""), "a.log");
}

Test(selection, the_ignore_files_hold_where_git_is_not_installed)
{
	temp_folder_make("a b.log c.tmp");
	temp_folder_shell(
		"git init -q && echo '*.tmp' >.git/info/exclude && echo '*.log' >.gitignore");
	setenv("PATH", "/nowhere", 1);
	EXPECT(scan(""), ".gitignore a");
}

Test(selection, a_failing_git_stops_the_scan_or_marks_its_folder)
{
	temp_folder_make("a sub/b sub/c.log");
	temp_folder_shell(
		"git init -q sub && echo '*.log' >sub/.gitignore && echo junk >sub/.git/index");
	EXPECT(scan(""), "a sub/! sub/.gitignore sub/b");
	cr_assert(strstr(buf_string(&warnings), "index"));
	temp_folder_shell("echo '[broken' >sub/.git/config");
	EXPECT(scan(""), "a sub/!");
	cr_assert(selection_hides(&chosen, "sub/b", false));
	temp_folder_shell("mv sub/.git .");
	EXPECT(scan(""), "failed");
	cr_assert(strstr(err.message, "bad config line 1"), "%s", err.message);
}

Test(selection, a_repository_that_git_distrusts_is_an_error)
{
	temp_folder_shell("git init -q && touch a");
	setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1", 1);
	EXPECT(scan(""), "failed");
	cr_assert(strstr(err.message, "dubious ownership"), "%s", err.message);
}

Test(selection, nothing_is_taken_from_a_folder_whose_rules_cannot_be_read)
{
	temp_folder_make("a sub/secret sub/.gitignore shut/x ignored/y");
	temp_folder_write(".gitignore", "ignored\n");
	temp_folder_shell("chmod 0 sub/.gitignore shut ignored");
	EXPECT(scan(""), ".gitignore a shut/! sub/!");
	cr_assert(strstr(buf_string(&warnings), "sub/.gitignore: Permission denied"));
	cr_assert(selection_hides(&chosen, "sub/gone", false));
	EXPECT(scan("sub/secret"), "sub/!");
	temp_folder_shell("chmod 0 .gitignore");
	EXPECT(scan(""), "failed");
	temp_folder_shell("chmod 600 .gitignore && chmod 100 .");
	EXPECT(scan(""), "failed");
}

Test(selection, ignore_files_may_be_saved_the_windows_way_but_not_as_utf16)
{
	temp_folder_make("a b c d");
	temp_folder_write(".gitignore",
		"\xef\xbb\xbf"
		"a\r\nb  \r\n\r\n.*\r\nc");
	EXPECT(scan(""), "d");
	temp_folder_shell("printf 'a\\nb\\0\\n\\0' >.ccsyncignore");
	EXPECT(scan(""), "failed");
	cr_assert(strstr(err.message, ".ccsyncignore: line 2"), "%s", err.message);
	temp_folder_write(".ccsyncignore", "# Old Mac\rd");
	EXPECT(scan(""), "failed");
}
