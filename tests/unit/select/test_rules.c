/* The matcher against git itself, on seeded random trees. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/base/wildcard.h"
#include "ccsync/os/process.h"
#include "ccsync/select/selection.h"
#include "temp_folder.h"

TestSuite(rules, .init = temp_folder_enter, .fini = temp_folder_leave);

static const char *const names[] = {"a", "b", "ab", "A", "a.c", "b.c", "B.C", ".a", "a b", "a ",
	"#a", "!a", "[a]", "*", "a-1", "]", "\\", "\xc3\xa9"};
static const char *const pieces[] = {"a", "b", "ab", "A", "*", "*", "**", "**", "***", "*.c", "*.C",
	"a*", "*b*", "?", "??", "?.*", "[ab]", "[!a]", "[^b]*", "[a-c].c", "[]]", "[!]]", "[a-]*",
	"[b-a]", "[[:alpha:]]", "*[[:digit:]]", "[[:upper:]]*", "[[:bad:]]", "[[:a]", "[a", "a[/]b",
	"\\#a", "#a", "\\!a", "\\[a]", "\\*", "\\\\", "[\\]]", "a\\ ", "a ", "a b", " a", "?**b",
	"\xc3\xa9", "a\\", ""};

static uint64_t state;

static size_t random_below(size_t limit)
{
	state = state * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(state >> 33) % limit;
}

static void write_rules(const char *folder, const char *name)
{
	struct buf text = {0};
	char *path = path_join(folder, name);

	for (size_t lines = random_below(6); lines > 0; lines--) {
		buf_add_text(&text, random_below(4) == 0 ? "!" : "");
		buf_add_text(&text, random_below(4) == 0 ? "/" : "");
		for (size_t more = random_below(3) * random_below(2); more > 0; more--)
			buf_printf(&text, "%s/", pieces[random_below(12)]);
		buf_add_text(&text, pieces[random_below(COUNT_OF(pieces))]);
		buf_add_text(&text, random_below(5) == 0 ? "/" : "");
		buf_add_text(&text, random_below(5) == 0 ? "\r\n" : "\n");
	}
	temp_folder_write(path, buf_string(&text));
	buf_free(&text);
	free(path);
}

static void make_tree(const char *folder, size_t depth, struct strlist *files)
{
	if (depth == 0 || random_below(3) == 0) {
		write_rules(folder, ".gitignore");
		strlist_take(files, path_join(folder, ".gitignore"));
	}
	for (size_t i = 0; i < 5; i++) {
		char *path = path_join(
			folder, names[random_below(random_below(2) ? 4 : COUNT_OF(names))]);

		if (access(path, F_OK) != 0 && depth < 3 && random_below(2) == 0) {
			cr_assert_eq(mkdir(path, 0777), 0);
			make_tree(path, depth + 1, files);
		} else if (access(path, F_OK) != 0) {
			temp_folder_write(path, "");
			strlist_add(files, path);
		}
		free(path);
	}
}

static struct buf git(const char *const *argv, const struct buf *input)
{
	struct process_result result = {0};
	struct error err;

	cr_assert(process_capture(&(struct process_spec){argv}, input, &result, &err));
	cr_assert_eq(result.status, 0, "%s", buf_string(&result.errors));
	buf_free(&result.errors);
	return result.out;
}

static void track_a_few(const struct strlist *files)
{
	struct buf paths = {0};

	for (size_t i = 0; i < files->count; i++)
		if (random_below(10) == 0)
			buf_text(&paths, files->items[i]);

	struct buf out =
		git((const char *const[]){"git", "update-index", "--add", "-z", "--stdin", NULL},
			&paths);
	buf_free(&out);
	buf_free(&paths);
}

static void compare_with_git(const struct strlist *files, unsigned seed)
{
	struct buf out = git(
		(const char *const[]){"git", "ls-files", "-zco", "--exclude-standard", NULL}, NULL);
	struct strlist seen = {0};
	struct selection selection;
	const char *path = NULL;
	struct error err;

	for (struct reader paths = reader_of(&out); reader_text(&paths, &path);)
		strlist_add(&seen, path);
	cr_assert(
		selection_scan(&selection, &temp_folder_tree, NULL, NULL, &err), "%s", err.message);
	for (size_t i = 0; i < files->count; i++) {
		const bool git_sees = strlist_has(&seen, path = files->items[i]);
		const bool listed = listing_find(&selection.entries, path) != NULL;

		if (listed != git_sees || selection_hides(&selection, path, false) == git_sees)
			cr_assert_fail(
				"seed %u: git %s '%s'", seed, git_sees ? "sees" : "hides", path);
	}
	selection_free(&selection);
	strlist_free(&seen);
	buf_free(&out);
}

static void try_seed(unsigned seed)
{
	/* Files that differ only in case confuse git's index, so those seeds track nothing. */
	const bool fold = seed % 4 == 0;
	char *top = xasprintf("../%u", seed);
	struct strlist files = {0};

	state = seed;
	cr_assert(mkdir(top, 0777) == 0 && chdir(top) == 0);
	temp_folder_make(".git/objects/ .git/refs/");
	temp_folder_write(".git/HEAD", "ref: refs/heads/main\n");
	temp_folder_write(".git/config",
		fold ? "[core]\nrepositoryformatversion = 0\nignorecase = true\n"
		     : "[core]\nrepositoryformatversion = 0\n");
	write_rules(".git/info", "exclude");
	write_rules("../home/.config/git", "ignore");
	make_tree("", 0, &files);
	if (!fold)
		track_a_few(&files);
	free(temp_folder_tree.root);
	temp_folder_tree.root = realpath(".", NULL);
	compare_with_git(&files, seed);
	strlist_free(&files);
	free(top);
}

Test(rules, the_files_are_those_that_git_sees)
{
	const char *more = getenv("CCSYNC_TEST_SEEDS");

	for (unsigned seed = 0; seed < (more != NULL ? strtoul(more, NULL, 10) : 120); seed++)
		try_seed(seed);
}

Test(rules, many_stars_do_not_take_exponential_time, .timeout = 60)
{
	struct buf stars = {0}, name = {0}, deep_stars = {0}, path = {0};

	for (int i = 0; i < 60; i++) {
		buf_add_text(&stars, "*a");
		buf_add_text(&name, "aaaa");
		buf_add_text(&deep_stars, "**/*a/");
		buf_add_text(&path, "aa/aa/aa/");
	}
	cr_assert(wildcard_matches(buf_string(&stars), buf_string(&name), false));
	buf_add_text(&stars, "?b");
	buf_add_text(&deep_stars, "b");
	buf_add_text(&path, "a");
	cr_assert_not(wildcard_matches(buf_string(&stars), buf_string(&name), false));
	cr_assert_not(wildcard_matches(buf_string(&deep_stars), buf_string(&path), false));
	buf_free(&stars);
	buf_free(&name);
	buf_free(&deep_stars);
	buf_free(&path);
}
