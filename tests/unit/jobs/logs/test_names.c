#include <criterion/criterion.h>
#include <fnmatch.h>
#include <stdlib.h>

#include "ccsync/base/strlist.h"
#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/slurm/log_pattern.h"

static const struct pattern_values task_7 = {.number = 70,
	.raw = 74,
	.index = 7,
	.restarts = 1,
	.array = true,
	.name = "n%j*",
	.user = "alice",
	.host = "node1"};

Test(job_logs, patterns_expand_as_they_do_on_the_node)
{
	const char *const cases[][2] = {{"%j %J %A %a", "74 74 70 7"},
		{"%x-%u-%N", "n%j*-alice-node1"}, {"%3t-%3n-%3s", "000-000-batch"},
		{"%4a-%06j-%12j", "0007-000074-0000000074"}, {"%4x", "n%j*"}, {"o-%%", "o-%"},
		{"o-%%j", "o-%j"}, {"o-%z", "o-%z"}, {"o-%", "o-%"}, {"o-%4z", "o-4z"},
		{"o-\\%j", "o-%j"}, {"a\\b-%j", "ab-%j"}, {"o-\\\\%j-%u", "o-\\%j-%u"},
		{"$USER-%j", "$USER-74"}, {"%b-%r", "7-1"}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *name = pattern_expand(cases[i][0], &task_7),
		     *glob = pattern_glob(cases[i][0], &task_7);

		cr_assert_str_eq(name, cases[i][1]);
		cr_assert_eq(fnmatch(glob, name, 0), 0, "%s against %s", glob, name);
		free(name);
		free(glob);
	}
}

Test(job_logs, what_differs_between_versions_is_a_wildcard_and_a_name_is_not)
{
	char *glob = pattern_glob("%x-%N-%b-%r-%S-%j", &task_7);

	cr_assert_null(pattern_expand("%S", &task_7));
	cr_assert_eq(fnmatch(glob, "n%j*-box-%b-%r-%S-74", 0), 0);
	cr_assert_eq(fnmatch(glob, "n%j*-node1-7-0-s8FXJ2-74", 0), 0);
	cr_assert_neq(fnmatch(glob, "n%jX-box-7-0-s-74", 0), 0);
	cr_assert_not(pattern_is_unique("%%j-%x") || pattern_is_unique("\\a%j") ||
		pattern_is_unique("%a"));
	free(glob);
}

static char *local_names(const char *out, const char *err)
{
	struct job job;
	struct strlist names = {0};

	job_init(&job, 70);
	job.kind = JOB_ARRAY;
	job.naming = JOB_NAMING_KNOWN;
	job.folder = "/w";
	job.patterns[JOB_STREAM_OUT] = out;
	job.patterns[JOB_STREAM_ERR] = err;
	cr_assert(tasks_add_range(&job.tasks, &(struct job_task){.ran = true}, "1-2"));
	*ARRAY_PUSH(&job.wanted) = job_id_whole(70);
	log_find_by_patterns(&job);
	for (size_t i = 0; i < job.logs.count; i++)
		strlist_add(&names, job.logs.items[i].name);

	char *text = strlist_join(&names, " ");
	strlist_free(&names);
	job_free(&job);
	return text;
}

Test(job_logs, copies_get_distinct_plain_names)
{
	const char *const cases[][3] = {{"logs/%A/%a.out", "", "1.out 2.out"},
		{"runs/%a/out.txt", "", "1_out.txt 2_out.txt"},
		{"o/%a.log", "e/%a.log", "o_1.log o_2.log e_1.log e_2.log"},
		{"all.log", "/dev/null", "all.log"}, {"Log", "log", "Log w_log"},
		{"../.gitignore", "a\nb\033\xff", "_.gitignore a_b__"}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *names = local_names(cases[i][0], cases[i][1]);

		cr_assert_str_eq(names, cases[i][2]);
		free(names);
	}
}

Test(job_logs, a_search_takes_logs_with_the_id_and_leaves_results)
{
	const char *const yes[] = {"slurm-123.out", "logs/resnet50_000123.err", "train.o123",
		"123/stdout", "job-123", "a.out.123"};
	const char *const no[] = {"slurm-1234.out", "slurm-9123.out", "model-123.pt",
		"slurm-99_123.out", "123/weights.npy", "out.txt"};
	struct job job;
	uint32_t index = 0;

	job_init(&job, 123);
	for (size_t i = 0; i < COUNT_OF(yes); i++) {
		cr_assert(log_find_matches_name(&job, yes[i], &index), "%s", yes[i]);
		cr_assert_not(log_find_matches_name(&job, no[i], &index), "%s", no[i]);
	}
	cr_assert(log_find_matches_name(&job, "slurm-123_04.out", &index) && index == 4);
}
