#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/files/copy/plan.h"
#include "ccsync/os/clock.h"

#define A_FILE                                                                                     \
	{                                                                                          \
		.type = ENTRY_FILE, .mode = 0644                                                   \
	}
#define A_FOLDER                                                                                   \
	{                                                                                          \
		.type = ENTRY_FOLDER, .mode = 0755                                                 \
	}

static const struct copy_policy upload = {0}, download = {.download = true};
static struct changes changes;

static void forget_changes(void)
{
	free(changes.items);
	changes = (struct changes){0};
}

TestSuite(copy_plan, .fini = forget_changes);

#define PLAN(items, policy)                                                                        \
	(forget_changes(),                                                                         \
		copy_plan(&(struct copy_items){items, COUNT_OF(items)}, policy, &changes))

Test(copy_plan, replaces_what_differs_and_skips_what_is_known_to_be_equal)
{
	struct copy_item items[] = {
		{"s/a", "a", A_FILE, A_FILE, .same = true}, {"s/b", "b", A_FILE, A_FILE}};

	PLAN(items, &upload);
	cr_assert_eq(items[0].verdict, COPY_PRESENT);
	cr_assert_eq(changes.count, 1);
	cr_assert_str_eq(changes.items[0].from, "s/b");
	cr_assert_eq(changes.items[0].mode_rule, MODE_KEEP);
	cr_assert_eq(changes.items[0].expect.type, ENTRY_FILE);
}

Test(copy_plan, preserving_corrects_the_mode_of_an_equal_file)
{
	struct copy_item items[] = {
		{"a", "a", {.type = ENTRY_FILE, .mode = 04755}, A_FILE, .same = true}};

	PLAN(items, &(struct copy_policy){.preserve = true});
	cr_assert_eq(changes.count, 1);
	cr_assert_eq(changes.items[0].kind, CHANGE_ATTRS);
	cr_assert_eq(changes.items[0].mode, 0755);
}

Test(copy_plan, never_replaces_another_type_or_a_read_only_file)
{
	struct copy_item items[] = {
		{"a", "a", A_FOLDER, A_FILE},
		{"a/x", "a/x", A_FILE},
		{"b", "b", A_FILE, A_FOLDER},
		{"c", "c", A_FILE, {.type = ENTRY_SPECIAL, .mode = 0666}},
		{"d", "d", A_FILE, {.type = ENTRY_LINK, .mode = 0777}},
		{"e", "e", A_FILE, {.type = ENTRY_FILE, .mode = 0444}},
	};

	PLAN(items, &upload);
	cr_assert_eq(changes.count, 0);
	for (size_t i = 0; i < COUNT_OF(items); i++)
		cr_assert_eq(items[i].verdict, i == 1 ? COPY_WITH_PARENT : COPY_UNWRITABLE);
}

Test(copy_plan, a_read_only_folder_is_closed_after_it_is_filled)
{
	struct copy_item items[] = {{"a", "a", {.type = ENTRY_FOLDER, .mode = 0555}}};

	PLAN(items, &upload);
	cr_assert_eq(changes.count, 2);
	cr_assert_eq(changes.items[0].mode, 0755);
	cr_assert_eq(changes.items[1].kind, CHANGE_ATTRS);
	cr_assert_eq(changes.items[1].mode, 0555);
}

Test(copy_plan, a_git_folder_comes_down_only_inside_a_new_folder)
{
	struct copy_item items[] = {
		{"", "new", A_FOLDER},
		{"", "new/.git", A_FOLDER},
		{"", "new/.git/config", A_FILE},
		{"", "old", A_FOLDER, A_FOLDER},
		{"", "old/.GIT", A_FOLDER},
		{"", "old/.GIT/config", A_FILE},
		{"", "repo", A_FOLDER, A_FOLDER},
		{"", "repo/.git", A_FOLDER, A_FOLDER},
		{"", "repo/.git/HEAD", A_FILE, A_FILE, .same = true},
		{"", "repo/.git/hooks", A_FOLDER},
		{"", "repo/link", A_FILE, A_FILE, .leads_to_private = true},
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
	struct copy_item items[] = {{"", ".git", A_FOLDER, .top = true}};

	PLAN(items, &download);
	cr_assert_eq(items[0].verdict, COPY_GUARDED);
}

Test(copy_plan, the_clusters_state_never_comes_down)
{
	struct copy_item items[] = {{"", "new", A_FOLDER}, {"", "new/.ccsync", A_FOLDER},
		{"", "new/.ccsync/config", A_FILE}};

	PLAN(items, &download);
	cr_assert_eq(changes.count, 1);
	cr_assert_eq(items[1].verdict, COPY_STATE);
}

Test(copy_plan, of_two_sources_with_one_name_the_last_wins_unless_the_types_differ)
{
	struct copy_item items[] = {{"2/a", "a", A_FILE, .order = 2},
		{"1/a", "a", A_FILE, .order = 1}, {"3/b", "b", A_FOLDER, .order = 3},
		{"4/b", "b", A_FILE, .order = 4}};
	struct copy_items list = {items, COUNT_OF(items)};

	copy_items_sort(&list);
	copy_plan(&list, &upload, &changes);
	cr_assert_eq(changes.count, 1);
	cr_assert_str_eq(changes.items[0].from, "2/a");
	cr_assert_eq(items[1].verdict, COPY_UNWRITABLE);
}

Test(copy_plan, over_sftp_a_large_file_is_compared_only_if_it_is_likely_to_be_equal)
{
	struct copy_item item = {"a", "a", A_FILE, A_FILE};

	item.source.size = item.target.size = 1 << 20;
	cr_assert(copy_worth_comparing(&item, &upload));
	item.source.mtime_ns = 60 * NS_PER_SECOND;
	cr_assert_not(copy_worth_comparing(&item, &upload));
	cr_assert(copy_worth_comparing(&item, &(struct copy_policy){.hash_in_place = true}));
	item.target.size++;
	cr_assert_not(copy_worth_comparing(&item, &(struct copy_policy){.hash_in_place = true}));
}
