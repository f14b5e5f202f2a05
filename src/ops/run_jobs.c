/* A command that shows no sign of sbatch or scontrol costs no question to Slurm. */
#include "ccsync/ops/run_jobs.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/queued.h"
#include "ccsync/jobs/slurm/sbatch.h"

enum { SAID_BYTES_MAX = 64 * 1024 };

struct run_jobs run_jobs_begin(const char *const *argv)
{
	struct run_jobs jobs = {
		.is_sbatch = argv != NULL && strcmp(path_name(argv[0]), "sbatch") == 0};

	for (size_t i = 0; argv != NULL && argv[i] != NULL; i++)
		jobs.suspected = jobs.suspected || strstr(argv[i], "sbatch") != NULL ||
			strstr(argv[i], "scontrol") != NULL;
	return jobs;
}

void run_jobs_read(struct run_jobs *jobs, const void *bytes, size_t n)
{
	static const char words[] = SBATCH_SUBMITTED;
	const char *text = bytes;

	if (jobs->is_sbatch)
		buf_add(&jobs->said, bytes, MIN_OF(n, SAID_BYTES_MAX - jobs->said.len));
	/* The first letter comes only once, so a match never starts inside another. */
	for (size_t i = 0; i < n && !jobs->suspected; i++) {
		jobs->matched =
			text[i] == words[jobs->matched] ? jobs->matched + 1 : text[i] == words[0];
		jobs->suspected = jobs->matched == sizeof(words) - 1;
	}
}

/* The job may run elsewhere, as with --chdir, and is the project's all the same. */
static uint32_t submitted_number(char *said)
{
	char *cluster = NULL;
	uint32_t number = 0;
	bool found = false;

	for (const char *line; !found && (line = text_next_line(&said)) != NULL;)
		found = sbatch_read_id(line, &number, &cluster);
	found = found && cluster[0] == '\0';
	free(cluster);
	return found ? number : 0;
}

void run_jobs_end(struct run_jobs *jobs, const struct session *session)
{
	struct cluster cluster;
	struct error err;

	if (jobs->suspected && session->project.root != NULL &&
		session->destination->path[0] != '\0') {
		cluster_open(&cluster, &session->project, session->destination, session->remote);
		if (!queued_adopt(&cluster, submitted_number(buf_string(&jobs->said)), &err))
			log_warning(
				"a push may not know of a job that this submitted, until you run "
				"`ccsync jobs`: %s",
				err.message);
		cluster_close(&cluster);
	}
	buf_free(&jobs->said);
}
