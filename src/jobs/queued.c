/* A job reads its code when it starts, not when it is submitted. */
#include "ccsync/jobs/queued.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

enum { ASK_AGAIN_SECONDS = 60, IDS_SHOWN = 5 };

static bool has_task(const struct job *job, bool (*chosen)(const struct job_task *))
{
	for (size_t i = 0; i < job->tasks.count; i++)
		if (chosen(&job->tasks.items[i]))
			return true;
	return false;
}

static bool is_unfinished(const struct job_task *task)
{
	return !task_is_final(task);
}

static bool may_be_queued(const struct job *job)
{
	return !job->forgotten && has_task(job, is_unfinished);
}

/* The mtime of an empty file says when Slurm was last asked. */
static bool note_asking_if_due(const struct cluster *cluster)
{
	char *path = path_join(cluster->ledger.folder, "asked");
	struct stat st;
	struct error ignored;
	const bool due = stat(path, &st) != 0 ||
		llabs(clock_wall_ns() - platform_mtime_ns(&st)) >=
			ASK_AGAIN_SECONDS * NS_PER_SECOND;
	const bool taken = due && file_replace(path, &(struct buf){0}, FILE_WRITE_QUICK, &ignored);

	free(path);
	return taken;
}

static void warn(const struct job_list *jobs, bool fresh)
{
	struct buf ids = {0};
	size_t count = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];

		if (!job->forgotten && has_task(job, task_is_queued) && count++ < IDS_SHOWN)
			buf_printf(&ids, "%s%s", count > 1 ? ", " : "",
				job_id_text(job_id_whole(job->number)).text);
	}
	if (count > IDS_SHOWN)
		buf_printf(&ids, " and %zu more", count - IDS_SHOWN);
	if (count > 0 && fresh)
		log_warning("job%s %s %s still queued, and will run the code as it is now",
			text_plural(count), buf_string(&ids), count == 1 ? "is" : "are");
	else if (count > 0)
		log_warning("if job%s %s %s still queued, as when last seen, %s will run the code "
			    "as it is now",
			text_plural(count), buf_string(&ids), count == 1 ? "is" : "are",
			count == 1 ? "it" : "they");
	buf_free(&ids);
}

void queued_warn(
	const struct project *project, const struct destination *destination, struct remote *remote)
{
	struct cluster cluster;
	struct job_ids open = {0};
	struct job_list jobs = {0};
	struct error err;

	cluster_open(&cluster, project, destination, remote);
	ledger_list(&cluster.ledger, LEDGER_OPEN, &open);

	/* A push never waits for a pull-logs, which keeps the records fresh anyway. */
	const bool locked = open.count > 0 && ledger_try_lock(&cluster.ledger);
	bool ok =
		ledger_load_if(&cluster.ledger, LEDGER_OPEN, SIZE_MAX, may_be_queued, &jobs, &err);
	const bool asks = ok && locked && jobs.count > 0 && note_asking_if_due(&cluster);

	if (asks)
		ok = refresh_run(&cluster, &(struct refresh_options){.queue_only = true}, &jobs,
			     &err) &&
			ledger_save_all(&cluster.ledger, &jobs, &err);
	if (ok)
		warn(&jobs, asks && jobs.items[0].queue == SLURM_REPLY_GIVEN);
	else
		log_verbose("cannot tell whether jobs are queued: %s", err.message);
	job_list_free(&jobs);
	free(open.items);
	cluster_close(&cluster);
}
