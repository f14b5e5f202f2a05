#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ccsync/watch/region.h"
#include "watch/pending.h"

static struct pending pending;

static void leave(void)
{
	pending_free(&pending);
}

TestSuite(pending, .fini = leave);

static void expect_at(double now, const char *expected)
{
	struct strlist region = {0};

	pending_take(&pending, now, &region);

	char *text = strlist_join(&region, " ");
	cr_assert_str_eq(region_is_everything(&region) ? "." : text, expected, "%g: %s", now, text);
	free(text);
	strlist_free(&region);
}

Test(pending, a_save_is_due_within_twenty_milliseconds_and_then_nothing_is)
{
	pending_note(&pending, PENDING_WRITING, "a", 0);
	pending_note(&pending, PENDING_CHANGED, "a", 0.001);
	expect_at(0.002, "");
	expect_at(0.02, "a");
	cr_assert(isinf(pending_due(&pending)));
}

Test(pending, a_backup_waits_for_the_save_that_made_it)
{
	pending_note(&pending, PENDING_CHANGED, "a~", 0);
	pending_note(&pending, PENDING_WRITING, "a", 0.001);
	expect_at(0.05, "");
	pending_note(&pending, PENDING_CHANGED, "a", 0.06);
	expect_at(0.08, "a a~");
}

Test(pending, a_file_that_stays_open_is_taken_late_and_delays_no_other)
{
	for (int tenth = 0; tenth < 300; tenth++) {
		pending_note(&pending, PENDING_WRITING, "log", tenth / 10.0);
		if (tenth == 50)
			pending_note(&pending, PENDING_CHANGED, "a", 5);
		expect_at(tenth / 10.0 + 0.02, tenth == 50 ? "a" : "");
	}
	expect_at(30, "log");
}

Test(pending, an_endless_burst_is_cut_and_becomes_everything)
{
	char name[32];

	for (int i = 0; i < 2000; i++) {
		snprintf(name, sizeof(name), "%d", i);
		pending_note(&pending, PENDING_CHANGED, name, i / 1000.0);
	}
	cr_assert_leq(pending.count, REGION_PATHS_MAX + 1);
	expect_at(1.999, ".");
}

Test(pending, a_folder_waits_for_its_rules_and_covers_what_it_holds)
{
	pending_note(&pending, PENDING_RULES, "src", 0);
	expect_at(0.1, "");
	pending_note(&pending, PENDING_CHANGED, "src/a", 0.4);
	expect_at(0.5, "src");
}
