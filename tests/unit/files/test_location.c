#include <criterion/criterion.h>

#include "ccsync/files/location.h"

static void expect(struct location_parts got, const char *root, const char *path)
{
	cr_assert_str_eq(got.root, root);
	cr_assert_str_eq(got.path, path);
	location_parts_free(&got);
}

Test(location, dots_that_climb_stay_in_the_root_for_the_host_to_resolve)
{
	expect(location_split_at_top("a/./b//c/"), "", "a/b/c");
	expect(location_split_at_top("//a"), "/", "a");
	expect(location_split_at_top("scratch/../x/..y"), "scratch/..", "x/..y");
	expect(location_split_at_top(".."), "..", "");
	expect(location_split_at_parent("/a/b/"), "/a", "b");
	expect(location_split_at_parent("../a"), "..", "a");
	expect(location_split_at_parent("/"), "/", "");
}

Test(location, a_path_that_ends_in_dots_has_no_name)
{
	cr_assert(location_has_name("a/") && location_has_name("...") && location_has_name("a/.b"));
	cr_assert_not(location_has_name("") || location_has_name("/") ||
		location_has_name("a/./") || location_has_name("a/.."));
	cr_assert(location_wants_folder("a/") && location_wants_folder("a/."));
	cr_assert_not(location_wants_folder("a"));
}
