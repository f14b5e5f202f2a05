/* --exclude and --include. */
#include "ccsync/tree/filter.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

/* The lines are separated by spaces, and a path that ends in a slash is a folder. */
static enum filter_verdict judge(const char *lines, const char *path)
{
	struct filter filter = {0};
	char *copy = xstrdup(lines), *rest = copy;
	const bool folder = path[strlen(path) - 1] == '/';
	char *bare = xstrndup(path, strlen(path) - folder);

	for (const char *line = NULL; (line = strsep(&rest, " ")) != NULL;)
		cr_assert(filter_add(&filter, (enum filter_kind)line[0], line + 1));

	const enum filter_verdict verdict = filter_judge(&filter, bare, folder);
	filter_free(&filter);
	free(bare);
	free(copy);
	return verdict;
}

Test(filter, enters_an_excluded_folder_only_for_a_later_path_through_it)
{
	cr_assert_eq(judge("-ckpt +*.csv", "ckpt/"), FILTER_OUT);
	cr_assert_eq(judge("-ckpt +**/a.csv", "ckpt/a.csv"), FILTER_OUT);
	cr_assert_eq(judge("-x +ckpt/a/b -ckpt", "ckpt/"), FILTER_OUT);
	cr_assert_eq(judge("-ckpt +ckpt/a/b", "ckpt/a/"), FILTER_PASS);
	cr_assert_eq(judge("-ckpt +ckpt/a/b", "ckpt/other/"), FILTER_OUT);
	cr_assert_eq(judge("-ckpt +ckpt/a/b", "ckpt/a/b/c"), FILTER_IN);
}

Test(filter, searches_no_further_than_a_first_include_can_reach)
{
	cr_assert_eq(judge("+*.csv", "a/b/"), FILTER_PASS);
	cr_assert_eq(judge("+*.csv", "a/b"), FILTER_OUT);
	cr_assert_eq(judge("+runs/*/m.csv", "runs/1/"), FILTER_PASS);
	cr_assert_eq(judge("+runs/*/m.csv", "runs/1/ckpt/"), FILTER_OUT);
}

Test(filter, sees_a_path_from_the_innermost_base)
{
	cr_assert_eq(judge("-/b @a", "a/b"), FILTER_OUT);
	cr_assert_eq(judge("-./b @a", "ab/b"), FILTER_IN);
	cr_assert_eq(judge("-a @a", "a/b"), FILTER_IN);
	cr_assert_eq(judge("-b @a @a/b", "a/b/c"), FILTER_IN);
}

Test(filter, refuses_an_empty_pattern_and_an_unknown_kind)
{
	struct filter filter = {0};

	cr_assert_not(filter_add(&filter, FILTER_EXCLUDE, "/"));
	cr_assert_not(filter_add(&filter, FILTER_INCLUDE, "!"));
	cr_assert_not(filter_add(&filter, (enum filter_kind)'x', "a"));
	cr_assert_eq(filter.lines.count, 0);
}
