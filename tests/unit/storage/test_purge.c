#include <criterion/criterion.h>
#include <stdlib.h>
#include <time.h>

#include "ccsync/os/clock.h"
#include "ccsync/storage/purge.h"

static int64_t day(int year, int month, int number)
{
	return timegm(&(struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = number});
}

Test(purge, each_site_goes_by_its_own_clock)
{
	const struct listing_entry entry = {.atime = 10,
		.stamp = {.mtime_ns = 20 * NS_PER_SECOND, .ctime_ns = 30 * NS_PER_SECOND}};
	const struct listing_entry read_lately = {.atime = 40, .stamp = entry.stamp};

	cr_assert_eq(purge_last_use(&(struct site){.purge = SITE_PURGE_ATIME}, &entry), 10);
	cr_assert_eq(purge_last_use(&(struct site){.purge = SITE_PURGE_ATIME_MTIME}, &entry), 20);
	cr_assert_eq(purge_last_use(&(struct site){.purge = SITE_PURGE_ATIME_CTIME}, &entry), 30);
	cr_assert_eq(purge_last_use(&(struct site){.purge = SITE_PURGE_MTIME}, &read_lately), 20);
}

Test(purge, a_monthly_purge_takes_what_was_old_when_the_last_month_ended)
{
	const struct site site = {
		.purge = SITE_PURGE_ATIME, .purge_days = 60, .purge_day_of_month = 15};
	const int64_t noon = SECONDS_PER_DAY / 2;

	cr_assert_eq(purge_deadline(&site, day(2026, 9, 1), day(2026, 11, 3)), day(2026, 11, 15));
	cr_assert_eq(purge_deadline(&site, day(2026, 9, 5), day(2026, 11, 10)), day(2026, 12, 15));
	cr_assert_eq(purge_deadline(&site, 0, day(2026, 12, 15) + noon), day(2026, 12, 15));
	cr_assert_eq(purge_deadline(&site, 0, day(2026, 12, 16)), day(2027, 1, 15));
}

Test(purge, a_file_is_at_risk_from_two_weeks_before_its_period_ends)
{
	const struct site site = {.purge = SITE_PURGE_ATIME, .purge_days = 90};

	cr_assert_not(purge_is_near(&site, day(2026, 1, 1), day(2026, 3, 17)));
	cr_assert(purge_is_near(&site, day(2026, 1, 1), day(2026, 3, 18)));
	cr_assert_eq(purge_deadline(&site, day(2026, 1, 1), day(2026, 3, 18)), day(2026, 4, 1));
	cr_assert_not(purge_is_near(&(struct site){.purge = SITE_PURGE_NEVER}, 0, day(2026, 1, 1)));
}

Test(purge, a_list_may_have_other_columns_and_another_mount_point)
{
	char text[] =
		"a heading\n/scratch/alice/a/plain\r\n/lustre04/scratch/alice/with space 12 2026\n"
		"7,\"/scratch/alice/quoted\",x\n/scratch/bob/his\n";
	struct purge_list listed = {0};

	purge_list_parse(&listed, text, "alice");
	cr_assert(purge_list_has(&listed, "a/plain"));
	cr_assert(purge_list_has(&listed, "with space"));
	cr_assert(purge_list_has(&listed, "quoted"));
	cr_assert_not(purge_list_has(&listed, "plain"));
	cr_assert_not(purge_list_has(&listed, "his"));
	free(listed.items);
}
