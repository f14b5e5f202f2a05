/* The ledger's files. Empty files mark the jobs that a bare pull-logs looks at. */
#include "ccsync/jobs/ledger.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/state_file.h"
#include "ccsync/os/userdirs.h"
#include "jobs/job_record.h"
#include "jobs/logs/copy_names.h"

enum { RECORD_BYTES_MAX = 256 << 20, COMPLETED_IDS_MAX = 30 };

static const char *const scope_folders[] = {[LEDGER_ALL] = "",
	[LEDGER_OPEN] = "open/",
	[LEDGER_UNSEARCHED] = "unsearched/",
	[LEDGER_UNREPORTED] = "unreported/",
	[LEDGER_UNTOLD] = "untold/"};

void ledger_open(struct ledger *ledger, const struct project *project, const char *remote)
{
	char *top = project->root != NULL ? path_join(project->root, TREE_STATE "/jobs")
					  : userdirs_state("jobs");

	*ledger = (struct ledger){.remote = copy_names_safe(remote), .lock = -1};
	ledger->folder = path_join(top, ledger->remote);
	free(top);
}

void ledger_close(struct ledger *ledger)
{
	ledger_unlock(ledger);
	free(ledger->folder);
	free(ledger->remote);
	*ledger = (struct ledger){.lock = -1};
}

static bool make_folder(const struct ledger *ledger, enum ledger_scope scope, struct error *err)
{
	char *path = path_join(ledger->folder, scope_folders[scope]);
	const bool ok = file_make_folders(path, 0700, err);

	free(path);
	return ok;
}

bool ledger_lock(struct ledger *ledger, struct error *err)
{
	char *path = path_join(ledger->folder, "lock");
	const bool ok =
		make_folder(ledger, LEDGER_OPEN, err) && file_lock(path, &ledger->lock, err);

	free(path);
	return ok;
}

bool ledger_try_lock(struct ledger *ledger)
{
	char *path = path_join(ledger->folder, "lock");
	struct error ignored;
	const bool locked =
		make_folder(ledger, LEDGER_OPEN, &ignored) && file_try_lock(path, &ledger->lock);

	free(path);
	return locked;
}

void ledger_unlock(struct ledger *ledger)
{
	fd_close(&ledger->lock);
}

void ledger_list(const struct ledger *ledger, enum ledger_scope scope, struct job_ids *ids)
{
	char *path = path_join(ledger->folder, scope_folders[scope]);
	DIR *folder = opendir(path);
	struct job_id id;

	free(path);
	if (folder == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(folder)) != NULL;)
		if (job_id_parse(entry->d_name, &id))
			*ARRAY_PUSH(ids) = id;
	(void)closedir(folder);
	job_ids_sort(ids);
}

static char *record_path(const struct ledger *ledger, const char *below, uint32_t number)
{
	return xasprintf("%s/%s%" PRIu32, ledger->folder, below, number);
}

bool ledger_is_marked(const struct ledger *ledger, enum ledger_scope scope, uint32_t number)
{
	char *path = record_path(ledger, scope_folders[scope], number);
	const bool found = access(path, F_OK) == 0;

	free(path);
	return found;
}

static bool has_record(const struct ledger *ledger, uint32_t number)
{
	return ledger_is_marked(ledger, LEDGER_ALL, number);
}

static bool decode(struct job *job, const char *path, struct error *err)
{
	const enum job_record_result reading = job_record_read(job, reader_of(&job->stored));

	if (reading == JOB_RECORD_NEWER)
		return state_file_newer_error(path, err) || error_hint(err, "upgrade ccsync");
	if (reading == JOB_RECORD_DAMAGED) {
		log_warning("%s is damaged, so Slurm is asked about the job again", path);
		job_free(job);
		job->followed = true;
	}
	return true;
}

static bool append_job(
	const struct ledger *ledger, uint32_t number, struct job_list *jobs, struct error *err)
{
	struct job *job = ARRAY_PUSH(jobs);
	char *path = record_path(ledger, "", number);
	bool found = false;

	job_init(job, number);

	const bool ok = file_read(&job->stored, path, RECORD_BYTES_MAX, &found, err) &&
		(!found || decode(job, path, err));
	free(path);
	return ok;
}

bool ledger_load_all(const struct ledger *ledger, const struct job_ids *ids, struct job_list *jobs,
	struct error *err)
{
	const size_t before = jobs->count;
	struct job_ids absent = {0};
	bool ok = true;

	for (size_t i = 0; i < ids->count; i++)
		if (job_list_find(jobs, ids->items[i].number) == NULL)
			*ARRAY_PUSH(&absent) = job_id_whole(ids->items[i].number);
	job_ids_drop_repeats(&absent);
	job_ids_sort(&absent);
	for (size_t i = 0; ok && i < absent.count; i++)
		ok = append_job(ledger, absent.items[i].number, jobs, err);
	if (before > 0 && jobs->count > before &&
		jobs->items[before].number < jobs->items[before - 1].number)
		job_list_sort(jobs);
	free(absent.items);
	return ok;
}

