#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/jobs/slurm/figures.h"
#include "ccsync/jobs/slurm/rows.h"

#define ACCOUNTING_HEADER                                                                          \
	"JobID|JobIDRaw|State|ExitCode|Submit|Start|End|Elapsed|Timelimit|User|NodeList|JobName|"  \
	"WorkDir|SubmitLine|"

static struct slurm_row queue_row(char *text)
{
	struct slurm_rows rows = {0};

	cr_assert(rows_parse_queue(text, "|", &rows));
	cr_assert_eq(rows.count, 1);

	const struct slurm_row row = rows.items[0];
	free(rows.items);
	return row;
}

Test(job_rows, the_default_name_that_22_05_invents_for_an_array_is_corrected)
{
	char text[] = "65_2|67|FAILED|NonZeroExitCode|768|0|1|n1|alice|100|110|120|0:10|1-00:00:00|"
		      "j|/w|/w/slurm-67.out|/w/slurm-67.out|(null)|/w/j.sh|(null)|\n";
	const struct slurm_row row = queue_row(text);

	cr_assert(row.id.number == 65 && row.task.index == 2 && row.task.raw == 67);
	cr_assert_str_eq(row.out, "slurm-%A_%a.out");
	cr_assert_str_eq(row.err, "");
	cr_assert_str_eq(row.command, "/w/j.sh");
	cr_assert_eq(task_exit_code(&row.task), 3);
	cr_assert(row.task.ran && row.task.elapsed == 10 && row.task.limit == 86400);
}

Test(job_rows, from_24_05_the_default_is_a_pattern_and_stderr_is_null)
{
	char text[] = "65_2|67|FAILED|RaisedSignal:9(Killed)|0:9|0|1|n1|alice|100|110|120|0:10|5:"
		      "00|j|/50%j|/50%j/slurm-%A_%a.out|(null)|c|||\n";
	const struct slurm_row row = queue_row(text);

	cr_assert_str_eq(row.out, "slurm-%A_%a.out", "the folder is no part of the pattern");
	cr_assert_str_eq(row.err, "");
	cr_assert_eq(task_exit_code(&row.task), 137);
}

Test(job_rows, from_25_11_the_default_is_relative_and_a_new_state_is_not_final)
{
	char text[] = "CLUSTER: "
		      "fir\n7|7|EXPEDITING|None|0:0|1|1|n/a|alice|100|900|N/A|0:00|UNLIMITED|j|/"
		      "w|slurm-%j.out|||||\n";
	const struct slurm_row row = queue_row(text);

	cr_assert_eq(row.id.number, 7);
	cr_assert_str_eq(row.out, "slurm-%j.out");
	cr_assert_not(task_is_final(&row.task));
	cr_assert(row.task.ran, "it was requeued, so it has a log");
	cr_assert_eq(row.task.started, 0);
}

Test(job_rows, a_name_with_newlines_forges_no_row)
{
	char text[] = "7|7|RUNNING|None|0|0|1|n1|alice|100|110|N/A|0:01|5:00|a\n8 "
		      "COMPLETED\n|/w|/w/o|/e|x|j.sh||\n";
	const struct slurm_row row = queue_row(text);

	cr_assert_str_eq(row.name, "a\n8 COMPLETED\n");
	cr_assert_str_eq(row.err, "/e");
}

Test(job_rows, output_that_is_cut_anywhere_is_refused)
{
	const char whole[] = "7_[1-3%2]|7|PENDING|None|0|0|1|n/a|alice|100|N/A|N/A|0:00|5:00|j|/w|/"
			     "w/o|/w/o|x|j|d|";

	for (size_t len = 1; len < strlen(whole); len++) {
		char *text = xstrndup(whole, len);
		struct slurm_rows rows = {0};

		cr_assert_not(rows_parse_queue(text, "|", &rows), "at %zu", len);
		free(text);
	}
}

