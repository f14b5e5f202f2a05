#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/storage/advice.h"

static struct layout survey;

static void set_up(void)
{
	survey = (struct layout){.user = xstrdup("alice"), .home = xstrdup("/scratch/homes/alice")};
	strlist_add(&survey.variables, "SCRATCH=/fast/alice");
	layout_add(&survey, AREA_HOME, survey.home, survey.home, false);
	layout_add(&survey, AREA_SCRATCH, "/scratch", "/scratch", true);
	layout_add(&survey, AREA_GROUP, "/project/def-prof", "/project/6001", false);
	layout_add(&survey, AREA_NEARLINE, "/nearline", "/nearline", true);
}

static void tear_down(void)
{
	layout_free(&survey);
}

TestSuite(survey, .init = set_up, .fini = tear_down);

Test(survey, the_innermost_landmark_decides_and_names_do_not)
{
	cr_assert_eq(layout_area(&survey, "/scratch/bob/x"), AREA_SCRATCH);
	cr_assert_eq(layout_area(&survey, "/scratch/homes/alice/scratch"), AREA_HOME);
	cr_assert_eq(layout_area(&survey, "/project/6001/scratch"), AREA_GROUP);
	cr_assert_eq(layout_area(&survey, "/scratchpad/x"), AREA_OTHER);
}

Test(survey, a_destination_is_never_a_landmark_nor_above_the_home_nor_on_tape)
{
	const char *const refused[] = {
		"/", "/scratch/homes", "/scratch/homes/alice", "/project/6001", "/nearline/a/b"};
	struct error err;

	for (size_t i = 0; i < COUNT_OF(refused); i++)
		cr_assert_not(advice_check_destination(&survey, "it", refused[i], &err), "%s",
			refused[i]);
	cr_assert(advice_check_destination(&survey, "it", "/project/6001/shared", &err));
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
		char *path = layout_expand(&survey, cases[i].pattern, &whole);

		cr_assert_str_eq(path, cases[i].path);
		cr_assert_eq(whole, cases[i].whole);
		free(path);
	}
}
