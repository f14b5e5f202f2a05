#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "ccsync/base/alloc.h"
#include "ccsync/jobs/slurm/batch_script.h"
#include "ccsync/jobs/slurm/sbatch.h"

static struct batch_script script;

static void release(void)
{
	batch_script_free(&script);
}

TestSuite(job_script, .fini = release);

static void parse(const char *text)
{
	release();
	batch_script_parse(&script, text, strlen(text));
}

static void assert_list(const struct strlist *list, const char *expected)
{
	char *joined = strlist_join(list, "|");

	cr_assert_str_eq(joined, expected);
	free(joined);
}

Test(job_script, what_sbatch_would_refuse_is_told_apart)
{
	const struct {
		const char *text;
		enum batch_script_flaw flaw;
	} cases[] = {{"#!/bin/sh\nprintf '\r'\n", BATCH_SCRIPT_OK},
		{"#!/bin/sh\ntrue\r\n", BATCH_SCRIPT_CARRIAGE_RETURNS},
		{"#!/bin/sh\rtrue\r", BATCH_SCRIPT_CARRIAGE_RETURNS},
		{"\xef\xbb\xbf#!/bin/sh\n", BATCH_SCRIPT_BYTE_ORDER_MARK},
		{"\n#!/bin/sh\n", BATCH_SCRIPT_NO_INTERPRETER}, {"", BATCH_SCRIPT_NO_INTERPRETER}};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		parse(cases[i].text);
		cr_assert_eq(script.flaw, cases[i].flaw, "case %zu", i);
	}
	release();
	batch_script_parse(&script, "\xff\xfe#\0!\0", 6);
	cr_assert_eq(script.flaw, BATCH_SCRIPT_NOT_TEXT);
}

Test(job_script, directives_end_at_the_first_command)
{
	struct sbatch_options options = {0};

	parse("#!/bin/bash\n#SBATCH -J \"a b\" --out=x\\#.log # -e no\n\n##SBATCH -e off\n#PBS -e "
	      "e.log\n"
	      "#SBATCH hetjob\n#SBATCH -o second\nset -e\n#SBATCH -o late\n");
	(void)sbatch_parse(&options, &script.directives, 0);
	cr_assert_str_eq(options.name, "a b");
	cr_assert_str_eq(options.output, "x#.log");
	cr_assert_str_eq(options.error, "e.log");
	cr_assert_eq(script.ignored_line, 9);
}

Test(job_script, the_script_is_found_among_options_of_any_form)
{
	const char *const typed[] = {"--exclusive", "--mem", "4G", "-Hvo", "o", "--nice", "-t5",
		"--ex=a", "--future", "x", "--job", "-n", "--exclude", "n1", "j.sh", "-e", "mine"};
	struct sbatch_options options = {0};
	struct strlist words = {0};

	for (size_t i = 0; i < COUNT_OF(typed); i++)
		strlist_add(&words, typed[i]);
	cr_assert_str_eq(words.items[sbatch_parse(&options, &words, 0)], "j.sh");
	cr_assert_str_eq(options.output, "o");
	cr_assert_str_eq(options.name, "-n");
	cr_assert(options.hold && options.error == NULL);
	strlist_free(&words);
}

Test(job_script, only_real_redirections_give_folders)
{
	parse("#!/usr/bin/env bash\n"
	      "OUT=res\n"
	      "python a.py >\"$OUT/a b/x\" 2>>err/$SLURM_JOB_ID.txt # > comment/x\n"
	      "echo 'a > quoted/x' >&2; [[ a > test/x ]]; (( a > b/c )); tee >(cat) &>both/x\n"
	      "cat <<-'END' > here/x\n\tprint(a > doc/x)\n\tEND\n"
	      "x=$(ls > inner/x) \\\n  true < in/x\n"
	      "mkdir made && echo > made/x\n"
	      "cd sub; echo > deep/x; cd $TMP; echo > far/x; cd \"$SLURM_SUBMIT_DIR\"; echo > "
	      "back/x\n");
	assert_list(&script.paths.folders, "res/a b|err|both|here|sub/deep|$TMP/far|back");
	assert_list(&script.paths.cd_targets, "sub|$TMP");
}

Test(job_script, a_variable_or_folder_that_is_in_doubt_is_not_plain)
{
	parse("#!/bin/sh\nif t; then D=a; else D=b; fi\necho > $D/x\n(cd sub)\necho > out/x\n");
	cr_assert_eq(script.paths.folders.count, 2);
	cr_assert_not(script_paths_is_plain(script.paths.folders.items[0]) ||
		script_paths_is_plain(script.paths.folders.items[1]));
	parse("#!/usr/bin/env python3\n#SBATCH -t 5\nprint(a > b/c)\n");
	cr_assert(script.paths.folders.count == 0 && script.directives.count == 2);
}

Test(job_script, paths_are_found_in_arguments_and_assignments)
{
	parse("#!/bin/bash\nexport DATA=/home/ada/data\n./run --in=${DATA}/a ~/b -v\necho "
	      "/not/used\n");
	assert_list(&script.paths.mentions, "/home/ada/data|run|/home/ada/data/a|~/b");
}
