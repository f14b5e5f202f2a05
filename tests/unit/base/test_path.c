#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/base/path.h"

Test(path, tidying_resolves_dots_without_leaving_the_root)
{
	const char *const cases[][2] = {{"a/./b//c/", "a/b/c"}, {"a/../../b", "../b"}, {".", ""},
		{"/../a", "/a"}, {"/a/..", "/"}, {"../../a", "../../a"}};

	for (size_t i = 0; i < sizeof(cases) / sizeof(cases[0]); i++) {
		char *tidy = path_tidy(cases[i][0]);

		cr_assert_str_eq(tidy, cases[i][1]);
		free(tidy);
	}
}

Test(path, a_folder_sorts_just_before_its_content)
{
	cr_assert_lt(path_compare("a", "a/z"), 0);
	cr_assert_lt(path_compare("a/z", "a b"), 0);
	cr_assert_lt(path_compare("a/z", "a\001"), 0);
}

Test(path, paths_that_could_leave_a_tree_are_unsafe)
{
	cr_assert(path_is_safe("") && path_is_safe("a/..b/...") && path_is_safe(".a/b."));
	cr_assert_not(path_is_safe("/a") || path_is_safe("a/../b") || path_is_safe("a//b") ||
		path_is_safe("a/") || path_is_safe("."));
}

Test(path, private_folders_are_known_in_any_case)
{
	cr_assert(path_is_private("a/.GIT/config") && path_is_private(".ccsync"));
	cr_assert_not(path_is_private(".gitignore") || path_is_private("a.git/x"));
}

Test(path, below_respects_name_boundaries)
{
	cr_assert_str_eq(path_below("a/b/c", "a"), "b/c");
	cr_assert_str_eq(path_below("/a", "/"), "a");
	cr_assert_null(path_below("ab", "a"));
}
