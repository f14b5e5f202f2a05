#include <criterion/criterion.h>

#include "ccsync/storage/quota.h"

#define GIGA UINT64_C(1000000000)

Test(quota, reads_each_shape_of_row)
{
	const struct {
		const char *line, *owner;
		enum layout_area area;
		uint64_t used, limit, files, most_files;
	} cases[] = {
		{"   /home (user alice)      33GB/  50GB         210K/ 500K", "alice", LAYOUT_HOME,
			33 * GIGA, 50 * GIGA, 210000, 500000},
		{"/project (project def-prof)  479GB/1000GB     ->  497K/ 500K", "def-prof",
			LAYOUT_GROUP, 479 * GIGA, 1000 * GIGA, 497000, 500000},
		{"/nearline (project def-prof)  890KB/1000GB    36 /5000", "def-prof",
			LAYOUT_NEARLINE, 890000, 1000 * GIGA, 36, 5000},
		{"/scratch (user alice) ->  0  B/  50GiB       13 / 500K", "alice", LAYOUT_SCRATCH,
			0, UINT64_C(50) << 30, 13, 500000},
		{"/project (group rrg-prof-ad)    54T/75T   1837k/5005k", "rrg-prof-ad",
			LAYOUT_GROUP, 54000 * GIGA, 75000 * GIGA, 1837000, 5005000},
		{"Project (group alice)   5472k/2048k    158/5000k", "alice", LAYOUT_GROUP, 5472000,
			2048000, 158, 5000000},
	};
	struct quota row;

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		cr_assert(quota_parse_row(cases[i].line, &row), "%s", cases[i].line);
		cr_assert_str_eq(row.owner, cases[i].owner);
		cr_assert(row.area == cases[i].area && row.bytes.used == cases[i].used &&
				row.bytes.limit == cases[i].limit &&
				row.files.used == cases[i].files &&
				row.files.limit == cases[i].most_files,
			"%s", cases[i].line);
	}
}

Test(quota, other_lines_are_no_rows)
{
	const char *const lines[] = {"", "--", ")", "Description   Space   # of files",
		"/scratch/alice (alice/alice)     Unable to retrieve quota",
		"/home (user alice) 1GB/2GB", "/home (user alice) 1 2 3 4",
		"/home (user alice) 99999999999999999999999T/1T 1/2"};
	struct quota row;

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		cr_assert_not(quota_parse_row(lines[i], &row), "%s", lines[i]);
}

Test(quota, rounding_never_refuses_what_may_fit)
{
	struct quota row;

	cr_assert(quota_parse_row("/home (user alice) 50GB/50GB 10/10", &row));
	cr_assert(quota_fits(&row.bytes, GIGA / 2));
	cr_assert_not(quota_fits(&row.bytes, 2 * GIGA));
	cr_assert_not(quota_fits(&row.files, 1));
	cr_assert(quota_fits(&(struct quota_usage){.used = 5}, UINT64_MAX), "an unknown limit");
}