Test(job_rows, accounting_is_read_with_and_without_the_stream_columns)
{
	char old[] = ACCOUNTING_HEADER
		"\n"
		"5|5|CANCELLED by 1001|0:0|100|None|130|00:00:00|00:05:00|alice|None "
		"assigned|j|/w|sbatch j.sh|\n"
		"6+1|7|COMPLETED|0:0|100|110|130|00:00:20|Partition_Limit|alice|n[1-2]|"
		"j|/w|/bin/srun hostname|\n";
	char new[] = ACCOUNTING_HEADER
		"StdOut|StdErr|\n"
		"8_1|9|OUT_OF_MEMORY|0:125|100|110|130|00:00:20|00:05:00|alice|n1|j|/w|sbatch "
		"j.sh|/w/logs/%x-%j.out|/e/%j|\n"
		"10|10|COMPLETED|0:0|100|110|130|00:00:20|00:05:00|alice|n1|j|/w|sbatch j.sh|||\n"
		"10.extern|10.extern|CANCELLED|0:0|110|110|130|00:00:20|||n1|extern|||||\n"
		"10.0|10.0|CANCELLED|0:9|111|111|120|00:00:09|||n1|a.out||srun a.out|||\n";
	struct slurm_rows rows = {0};
	struct slurm_steps steps = {0};

	cr_assert(rows_parse_accounting(old, "|", &rows, &steps) &&
		rows_parse_accounting(new, "|", &rows, &steps));
	cr_assert(steps.count == 1 && steps.items[0].job == 10 && steps.items[0].task.signal == 9);
	free(steps.items);
	cr_assert_eq(rows.count, 4);
	cr_assert(task_is(&rows.items[0].task, "CANCELLED") && !rows.items[0].task.ran);
	cr_assert_eq(task_exit_code(&rows.items[0].task), 1, "only COMPLETED gives 0");
	cr_assert(rows.items[1].id.kind == JOB_HETEROGENEOUS && rows.items[1].interactive);
	cr_assert_str_eq(rows.items[2].out, "logs/%x-%j.out");
	cr_assert_str_eq(rows.items[2].err, "/e/%j");
	cr_assert_str_eq(rows.items[3].out, "", "a site may blank the paths");
	free(rows.items);
}

Test(job_rows, usage_takes_the_largest_step_against_one_nodes_share)
{
	char text[] = "JobID|MaxRSS|ReqMem|TotalCPU|Elapsed|AllocCPUS|NNodes|State|ExitCode|Start|"
		      "JobName|\n"
		      "5||8G|01:40.500|00:01:00|4|2|COMPLETED|0:0|9|j|\n"
		      "5.batch|1536K||01:00|00:01:00|2|1|COMPLETED|0:0|9|batch|\n"
		      "5.0|1.50G||00:40|00:01:00|4|2|FAILED|2:0|9|a|\n";
	struct slurm_usages rows = {0};
	struct slurm_steps steps = {0};

	cr_assert(rows_parse_usage(text, "|", &rows, &steps));
	cr_assert(steps.count == 1 && steps.items[0].task.exit_status == 2);
	free(steps.items);

	const struct slurm_usage usage = rows_sum_usage(&rows, job_id_whole(5));
	cr_assert_eq(rows_sum_usage(&rows, job_id_whole(6)).cpus, 0);
	free(rows.items);
	cr_assert_str_eq(figures_memory_text(usage.memory_used).text, "1.5G");
	cr_assert_str_eq(figures_memory_text(usage.memory_asked).text, "4G");
	cr_assert(usage.cpu_used == 100 && usage.cpu_held == 240);
}

Test(job_rows, times_are_read_in_both_forms)
{
	cr_assert_eq(figures_time("1970-01-02T00:01:05"), 86465);
	cr_assert_eq(figures_time("1798789622"), 1798789622);
	cr_assert(figures_time("Unknown") == 0 && figures_time("99999999999999") == 0);
}

Test(job_rows, ranges_of_tasks_go_both_ways)
{
	const char *const bad[] = {"", "3-1", "1-", "1:0", "1,,2", "1-4...", "0-4000000000"};
	struct tasks tasks = {0};

	cr_assert(tasks_add_range(&tasks, &(struct job_task){0}, "9-13:2,0-3,2%4"));
	tasks_sort(&tasks);

	char *text = tasks_range_text(&tasks);
	cr_assert_str_eq(text, "0-3,9,11,13");
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		cr_assert_not(tasks_add_range(&tasks, &(struct job_task){0}, bad[i]), "%s", bad[i]);
	free(text);
	free(tasks.items);
}

Test(job_rows, typed_ids_are_digits_and_nothing_else)
{
	const char *const bad[] = {
		"", "0", "-1", "1_", "1_2_3", "1;ls", "1 ", "4294967296", "1_[2", "1_2_[3]"};
	struct job_ids ids = {0};

	for (size_t i = 0; i < COUNT_OF(bad); i++)
		cr_assert_not(job_ids_add_typed(&ids, bad[i]), "%s", bad[i]);
	cr_assert(job_ids_add_typed(&ids, "7_2") && job_ids_add_typed(&ids, "7_[1-2]") &&
		job_ids_add_typed(&ids, "6+0"));
	job_ids_drop_repeats(&ids);
	cr_assert_eq(ids.count, 3);
	cr_assert_str_eq(job_id_text(ids.items[1]).text, "7_1");
	cr_assert_str_eq(job_id_text(ids.items[2]).text, "6+0");
	free(ids.items);
}

Test(job_rows, spans_are_shown_as_slurm_takes_them_and_a_year_is_no_limit)
{
	static const char *const spans[] = {"0:05", "59:59", "2:00:00", "1-00:00:07"};

	for (size_t i = 0; i < COUNT_OF(spans); i++) {
		const struct short_text shown = figures_span_text(figures_span(spans[i]));

		cr_assert_str_eq(shown.text, spans[i]);
	}
	cr_assert_eq(figures_limit("365-00:00:00"), 0);
	cr_assert_eq(figures_limit("7-00:00:00"), 604800);
}
