#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "files/copy/plan.h"

#define A_FILE                                                                                     \
	{                                                                                          \
		.type = STAMP_FILE, .mode = 0644                                                   \
	}
#define A_FOLDER                                                                                   \
	{                                                                                          \
		.type = STAMP_FOLDER, .mode = 0755                                                 \
	}

static const struct copy_policy upload = {0}, download = {.download = true};
static struct changes changes;

static void forget_changes(void)
{
	free(changes.items);
	changes = (struct changes){0};
}

TestSuite(copy_plan, .fini = forget_changes);

#define PLAN(array, policy)                                                                        \
	(forget_changes(),                                                                         \
		copy_plan(&(struct copy_items){.items = (array), .count = COUNT_OF(array)},        \
			policy, &changes))

Test(copy_plan, replaces_what_differs_and_skips_what_is_known_to_be_equal)
{
	struct copy_item items[] = {
		{.from = "s/a", .to = "a", .source = A_FILE, .target = A_FILE, .same = true},
		{.from = "s/b", .to = "b", .source = A_FILE, .target = A_FILE}};

	PLAN(items, &upload);
	cr_assert_eq(items[0].verdict, COPY_PRESENT);
	cr_assert_eq(changes.count, 1);
	cr_assert_str_eq(changes.items[0].from, "s/b");
	cr_assert_eq(changes.items[0].mode_rule, CHANGE_MODE_KEEP);
	cr_assert_eq(changes.items[0].expect.type, STAMP_FILE);
}

Test(copy_plan, preserving_corrects_the_mode_of_an_equal_file)
{
	struct copy_item items[] = {{.from = "a",
		.to = "a",
		.source = {.type = STAMP_FILE, .mode = 04755},
		.target = A_FILE,
		.same = true}};

	PLAN(items, &(struct copy_policy){.preserve = true});
	cr_assert_eq(changes.count, 1);
	cr_assert_eq(changes.items[0].kind, CHANGE_ATTRS);
	cr_assert_eq(changes.items[0].mode, 0755);
}

Test(copy_plan, never_replaces_another_type_or_a_read_only_file)
{
	struct copy_item items[] = {
		{.from = "a", .to = "a", .source = A_FOLDER, .target = A_FILE},
		{.from = "a/x", .to = "a/x", .source = A_FILE},
		{.from = "b", .to = "b", .source = A_FILE, .target = A_FOLDER},
		{.from = "c",
			.to = "c",
			.source = A_FILE,
			.target = {.type = STAMP_SPECIAL, .mode = 0666}},
		{.from = "d",
			.to = "d",
			.source = A_FILE,
			.target = {.type = STAMP_LINK, .mode = 0777}},
		{.from = "e",
			.to = "e",
			.source = A_FILE,
			.target = {.type = STAMP_FILE, .mode = 0444}},
	};

	PLAN(items, &upload);
	cr_assert_eq(changes.count, 0);
	for (size_t i = 0; i < COUNT_OF(items); i++)
		cr_assert_eq(items[i].verdict, i == 1 ? COPY_WITH_PARENT : COPY_UNWRITABLE);
}

Test(copy_plan, a_read_only_folder_is_closed_after_it_is_filled)
{
	struct copy_item items[] = {
		{.from = "a", .to = "a", .source = {.type = STAMP_FOLDER, .mode = 0555}}};

	PLAN(items, &upload);
	cr_assert_eq(changes.count, 2);
	cr_assert_eq(changes.items[0].mode, 0755);
	cr_assert_eq(changes.items[1].kind, CHANGE_ATTRS);
	cr_assert_eq(changes.items[1].mode, 0555);
}

Test(copy_plan, a_git_folder_comes_down_only_inside_a_new_folder)
{
	struct copy_item items[] = {
		{.from = "", .to = "new", .source = A_FOLDER},
		{.from = "", .to = "new/.git", .source = A_FOLDER},
		{.from = "", .to = "new/.git/config", .source = A_FILE},
		{.from = "", .to = "old", .source = A_FOLDER, .target = A_FOLDER},
		{.from = "", .to = "old/.GIT", .source = A_FOLDER},
		{.from = "", .to = "old/.GIT/config", .source = A_FILE},
		{.from = "", .to = "repo", .source = A_FOLDER, .target = A_FOLDER},
		{.from = "", .to = "repo/.git", .source = A_FOLDER, .target = A_FOLDER},
		{.from = "",
			.to = "repo/.git/HEAD",
			.source = A_FILE,
			.target = A_FILE,
			.same = true},
		{.from = "", .to = "repo/.git/hooks", .source = A_FOLDER},
		{.from = "",
			.to = "repo/link",
			.source = A_FILE,
			.target = A_FILE,
			.leads_to_private = true},
	};

	PLAN(items, &download);
	cr_assert_eq(changes.count, 3);
	cr_assert_str_eq(changes.items[2].path, "new/.git/config");
	cr_assert_eq(items[4].verdict, COPY_GUARDED);
	cr_assert_eq(items[7].verdict, COPY_GUARDED);
	cr_assert_eq(items[10].verdict, COPY_GUARDED);
}

Test(copy_plan, a_git_folder_does_not_arrive_by_itself)
{
	struct copy_item items[] = {{.from = "", .to = ".git", .source = A_FOLDER, .top = true}};

	PLAN(items, &download);
	cr_assert_eq(items[0].verdict, COPY_GUARDED);
}

Test(copy_plan, the_clusters_state_never_comes_down)
{
	struct copy_item items[] = {{.from = "", .to = "new", .source = A_FOLDER},
		{.from = "", .to = "new/.ccsync", .source = A_FOLDER},
		{.from = "", .to = "new/.ccsync/config", .source = A_FILE}};

	PLAN(items, &download);
	cr_assert_eq(changes.count, 1);
	cr_assert_eq(items[1].verdict, COPY_STATE);
}

Test(copy_plan, a_path_that_two_operands_give_is_planned_once)
{
	struct copy_item items[] = {{.from = "1/d", .to = "d", .source = A_FOLDER},
		{.from = "a", .to = "a", .source = A_FILE},
		{.from = "2/d", .to = "d", .source = A_FOLDER},
		{.from = "a", .to = "a", .source = A_FILE}};
	struct copy_items list = {.items = items, .count = COUNT_OF(items)};

	copy_items_sort(&list);
	copy_plan(&list, &upload, &changes);
	cr_assert_eq(list.count, 2);
	cr_assert_eq(changes.count, 2);
}

Test(copy_plan, over_sftp_a_large_file_is_compared_only_if_it_is_likely_to_be_equal)
{
	struct copy_item item = {.from = "a", .to = "a", .source = A_FILE, .target = A_FILE};

	item.source.size = item.target.size = 1 << 20;
	cr_assert(copy_worth_comparing(&item, &upload));
	item.source.mtime_ns = 60 * NS_PER_SECOND;
	cr_assert_not(copy_worth_comparing(&item, &upload));
	cr_assert(copy_worth_comparing(&item, &(struct copy_policy){.hash_in_place = true}));
	item.target.size++;
	cr_assert_not(copy_worth_comparing(&item, &(struct copy_policy){.hash_in_place = true}));
}
