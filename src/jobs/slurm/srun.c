/* The options of srun that keep a step from waiting for the job's own, or disturbing them. */
#include "ccsync/jobs/slurm/srun.h"

#include <inttypes.h>

#include "jobs/slurm/query.h"

void srun_add_words(struct strlist *argv, const char *cluster, const struct job_task *task)
{
	/* Without --disable-status, a first interrupt would only make srun list its tasks. */
	static const char *const words[] = {"srun", "--overlap", "--nodes=1", "--ntasks=1",
		"--mem=0", "--mpi=none", "--export=ALL", "--disable-status", "--quiet",
		"--job-name", SRUN_STEP_NAME, NULL};

	query_add_words(argv, words, cluster);
	strlist_take(argv, xasprintf("--jobid=%" PRIu32, task->raw));
	if (task->host[0] != '\0')
		strlist_take(argv, xasprintf("--nodelist=%s", task->host));
}

/* The words travel as one, since srun takes a lone colon as its own. bash keeps `module`. */
void srun_add_program(struct strlist *argv, const char *const *program, bool terminal)
{
	struct buf line = {0};

	buf_add_text(&line, program != NULL ? "set --" : "exec \"$SHELL\" -l");
	for (; program != NULL && *program != NULL; program++) {
		buf_u8(&line, ' ');
		text_quote_into(&line, *program);
	}
	if (program != NULL)
		buf_add_text(&line, "; \"$@\"");
	if (terminal)
		strlist_add(argv, "--pty");
	strlist_add(argv, "bash");
	strlist_add(argv, "--norc");
	strlist_add(argv, "-c");
	strlist_take(argv, buf_detach(&line));
}

void srun_add_time_limit(struct strlist *argv)
{
	strlist_add(argv, "--immediate=60");
}
