#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/transfer/two_way.h"

static const struct listing_entry file = {
	.path = "file", .stamp = {.type = STAMP_FILE, .mode = 04755, .size = 3}};
static const struct listing_entry folder = {
	.path = "folder", .stamp = {.type = STAMP_FOLDER, .mode = 0750}};
static struct changes changes;

static void forget_changes(void)
{
	free(changes.items);
}

TestSuite(two_way, .fini = forget_changes);

Test(two_way, a_folder_in_the_way_of_a_file_goes_to_the_trash_first)
{
	two_way_plan(&file, &folder, false, &(struct two_way_rules){.trash = true}, &changes);
	cr_assert_eq(changes.count, 2);
	cr_assert(changes.items[0].kind == CHANGE_REMOVE && changes.items[0].trash);
	cr_assert_eq(changes.items[0].expect.type, STAMP_FOLDER);
	cr_assert_eq(changes.items[1].kind, CHANGE_FILE);
	cr_assert_eq(changes.items[1].expect.type, STAMP_ABSENT);
}

Test(two_way, a_private_folder_gets_its_mode_only_after_it_is_filled)
{
	const struct two_way_rules rules = {
		.mode_rule = CHANGE_MODE_EXACT, .private_folders = true};

	two_way_plan(&folder, &(struct listing_entry){.path = "new"}, false, &rules, &changes);
	cr_assert_eq(changes.count, 2);
	cr_assert(changes.items[0].kind == CHANGE_MKDIR && changes.items[0].mode == 0700);
	cr_assert(changes.items[1].kind == CHANGE_ATTRS && changes.items[1].mode == 0750);
}

Test(two_way, within_one_tree_a_file_is_copied_in_place)
{
	const struct two_way_rules rules = {
		.one_tree = true, .mode_rule = CHANGE_MODE_EXACT, .file_mode_mask = 01777};

	two_way_plan(&file, &(struct listing_entry){.path = "new"}, false, &rules, &changes);
	cr_assert_eq(changes.count, 1);
	cr_assert(changes.items[0].kind == CHANGE_COPY && changes.items[0].mode == 0755);
	cr_assert_str_eq(changes.items[0].from, "file");
	cr_assert_eq(changes.items[0].time_rule, CHANGE_TIME_SOURCE);
}
