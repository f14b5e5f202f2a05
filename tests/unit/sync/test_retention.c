/* Which previous versions are kept. */
#include <criterion/criterion.h>
#include <string.h>

#include "ccsync/base/alloc.h"
#include "ccsync/sync/retention.h"

#define MB UINT64_C(1000000)
#define NOW INT64_C(1800000000)
#define AGO(hours) (NOW - (hours)*INT64_C(3600))
#define VERSION(name, bytes, next, hours)                                                          \
	{                                                                                          \
		.path = (name), .size = (bytes), .next_size = (next), .time = AGO(hours)           \
	}

struct row {
	const char *rule;
	struct retention_version versions[4];
	struct retention_job job;
	const char *verdicts; /* Erase, Keep, Protected or in Use */
};

static const struct row rows[] = {
	{.rule = "the newest of each path is kept",
		.versions = {VERSION("a", 9, 9, 1), VERSION("b", 9, 9, 2), VERSION("a", 9, 9, 3)},
		.verdicts = "KKE"},
	{.rule = "for a day",
		.versions = {VERSION("a", 9, 9, 24), VERSION("b", 9, 9, 25),
			VERSION("c", 9, 0, 25)},
		.verdicts = "KEE"},
	{.rule = "less than half does not displace",
		.versions = {VERSION("a", 4, 4, 1), VERSION("a", 9, 4, 2)},
		.verdicts = "KP"},
	{.rule = "half does",
		.versions = {VERSION("a", 5, 5, 1), VERSION("a", 10, 5, 2)},
		.verdicts = "KE"},
	{.rule = "a good version displaces those before the damage",
		.versions = {VERSION("a", 9, 9, 1), VERSION("a", 0, 9, 2), VERSION("a", 9, 0, 3)},
		.verdicts = "KEE"},
	{.rule = "past the limit the oldest go, but not what still fits",
		.versions = {VERSION("a", 600 * MB, 600 * MB, 1),
			VERSION("b", 600 * MB, 600 * MB, 2), VERSION("c", 400 * MB, 400 * MB, 3),
			VERSION("d", 1, 1, 4)},
		.verdicts = "KEKE"},
	{.rule = "what was cut short does not count towards the limit",
		.versions = {VERSION("a", 5000 * MB, 0, 1), VERSION("b", 1000 * MB, 1000 * MB, 2)},
		.verdicts = "PK"},
	{.rule = "all that was replaced under an unfinished job stays",
		.versions = {VERSION("a", 5000 * MB, 5000 * MB, 1), VERSION("a", 9, 9, 90),
			VERSION("a", 9, 9, 101)},
		.job = {AGO(100), RETENTION_UNFINISHED},
		.verdicts = "UUE"},
	{.rule = "until a day after its end",
		.versions = {VERSION("a", 9, 9, 1), VERSION("a", 9, 9, 2), VERSION("a", 9, 9, 90)},
		.job = {AGO(100), AGO(23)},
		.verdicts = "KEP"},
	{.rule = "and no longer",
		.versions = {VERSION("a", 9, 9, 90)},
		.job = {AGO(100), AGO(25)},
		.verdicts = "E"},
	{.rule = "a job that is never heard of again protects for 30 days",
		.versions = {VERSION("a", 9, 9, 720), VERSION("a", 9, 9, 721)},
		.job = {AGO(800), RETENTION_UNFINISHED},
		.verdicts = "UE"},
};

Test(retention, follows_the_table)
{
	for (size_t i = 0; i < COUNT_OF(rows); i++) {
		struct row row = rows[i];
		const struct retention_jobs jobs = {.items = &row.job, .count = row.job.end != 0};
		const size_t count = strlen(row.verdicts);
		char got[COUNT_OF(row.versions) + 1] = "";

		retention_decide(row.versions, count, &jobs, NOW);
		for (size_t v = 0; v < count; v++)
			got[v] = "EKPU"[row.versions[v].verdict];
		cr_expect_str_eq(got, row.verdicts, "%s: %s", row.rule, got);
	}
}
