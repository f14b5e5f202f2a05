/* What Slurm prints, the patterns of its logs' names, batch scripts, and the ledger's records. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/path.h"
#include "ccsync/jobs/logs/find.h"
#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/figures.h"
#include "ccsync/jobs/slurm/log_pattern.h"
#include "ccsync/jobs/slurm/sbatch.h"
#include "fuzz.h"
#include "jobs/job_record.h"
#include "jobs/job_update.h"
#include "jobs/logs/copy_names.h"

#define SEPARATOR "|"
#define ACCOUNTING_HEADER "1|2|3|4|5|6|7|8|9|10|11|12|13|14|"

/* A larger array takes long and shows nothing new. */
enum { TASKS_WORTH_TRYING = 300, JOB_NUMBER = 65 };

static bool is_small(const struct slurm_rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		for (const char *at = rows->items[i].range; at != NULL && *at != '\0'; at++)
			if (*at == '-' && strtoull(at + 1, NULL, 10) > TASKS_WORTH_TRYING)
				return false;
	return true;
}

/* Whatever Slurm said, the logs stay in the job's folder and the ledger can be read again. */
static void check_job(struct job *job)
{
	struct buf record = {0};
	struct job again;

	(void)job_status(job, TASK_ANY);
	*ARRAY_PUSH(&job->wanted) = job_id_whole(job->number);
	log_find_by_patterns(job);
	for (size_t i = 0; i < job->logs.count; i++) {
		struct job_log *log = &job->logs.items[i];

		REQUIRE(log->name[0] != '.' && strpbrk(log->name, "/\n") == NULL);
		log->expected = false;
	}
	job_record_write(&record, job);
	job_init(&again, job->number);
	REQUIRE(job_record_read(&again, reader_of(&record)) == JOB_RECORD_READ);
	job_free(&again);
	buf_free(&record);
}

static void run_slurm(struct reader input)
{
	char *queue_text = input_text(&input), *accounting_text = input_text(&input);
	char *usage_text = input_text(&input);
	struct slurm_part queue = {SLURM_REPLY_DOWN}, accounting = {SLURM_REPLY_DOWN};
	struct slurm_usages usages = {0};
	struct slurm_steps steps = {0};
	struct job job;

	if (rows_parse_queue(queue_text, SEPARATOR, &queue.rows))
		queue.reply = SLURM_REPLY_GIVEN;
	if (rows_parse_accounting(accounting_text, SEPARATOR, &accounting.rows, &steps))
		accounting.reply = SLURM_REPLY_GIVEN;
	if (rows_parse_usage(usage_text, SEPARATOR, &usages, &steps)) {
		const struct slurm_usage usage = rows_sum_usage(&usages, job_id_whole(JOB_NUMBER));

		REQUIRE(usage.cpu_used >= 0 && usage.cpu_held >= 0);
		(void)figures_memory_text(usage.memory_used);
	}
	job_init(&job, JOB_NUMBER);
	if (is_small(&queue.rows) && is_small(&accounting.rows)) {
		(void)job_update(&job, &queue, &accounting, 1000);
		job_add_bad_steps(&job, &steps);
		(void)job_went_wrong(&job, TASK_ANY);
		check_job(&job);
	}
	job_free(&job);
	free(queue.rows.items);
	free(accounting.rows.items);
	free(usages.items);
	free(steps.items);
	free(queue_text);
	free(accounting_text);
	free(usage_text);
}

static void add_seed_slurm(void)
{
	seed_text(
		"CLUSTER: fir\n"
		"65_2|67|FAILED|NonZeroExitCode|768|0|1|n1|alice|100|110|120|0:10|1-00:00:00|j|/w|"
		"/w/slurm-67.out|/w/%x.err|(null)|/w/j.sh a|(null)|\n"
		"65_[3-9:2%2]|65|PENDING|None|0:0|1|1|n/a|alice|100|N/A|N/A|0:00|UNLIMITED|j|/w|"
		"o-%A_%a||||afterok:3_*(unfulfilled)|\n" PART_END ACCOUNTING_HEADER "15|16|\n"
		"65_1|66|OUT_OF_MEMORY|0:125|100|110|130|00:00:20|00:05:00|alice|n1|j|/w|"
		"sbatch -o %j.log j.sh|/w/logs/%x-%j.out|/e/%j|\n");
	seed_text(PART_END ACCOUNTING_HEADER
		"\n65+1|66|CANCELLED by 1|0:0|2026-03-01T12:00:00|None|130|00:20|5:00|alice|n[1-2]|"
		"j|/w|sbatch --output=a/%N j.sh|\n" PART_END "1|2|3|4|5|6|7|8|9|10|11|\n"
		"65||8G|01:40.500|1-00:01:00|4|2|COMPLETED|0:0|9|j|\n"
		"65.batch|1.50G||01:00|00:01:00|2|1|FAILED|1:0|9|batch|\n");
}

