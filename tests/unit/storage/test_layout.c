#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/storage/write_check.h"

static struct layout layout;

static void set_up(void)
{
	layout = (struct layout){.user = xstrdup("alice"), .home = xstrdup("/scratch/homes/alice")};
	strlist_add(&layout.variables, "SCRATCH=/fast/alice");
	layout_add(&layout, LAYOUT_HOME, layout.home, layout.home, false);
	layout_add(&layout, LAYOUT_SCRATCH, "/scratch", "/scratch", true);
	layout_add(&layout, LAYOUT_GROUP, "/project/def-prof", "/project/6001", false);
	layout_add(&layout, LAYOUT_NEARLINE, "/nearline", "/nearline", true);
}

static void tear_down(void)
{
	layout_free(&layout);
}

TestSuite(survey, .init = set_up, .fini = tear_down);

Test(survey, the_innermost_landmark_decides_and_names_do_not)
{
	cr_assert_eq(layout_area(&layout, "/scratch/bob/x"), LAYOUT_SCRATCH);
	cr_assert_eq(layout_area(&layout, "/scratch/homes/alice/scratch"), LAYOUT_HOME);
	cr_assert_eq(layout_area(&layout, "/project/6001/scratch"), LAYOUT_GROUP);
	cr_assert_eq(layout_area(&layout, "/scratchpad/x"), LAYOUT_OTHER);
}

Test(survey, a_destination_is_never_a_landmark_nor_above_the_home_nor_on_tape)
{
	const char *const refused[] = {
		"/", "/scratch/homes", "/scratch/homes/alice", "/project/6001", "/nearline/a/b"};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(refused); i++)
		cr_assert_not(
			write_check_destination(&layout, "it", refused[i], &err), "%s", refused[i]);
	cr_assert(write_check_destination(&layout, "it", "/project/6001/shared", &err));
}

Test(survey, a_path_is_expanded_as_far_as_it_is_known)
{
	const struct {
		const char *pattern, *path;
		bool whole;
	} cases[] = {{"~/x", "/scratch/homes/alice/x", true},
		{"/s/{initial}/{user}", "/s/a/alice", true},
		{"${SCRATCH}/$USER", "/fast/alice/alice", true},
		{"$SCRATCH/run-$SLURM_JOB_ID/x", "/fast/alice", false},
		{"$SCRATCH_DIR/x", "", false}, {"${SCRATCH", "", false}, {"a/$", "a", false}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		bool whole = false;
		char *path = layout_expand(&layout, cases[i].pattern, &whole);

		cr_assert_str_eq(path, cases[i].path);
		cr_assert_eq(whole, cases[i].whole);
		free(path);
	}
}
