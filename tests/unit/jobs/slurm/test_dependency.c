#include <criterion/criterion.h>
#include <stdlib.h>

#include "ccsync/base/alloc.h"
#include "jobs/slurm/dependency.h"

/* Job 1 became job 10, job 2 is left out, and the others stay. */
static uint32_t renumber(const void *context, uint32_t number)
{
	(void)context;
	return number == 1 ? 10 : number == 2 ? 0 : number;
}

Test(dependency, renumbering_keeps_all_else)
{
	static const char *const cases[][2] = {{"afterok:1", "afterok:10"}, {"afterok:2", ""},
		{"afterok:2:1_4:3", "afterok:10_4:3"},
		{"after:1+30,singleton", "after:10+30,singleton"},
		{"afterok:2?afterany:1?afternotok:3", "afterany:10?afternotok:3"},
		{"afterok:3,afterok:2", "afterok:3"}, {"singleton", "singleton"}, {"", ""}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *list = dependency_renumber(cases[i][0], renumber, NULL);

		cr_expect_str_eq(list, cases[i][1]);
		free(list);
	}
}