bool ledger_load(
	const struct ledger *ledger, uint32_t number, struct job_list *jobs, struct error *err)
{
	struct job_id id = job_id_whole(number);

	return ledger_load_all(ledger, &(struct job_ids){.items = &id, .count = 1}, jobs, err);
}

bool ledger_load_if(const struct ledger *ledger, enum ledger_scope scope, size_t most,
	bool (*passes)(const struct job *), struct job_list *jobs, struct error *err)
{
	struct job_ids ids = {0};
	bool ok = true;

	ledger_list(ledger, scope, &ids);
	for (size_t i = ids.count - MIN_OF(ids.count, most); ok && i < ids.count; i++) {
		ok = append_job(ledger, ids.items[i].number, jobs, err);
		if (!passes(&jobs->items[jobs->count - 1]))
			job_free(&jobs->items[--jobs->count]);
	}
	free(ids.items);
	return ok;
}

bool ledger_mark(
	const struct ledger *ledger, enum ledger_scope scope, uint32_t number, struct error *err)
{
	char *path = record_path(ledger, scope_folders[scope], number);
	const bool ok = access(path, F_OK) == 0 ||
		(make_folder(ledger, scope, err) &&
			file_replace(path, &(struct buf){0}, FILE_WRITE_QUICK, err));

	free(path);
	return ok;
}

bool ledger_unmark(const struct ledger *ledger, enum ledger_scope scope, uint32_t number)
{
	char *path = record_path(ledger, scope_folders[scope], number);
	const bool removed = unlink(path) == 0;

	free(path);
	return removed;
}

/* A marker comes first and goes last, so that a job which needs one is never without it. */
static bool store(const struct ledger *ledger, const struct job *job, struct error *err)
{
	char *path = record_path(ledger, "", job->number);
	const bool open = job_is_open(job), unsearched = job_is_unsearched(job);
	const bool ok = make_folder(ledger, LEDGER_OPEN, err) &&
		(!open || ledger_mark(ledger, LEDGER_OPEN, job->number, err)) &&
		(!unsearched || ledger_mark(ledger, LEDGER_UNSEARCHED, job->number, err)) &&
		file_replace(path, &job->stored, FILE_WRITE_QUICK, err);

	if (ok && !open)
		(void)ledger_unmark(ledger, LEDGER_OPEN, job->number);
	if (ok && !unsearched)
		(void)ledger_unmark(ledger, LEDGER_UNSEARCHED, job->number);
	free(path);
	return ok;
}

bool ledger_save(const struct ledger *ledger, struct job *job, struct error *err)
{
	struct buf record = {0};

	job_record_write(&record, job);

	const bool same = record.len == job->stored.len &&
		memcmp(record.data, job->stored.data, record.len) == 0;
	buf_free(&job->stored);
	job->stored = record;
	return same || store(ledger, job, err);
}

static bool needs_record(const struct ledger *ledger, const struct job *job)
{
	return job->tasks.count > 0 || job->logs.count > 0 || has_record(ledger, job->number);
}

bool ledger_save_all(const struct ledger *ledger, struct job_list *jobs, struct error *err)
{
	for (size_t i = 0; i < jobs->count; i++)
		if (needs_record(ledger, &jobs->items[i]) &&
			!ledger_save(ledger, &jobs->items[i], err))
			return false;
	return true;
}

/* Each cluster counts its jobs by itself, so several ledgers may have the number. */
static int64_t rank_remote(const struct project *project, const char *remote, uint32_t number)
{
	struct ledger ledger;
	struct job_list jobs = {0};
	struct error ignored;
	int64_t rank = 0;

	ledger_open(&ledger, project, remote);
	if (has_record(&ledger, number)) {
		(void)ledger_load(&ledger, number, &jobs, &ignored);

		const struct job *job = job_list_find(&jobs, number);
		rank = 1 + (job->followed ? job->first_seen : 0);
	}
	job_list_free(&jobs);
	ledger_close(&ledger);
	return rank;
}

const char *ledger_remote_of(const struct project *project, uint32_t number)
{
	const size_t count = project->destinations.count;
	const char *found = NULL;
	int64_t best = 0;

	for (size_t i = 0; count > 1 && i < count; i++) {
		const char *remote = project->destinations.items[i].name;
		const int64_t rank = rank_remote(project, remote, number);

		if (rank > best) {
			best = rank;
			found = remote;
		}
	}
	return found;
}

void ledger_known_ids(const struct project *project, struct strlist *ids)
{
	for (size_t i = 0; i < project->destinations.count; i++) {
		struct ledger ledger;
		struct job_ids all = {0};

		ledger_open(&ledger, project, project->destinations.items[i].name);
		ledger_list(&ledger, LEDGER_ALL, &all);
		for (size_t back = 1; back <= MIN_OF(all.count, COMPLETED_IDS_MAX); back++)
			strlist_add(ids, job_id_text(all.items[all.count - back]).text);
		free(all.items);
		ledger_close(&ledger);
	}
}
