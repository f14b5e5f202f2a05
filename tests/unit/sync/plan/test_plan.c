#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "sync/plan/hold_removals.h"
#include "sync/plan/plan.h"

static const struct plan_policy push = {.source = SIDE_LOCAL, .removes = true, .now = 1000000};
static const struct plan_policy pull = {.source = SIDE_REMOTE};

/* NULL is absent, "/" a folder, and anything else a file's content. */
static struct record_seen holding(const char *text)
{
	if (text == NULL)
		return (struct record_seen){0};
	if (strcmp(text, "/") == 0)
		return (struct record_seen){.stamp.type = STAMP_FOLDER};
	return (struct record_seen){.stamp = {.size = strlen(text), .type = STAMP_FILE},
		.hash = hash_of(text, strlen(text)),
		.hashed = true};
}

static struct record_row row_of(
	const char *path, const char *base, const char *here, const char *there)
{
	const struct record_seen agreed = holding(base);

	return (struct record_row){.path = path,
		.base = {.hash = agreed.hash, .size = agreed.stamp.size, .type = agreed.stamp.type},
		.seen = {holding(here), holding(there)},
		.history = {.maker = base != NULL ? RECORD_MAKER_LOCAL : RECORD_MAKER_NONE,
			.sent = base != NULL},
		.run.active = true};
}

static struct plan_step *plan_rows(
	struct record_row *rows, size_t count, const struct plan_policy *policy)
{
	struct record record = {.items = rows, .count = count, .capacity = count, .sorted = count};

	record_link(&record);
	return plan_make(&record, policy);
}

Test(plan, follows_the_table_in_both_directions)
{
	static const struct {
		const char *base, *source, *target;
		enum plan_action pushed, pulled;
	} table[] = {
		{NULL, "a", NULL, PLAN_SEND, PLAN_SEND},
		{"a", "b", "a", PLAN_SEND, PLAN_SEND},
		{"a", "a", NULL, PLAN_SEND, PLAN_SEND},
		{"a", "a", "b", PLAN_KEEP, PLAN_KEEP},
		{"a", "b", "b", PLAN_AGREE, PLAN_AGREE},
		{NULL, "b", "b", PLAN_AGREE, PLAN_AGREE},
		{"a", "b", "c", PLAN_CONFLICT, PLAN_CONFLICT},
		{NULL, "a", "b", PLAN_CONFLICT, PLAN_CONFLICT},
		{"/", "/", "a", PLAN_CONFLICT, PLAN_CONFLICT},
		{"/", "a", "/", PLAN_SEND, PLAN_CONFLICT},
		{"a", NULL, "a", PLAN_REMOVE, PLAN_NONE},
		{"a", NULL, "b", PLAN_LEAVE, PLAN_NONE},
		{"a", NULL, NULL, PLAN_FORGET, PLAN_FORGET},
	};

	for (size_t i = 0; i < COUNT_OF(table); i++) {
		const struct record_row up =
			row_of("f", table[i].base, table[i].source, table[i].target);
		const struct record_row down =
			row_of("f", table[i].base, table[i].target, table[i].source);

		cr_expect_eq(plan_decide(&up, &push).action, table[i].pushed, "push, row %zu", i);
		cr_expect_eq(plan_decide(&down, &pull).action, table[i].pulled, "pull, row %zu", i);
	}
}

Test(plan, drops_a_version_only_when_its_maker_replaces_it)
{
	struct record_row row = row_of("f", "a", "b", "a");
	const struct record_row fixed_there = row_of("f", "a", "a", "b");

	cr_assert_not(plan_decide(&row, &push).trash);
	row.history.maker = RECORD_MAKER_NONE;
	cr_assert(plan_decide(&row, &push).trash);
	cr_assert(plan_decide(&fixed_there, &pull).trash);
	cr_assert(plan_decide(
		&fixed_there, &(struct plan_policy){.source = SIDE_LOCAL, .force = true})
			  .trash);
}

Test(plan, an_incomplete_scan_neither_removes_nor_moves)
{
	struct record_row rows[] = {row_of("", "/", "/", "/"), row_of("new", NULL, "a", NULL),
		row_of("old", "a", NULL, "a")};
	struct plan_step *steps =
		plan_rows(rows, COUNT_OF(rows), &(struct plan_policy){.source = SIDE_LOCAL});

	cr_assert_not(steps[1].move);
	cr_assert_eq(steps[2].action, PLAN_NONE);
	free(steps);
}

Test(plan, pairs_each_removal_with_at_most_one_addition)
{
	struct record_row rows[] = {row_of("", "/", "/", "/"), row_of("n1", NULL, "a", NULL),
		row_of("n2", NULL, "a", NULL), row_of("old", "a", NULL, "a")};
	struct plan_step *steps = plan_rows(rows, COUNT_OF(rows), &push);

	cr_assert(steps[1].move && steps[1].reuse == 3 && !steps[2].move);
	cr_assert_eq(steps[3].action, PLAN_MOVED);
	free(steps);
}

Test(plan, nothing_is_written_below_a_conflict)
{
	struct record_row rows[] = {row_of("", "/", "/", "/"), row_of("d", "/", "/", "x"),
		row_of("d/f", NULL, "a", NULL)};
	struct plan_step *steps = plan_rows(rows, COUNT_OF(rows), &push);

	cr_assert_eq(steps[1].action, PLAN_CONFLICT);
	cr_assert_eq(steps[2].action, PLAN_NONE);
	free(steps);
}

Test(plan, only_the_last_days_removals_count_towards_a_hold)
{
	struct record_row rows[] = {row_of("", "/", "/", "/"), row_of("f", "a", NULL, "a")};
	struct record_removal earlier = {
		.time = push.now - 86399, .files = 1, .bytes = HOLD_REMOVALS_BYTES};
	struct record record = {.items = rows,
		.count = 2,
		.capacity = 2,
		.sorted = 2,
		.removals = {.items = &earlier, .count = 1}};
	struct plan_step *steps = plan_make(&record, &push);

	cr_assert_eq(steps[1].action, PLAN_HOLD);
	free(steps);
	earlier.time -= 2;
	steps = plan_make(&record, &push);
	cr_assert_eq(steps[1].action, PLAN_REMOVE);
	free(steps);
}
