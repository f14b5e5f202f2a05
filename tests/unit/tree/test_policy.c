#include <criterion/criterion.h>

#include "ccsync/os/clock.h"
#include "tree/policy.h"

Test(tree_policy, a_lease_expires_after_a_minute_whichever_way_the_clock_went)
{
	cr_assert_not(policy_lease_has_expired(59));
	cr_assert_not(policy_lease_has_expired(-59));
	cr_assert(policy_lease_has_expired(60));
	cr_assert(policy_lease_has_expired(-60));
}

Test(tree_policy, a_file_keeps_the_old_mode_only_if_asked_and_never_its_special_bits)
{
	const struct stamp old = {.type = STAMP_FILE, .mode = 04664}, none = {0};
	struct change change = {.mode_rule = CHANGE_MODE_KEEP, .mode = 02777};

	cr_assert_eq(policy_file_mode(&change, &old, 027), 0664);
	cr_assert_eq(policy_file_mode(&change, &none, 027), 0750);
	change.mode_rule = CHANGE_MODE_MASKED;
	cr_assert_eq(policy_file_mode(&change, &old, 027), 0750);
	change.mode_rule = CHANGE_MODE_EXACT;
	cr_assert_eq(policy_file_mode(&change, &old, 027), 02777);
}

Test(tree_policy, only_the_bits_that_changed_are_set)
{
	const struct stamp old = {.type = STAMP_FILE, .mode = 0604};
	const struct change change = {
		.mode_rule = CHANGE_MODE_KEEP, .mode = 0751, .mode_changed = 0115};

	cr_assert_eq(policy_file_mode(&change, &old, 027), 0710);
	cr_assert_eq(policy_existing_mode(&change, &old, 0), 0711);
}

Test(tree_policy, nobody_gains_when_a_file_gets_another_group)
{
	cr_assert_eq(policy_mode_for_other_group(0664), 0644);
	cr_assert_eq(policy_mode_for_other_group(0750), 0700);
	cr_assert_eq(policy_mode_for_other_group(0604), 0600);
}

Test(tree_policy, a_folder_never_loses_setgid)
{
	const struct change change = {.mode_rule = CHANGE_MODE_EXACT, .mode = 0550};
	const struct stamp folder = {.type = STAMP_FOLDER, .mode = 02775};

	cr_assert_eq(policy_existing_mode(&change, &folder, 0), 02550);
	cr_assert_eq(policy_new_folder_mode(&change, 02700, false), 02750);
	cr_assert_eq(policy_new_folder_mode(&change, 0700, true), 02750);
	cr_assert_eq(policy_new_folder_mode(&change, 0700, false), 0750);
}

Test(tree_policy, a_file_of_the_same_size_is_dated_after_the_one_it_replaces)
{
	const struct stamp old = {.type = STAMP_FILE, .size = 5, .mtime_ns = 100 * NS_PER_SECOND};

	cr_assert_eq(policy_arrival_second(&old, 5, 100, 110), 101);
	cr_assert_eq(policy_arrival_second(&old, 5, 91, 101), 101);
	cr_assert_eq(policy_arrival_second(&old, 5, 90, 100), 90);
	cr_assert_eq(policy_arrival_second(&old, 5, 102, 112), 102);
	cr_assert_eq(policy_arrival_second(&old, 6, 100, 110), 100);
}