static void run_pattern(struct reader input)
{
	const uint8_t known = input_byte(&input);
	char *pattern = input_text(&input), *name = input_text(&input), *path = input_text(&input);
	const struct pattern_values all = {.number = JOB_NUMBER,
		.raw = 67,
		.index = 2,
		.array = known & 1,
		.name = name,
		.user = "alice",
		.host = "n1"};
	struct pattern_values some = all;
	struct job job;

	some.raw = known & 2 ? all.raw : 0;
	some.index = known & 4 ? all.index : TASK_ANY;
	some.host = known & 8 ? all.host : NULL;

	char *expanded = pattern_expand(pattern, &all), *glob = pattern_glob(pattern, &some);
	char *literal = pattern_literal_glob(name), *safe = copy_names_safe(name);
	REQUIRE(expanded == NULL || fnmatch(glob, expanded, 0) == 0);
	REQUIRE(fnmatch(literal, name, 0) == 0);
	REQUIRE(safe[0] != '\0' && safe[0] != '.' && strpbrk(safe, "/\n") == NULL);
	(void)pattern_is_unique(pattern);

	job_init(&job, JOB_NUMBER);
	job.kind = all.array ? JOB_ARRAY : JOB_SINGLE;
	job.name = job.first_name = name;
	*ARRAY_PUSH(&job.tasks) = (struct job_task){.index = all.index, .raw = all.raw};
	(void)log_find_matches_name(&job, path, &(uint32_t){0});
	job_free(&job);
	free(safe);
	free(literal);
	free(glob);
	free(expanded);
	free(path);
	free(name);
	free(pattern);
}

static void add_seed_pattern(void)
{
	seed_text("\x0flogs/%x-%4j.%A_%3a%%.out" PART_END "train [1]*" PART_END
		  "logs/train-65_2.out");
	seed_text("\x01%u/%N.%n.%t.%s.%J.%b.%r" PART_END "a/b" PART_END "slurm-67.err");
	seed_text("\x02literal\\%j" PART_END ".x" PART_END "65/out.log");
}

static void run_script(struct reader input)
{
	struct sbatch_options options = {0};
	struct batch_script script = {0};
	struct buf text = {0};
	const char *out = NULL, *errors = NULL;

	buf_add(&text, input.next, input.left);
	batch_script_parse(&script, buf_string(&text), input.left);
	REQUIRE(sbatch_parse(&options, &script.directives, 0) <= script.directives.count);
	sbatch_streams(&options, options.array != NULL, &out, &errors);
	REQUIRE(out != NULL && errors != NULL);
	for (size_t i = 0; i < script.paths.writes.count; i++)
		(void)script_paths_is_plain(script.paths.writes.items[i]);
	batch_script_free(&script);
	buf_free(&text);
}

static void add_seed_script(void)
{
	seed_text("#!/bin/bash\n#SBATCH -J 'my job' --output=\"logs/%x.out\" -a1-3 # note\n"
		  "#SBATCH hetjob\n#SBATCH --chd /w -H -- x\n"
		  "D=$SCRATCH/run; export E=\"${D}/a b\"\nmkdir -p $E && cd ~/x || exit\n"
		  "python a.py 2>&1 >>$D/log <<-'END' | tee `date`\n\ttext\n\tEND\n"
		  "(echo $(ls $((1 + 2))) \\\n &>out)\n#SBATCH -e late\n");
	seed_text("\xef\xbb\xbf#!/usr/bin/env python\r\n#SBATCH --wrap=x\r\n");
}

static void run_job_record(struct reader input)
{
	struct buf written = {0};
	struct job job, again;

	job_init(&job, 1);
	job_init(&again, 1);
	if (job_record_read(&job, input) == JOB_RECORD_READ) {
		for (size_t i = 0; i < job.logs.count; i++)
			REQUIRE(path_is_safe(job.logs.items[i].name) &&
				path_parent_len(job.logs.items[i].name) == 0);
		(void)job_status(&job, TASK_ANY);
		job_record_write(&written, &job);
		REQUIRE(job_record_read(&again, reader_of(&written)) == JOB_RECORD_READ);
		REQUIRE(again.tasks.count == job.tasks.count && again.logs.count == job.logs.count);
	}
	buf_free(&written);
	job_free(&again);
	job_free(&job);
}

static void add_seed_job_record(void)
{
	seed_file(FIXTURES "job-record-2");
}

const struct target job_record_target = {.name = "job-record",
	.run = run_job_record,
	.add_seed = add_seed_job_record,
	.quick_runs = 20000};
const struct target slurm_target = {
	.name = "slurm", .run = run_slurm, .add_seed = add_seed_slurm, .quick_runs = 10000};
const struct target pattern_target = {.name = "log-patterns",
	.run = run_pattern,
	.add_seed = add_seed_pattern,
	.quick_runs = 20000};
const struct target script_target = {.name = "batch-scripts",
	.run = run_script,
	.add_seed = add_seed_script,
	.quick_runs = 10000};
