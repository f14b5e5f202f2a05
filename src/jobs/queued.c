/* Which of the project's jobs a push would disturb, and what is noted of that. */
#include "ccsync/jobs/queued.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/map.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/history/code.h"
#include "ccsync/jobs/refresh.h"
#include "ccsync/jobs/snapshot/snapshot.h"
#include "ccsync/jobs/typed_ids.h"
#include "ccsync/os/file.h"
#include "jobs/slurm/dependency.h"

enum { CHANGED_PATHS_MAX = 1000 };

static enum queued_stage stage_of_task(
	const struct job *job, const struct job_task *task, int64_t held_seconds)
{
	if (task_is_final(task) || task_is_stuck(task) || task_is(task, "COMPLETING"))
		return QUEUED_OVER;
	if (task_is_queued(task) || task_is_yet_to_start(task))
		return QUEUED_WAITING;

	const int64_t age =
		job->now != 0 && task->started != 0 ? job->now - task->started : task->elapsed;
	return MAX_OF(age, 0) < MIN_OF(held_seconds, QUEUED_LOADING_SECONDS) ? QUEUED_WAITING
									     : QUEUED_RUNNING;
}

enum queued_stage queued_stage(const struct job *job, int64_t held_seconds)
{
	enum queued_stage stage = QUEUED_OVER;

	for (size_t i = 0; !job->forgotten && i < job->tasks.count; i++) {
		const enum queued_stage own =
			stage_of_task(job, &job->tasks.items[i], held_seconds);

		stage = MAX_OF(stage, own);
	}
	return stage;
}

/* Slurm has its own copy of the script, and a snapshot of all but what it links to. */
static bool reads(const struct job *job, const char *path)
{
	return (job->parts.script == NULL || strcmp(job->parts.script, path) != 0) &&
		(job->parts.snapshot == NULL || path_below_any(path, &job->parts.shared));
}

static bool reads_any(const struct job *job, const struct strlist *paths)
{
	for (size_t i = 0; i < paths->count; i++)
		if (reads(job, paths->items[i]))
			return true;
	return false;
}

bool queued_holds(const struct job *job, const char *path)
{
	return !job->parts.takes_updates && reads(job, path);
}

void queued_report_free(struct queued_report *report)
{
	strlist_free(&report->holding);
	strlist_free(&report->updated);
	strlist_free(&report->running);
	strlist_free(&report->paths);
	*report = (struct queued_report){0};
}

static bool is_unfinished(const struct job *job)
{
	return queued_stage(job, 0) != QUEUED_OVER;
}

/* The rest of `path` below the destination, whose resolved path is `top`; or NULL. */
static const char *in_destination(const struct cluster *cluster, const char *top, const char *path)
{
	const char *below = top != NULL ? path_below(path, top) : NULL;

	return below != NULL ? below : path_below(path, cluster->destination->path);
}

/* Some versions of Slurm give the script's arguments after its path. The caller frees it. */
static char *script_of(const struct cluster *cluster, const char *top, const struct job *job)
{
	char *whole = xstrdup(job->command);
	const char *below = whole[0] == '/' ? in_destination(cluster, top, whole) : whole;
	const size_t start = below != NULL ? (size_t)(below - whole) : 0;

	whole[start + strcspn(whole + start, " ")] = '\0';

	char *path = path_from_tidy(job->folder, whole);
	below = whole[0] != '\0' ? in_destination(cluster, top, path) : NULL;

	char *script = below != NULL ? xstrdup(below) : NULL;
	free(path);
	free(whole);
	return script;
}

static void set_destination(const struct cluster *cluster, struct job *job)
{
	job->parts.destination = job_copy_text(job, cluster->destination->path);
	job->followed = true;
}

static bool lacks_place(const struct job *job)
{
	return is_unfinished(job) && !job->interactive &&
		(job->parts.destination == NULL ||
			(job->parts.script == NULL && job->command[0] != '\0'));
}

/* A job that `submit` did not mark is the project's if its folder or its script is. */
static bool place_jobs(const struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	char *top = NULL;
	bool resolved = false;

	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		if (!lacks_place(job))
			continue;
		if (!resolved && !cluster_destination(cluster, &top, err) && slurm_lost_link(err))
			return false;
		resolved = true;

		char *script = script_of(cluster, top, job);
		if (script != NULL && job->parts.script == NULL)
			job->parts.script = job_copy_text(job, script);
		if (job->parts.destination == NULL &&
			(snapshot_mark_job(cluster, job->folder, job) || script != NULL ||
				job->submitted != 0 ||
				in_destination(cluster, top, job->folder) != NULL))
			set_destination(cluster, job);
		free(script);
	}
	free(top);
	return true;
}

/* A push that passes a snapshot by need not even ask Slurm about its job. */
static bool may_notice(const struct job *job, const struct sync_impact *impact)
{
	return job->parts.snapshot == NULL || reads_any(job, &impact->paths) ||
		(impact->folders > 0 && job->parts.shared.count > 0);
}

static void keep_own_unfinished(
	const struct cluster *cluster, const struct sync_impact *impact, struct job_list *jobs)
{
	size_t kept = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];

		if (is_unfinished(job) && may_notice(job, impact) &&
			job->parts.destination != NULL &&
			strcmp(job->parts.destination, cluster->destination->path) == 0)
			jobs->items[kept++] = *job;
		else
			job_free(job);
	}
	jobs->count = kept;
}

/* The whole queue costs no more than a part, and shows the jobs that other jobs have submitted. */
static bool ask(struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	return refresh_run(cluster, &(struct refresh_options){.whole_queue = true}, jobs, err) &&
		place_jobs(cluster, jobs, err);
}

/* Opens the next ledger of another remote for the same folder. Start with `*next` at 0. */
static bool open_twin(const struct cluster *cluster, size_t *next, struct ledger *ledger)
{
	while (*next < cluster->project->destinations.count) {
		const struct destination *twin = &cluster->project->destinations.items[(*next)++];

		if (twin != cluster->destination &&
			destination_is_same_folder(twin, cluster->destination)) {
			ledger_open(ledger, cluster->project, twin->name);
			return true;
		}
	}
	return false;
}

/* Opens such a ledger if the job is recorded there alone. Two records would run its hook twice. */
static bool open_twin_with(const struct cluster *cluster, uint32_t number, struct ledger *twin)
{
	for (size_t next = 0; open_twin(cluster, &next, twin); ledger_close(twin))
		if (ledger_is_marked(twin, LEDGER_ALL, number) &&
			!ledger_is_marked(&cluster->ledger, LEDGER_ALL, number))
			return true;
	return false;
}

static bool save_followed(const struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	for (size_t i = 0; i < jobs->count; i++) {
		struct job *job = &jobs->items[i];
		struct ledger twin;

		if (!job->followed || job->tasks.count == 0)
			continue;
		if (open_twin_with(cluster, job->number, &twin))
			ledger_close(&twin);
		else if (!ledger_save(&cluster->ledger, job, err))
			return false;
	}
	return true;
}

static bool load_twins(const struct cluster *cluster, struct job_list *jobs, struct error *err)
{
	struct ledger twin;
	bool ok = true;

	for (size_t next = 0; ok && open_twin(cluster, &next, &twin); ledger_close(&twin)) {
		struct job_ids open = {0};

		ledger_list(&twin, LEDGER_OPEN, &open);
		ok = ledger_load_all(&twin, &open, jobs, err);
		free(open.items);
	}
	return ok;
}

static bool never_starts(const void *jobs, uint32_t number)
{
	const struct job *job = job_list_find(jobs, number);

	return job != NULL && job_status(job, TASK_ANY).stuck && !job_has_run(job);
}

/*
 * Slurm marks only the job whose own dependency failed, and not those that wait for it in turn.
 * This marks them, after the records were saved. A job is submitted after those that it waits for.
 */
static void mark_blocked(const struct job_list *jobs)
{
	for (size_t i = 0; i < jobs->count; i++) {
		const struct job *job = &jobs->items[i];

		if (dependency_is_blocked(job->parts.dependency, never_starts, jobs))
			for (size_t k = 0; k < job->tasks.count; k++)
				if (task_is_queued(&job->tasks.items[k]))
					task_set_stuck(&job->tasks.items[k]);
	}
}

bool queued_any_open(struct cluster *cluster)
{
	struct job_ids open = {0};
	struct ledger twin;

	ledger_list(&cluster->ledger, LEDGER_OPEN, &open);
	for (size_t next = 0; open_twin(cluster, &next, &twin); ledger_close(&twin))
		ledger_list(&twin, LEDGER_OPEN, &open);
	free(open.items);
	return open.count > 0;
}

/* The ledger knows nothing of the jobs that another checkout submitted. */
static bool load(struct queued *queued, const struct sync_impact *impact, struct error *err)
{
	struct cluster *cluster = queued->cluster;
	struct job_list *jobs = &queued->jobs;

	job_list_free(jobs);
	if (!queued_any_open(cluster) && !impact->other_checkout)
		return true;

	/* A push never waits here for a pull-logs, which keeps the records fresh anyway. */
	const bool locked = ledger_try_lock(&cluster->ledger);
	bool ok =
		ledger_load_if(&cluster->ledger, LEDGER_OPEN, SIZE_MAX, is_unfinished, jobs, err) &&
		load_twins(cluster, jobs, err) && place_jobs(cluster, jobs, err);

	keep_own_unfinished(cluster, impact, jobs);
	if (ok && (jobs->count > 0 || impact->other_checkout) && !queued->options->ledger_only) {
		queued->report->asked = true;
		ok = ask(cluster, jobs, err) && (!locked || save_followed(cluster, jobs, err));
		queued->report->answered = ok && cluster->queue_error.message[0] == '\0';
		mark_blocked(jobs);
		keep_own_unfinished(cluster, impact, jobs);
	}
	ledger_unlock(&cluster->ledger);
	return ok;
}

/* The job's script as it was submitted, or else as it is here. */
static void read_script(const char *root, const struct job *job, struct buf *text)
{
	struct code code;
	struct error ignored;
	const struct listing_entry *file = code_open(&code, root, job, &ignored)
		? listing_find(&code.files, job->parts.script)
		: NULL;
	char *path = path_join(root, job->parts.script);

	if (file == NULL || !code_read(&code, file, text))
		(void)file_read(text, path, CODE_FILE_BYTES_MAX, NULL, &ignored);
	free(path);
	code_close(&code);
}

static bool any_has(const struct strlist *texts, const char *part)
{
	for (size_t i = 0; i < texts->count; i++)
		if (strstr(texts->items[i], part) != NULL)
			return true;
	return false;
}

/* The jobs of a sweep share their script, which is then read once. */
static bool share_script(const struct job *a, const struct job *b)
{
	return a != NULL && a->parts.code != NULL && b->parts.code != NULL &&
		strcmp(a->parts.code, b->parts.code) == 0 &&
		strcmp(a->parts.script, b->parts.script) == 0;
}

/* True if a waiting job may run another job's script. Python imports a file without its name. */
static bool is_used_by_another(const struct queued *queued, const char *script)
{
	const char *name = path_name(script);
	const struct job *last_read = NULL;
	bool used = false;

	for (size_t i = 0; !used && i < queued->jobs.count; i++) {
		const struct job *job = &queued->jobs.items[i];
		struct buf text = {0};

		if (!queued_holds(job, script) ||
			queued_stage(job, queued->options->held_seconds) != QUEUED_WAITING)
			continue;
		if (job->parts.script != NULL && !share_script(last_read, job))
			read_script(queued->cluster->project->root, last_read = job, &text);
		used = text_ends_with(name, ".py") || strstr(buf_string(&text), name) != NULL ||
			any_has(&job->parts.words.options, name) ||
			any_has(&job->parts.words.arguments, name) ||
			any_has(&job->parts.sweep, name) ||
			(job->parts.script == NULL && job->parts.words.folder == NULL) ||
			strstr(job->submit_line, name) != NULL;
		buf_free(&text);
	}
	return used;
}

/* Slurm has its own copy of each job's script. `code` borrows the paths that are more than that. */
static void leave_out_scripts(
	const struct queued *queued, const struct strlist *paths, struct strlist *code)
{
	struct map scripts = {0};

	for (size_t i = 0; i < queued->jobs.count; i++) {
		const char *script = queued->jobs.items[i].parts.script;

		if (script != NULL)
			map_put(&scripts, script, strlen(script), i);
	}
	for (size_t i = 0; i < paths->count; i++)
		if (!map_get(&scripts, paths->items[i], strlen(paths->items[i]), NULL) ||
			is_used_by_another(queued, paths->items[i]))
			*ARRAY_PUSH(code) = paths->items[i];
	map_free(&scripts);
}

static bool holds_any(const struct job *job, const struct strlist *paths)
{
	return !job->parts.takes_updates && reads_any(job, paths);
}

static void add_id(struct strlist *ids, const struct job *job)
{
	strlist_add(ids, job_id_text(job_id_whole(job->number)).text);
}

static void judge(struct queued *queued, const struct strlist *code)
{
	struct queued_report *report = queued->report;
	struct {
		const struct job **items;
		size_t count, capacity;
	} holding = {0};

	strlist_free(&report->holding);
	strlist_free(&report->updated);
	strlist_free(&report->paths);
	for (size_t i = 0; i < queued->jobs.count; i++) {
		struct job *job = &queued->jobs.items[i];

		if (queued_stage(job, queued->options->held_seconds) != QUEUED_WAITING)
			continue;
		if (queued->options->update && holds_any(job, code))
			job->parts.takes_updates = true;
		if (job->parts.takes_updates) {
			add_id(&report->updated, job);
		} else if (holds_any(job, code)) {
			add_id(&report->holding, job);
			*ARRAY_PUSH(&holding) = job;
		}
	}
	for (size_t i = 0; i < code->count; i++) {
		size_t at = 0;

		while (at < holding.count && !queued_holds(holding.items[at], code->items[i]))
			at++;
		if (at < holding.count)
			strlist_add(&report->paths, code->items[i]);
	}
	if (holding.count > 0)
		strlist_free(&report->updated);
	free(holding.items);
}

bool queued_check(struct queued *queued, const struct sync_impact *impact,
	struct sync_ruling *ruling, struct error *err)
{
	struct strlist code = {0};

	if (!queued->loaded && !load(queued, impact, err))
		return false;
	queued->loaded = true;
	if (queued->jobs.count == 0)
		return true;
	leave_out_scripts(queued, &impact->paths, &code);
	if (code.count > 0)
		judge(queued, &code);
	free(code.items);
	*ruling = (struct sync_ruling){
		.hold = queued->report->holding.count > 0, .keep_folders = true};
	queued->report->kept_folders = ruling->hold ? 0 : impact->folders;
	return true;
}

static int compare_paths(const void *left, const void *right)
{
	return path_compare(*(const char *const *)left, *(const char *const *)right);
}

static void note_changes(struct job *job, const struct strlist *paths)
{
	struct strlist *changed = &job->parts.changed;
	struct map known = {0};

	for (size_t i = 0; i < changed->count; i++)
		map_put(&known, changed->items[i], strlen(changed->items[i]), i);
	for (size_t i = 0; i < paths->count && !job->parts.changed_more; i++) {
		const char *path = paths->items[i];

		if (!reads(job, path) || map_get(&known, path, strlen(path), NULL))
			continue;
		map_put(&known, path, strlen(path), i);
		if (changed->count < CHANGED_PATHS_MAX)
			strlist_add(changed, path);
		else
			job->parts.changed_more = true;
	}
	map_free(&known);
	array_sort(changed->items, changed->count, sizeof(char *), compare_paths);
}

static bool runs_under(const struct job *job, const struct strlist *paths)
{
	if (!reads_any(job, paths))
		return false;
	for (size_t i = 0; i < job->tasks.count; i++)
		if (stage_of_task(job, &job->tasks.items[i], 0) == QUEUED_RUNNING)
			return true;
	return false;
}

/* Another command may have saved the job during the transfer, so its record is read again. */
static bool record(
	struct ledger *ledger, struct job *job, const struct strlist *paths, struct error *err)
{
	struct job_list fresh = {0};
	bool ok = (ledger->lock >= 0 || ledger_lock(ledger, err)) &&
		ledger_load(ledger, job->number, &fresh, err);

	if (ok) {
		struct job *saved = fresh.items[0].tasks.count > 0 ? &fresh.items[0] : job;

		saved->parts.takes_updates |= job->parts.takes_updates;
		if (runs_under(job, paths))
			note_changes(saved, paths);
		ok = ledger_save(ledger, saved, err);
	}
	job_list_free(&fresh);
	return ok;
}

static bool record_at_home(
	struct cluster *cluster, struct job *job, const struct strlist *paths, struct error *err)
{
	struct ledger twin;

	if (!open_twin_with(cluster, job->number, &twin))
		return record(&cluster->ledger, job, paths, err);

	const bool ok = record(&twin, job, paths, err);
	ledger_close(&twin);
	return ok;
}

static void list_changed(const struct sync_report *done, struct strlist *paths)
{
	for (size_t i = 0; i < done->count; i++) {
		const struct sync_item *item = &done->items[i];

		if (item->outcome == SYNC_MOVED)
			strlist_add(paths, item->detail);
		else if (item->outcome == SYNC_UPDATED ||
			(item->outcome == SYNC_REMOVED && item->type != STAMP_FOLDER))
			strlist_add(paths, item->path);
	}
}

void queued_finish(struct queued *queued, const struct sync_report *done, bool dry_run)
{
	struct ledger *ledger = &queued->cluster->ledger;
	struct strlist paths = {0};
	struct error err;
	bool ok = true;

	if (queued->jobs.count > 0 && !(dry_run && done->held_for_jobs))
		list_changed(done, &paths);
	for (size_t i = 0; queued->loaded && i < queued->jobs.count; i++) {
		struct job *job = &queued->jobs.items[i];
		const bool running = runs_under(job, &paths);

		if (running)
			add_id(&queued->report->running, job);
		if (!dry_run && (running || (queued->options->update && job->parts.takes_updates)))
			ok = ok && record_at_home(queued->cluster, job, &paths, &err);
	}
	if (!ok)
		log_warning("this push is not noted in the jobs' records: %s", err.message);
	ledger_unlock(ledger);
	strlist_free(&paths);
	job_list_free(&queued->jobs);
}

bool queued_adopt(struct cluster *cluster, uint32_t number, struct error *err)
{
	struct job_list jobs = {0};
	bool ok = ledger_lock(&cluster->ledger, err) &&
		(number == 0 || ledger_load(&cluster->ledger, number, &jobs, err));

	if (ok && number != 0)
		set_destination(cluster, &jobs.items[0]);
	ok = ok && ask(cluster, &jobs, err);

	struct job *own = job_list_find(&jobs, number);
	/* A job that Slurm has just taken counts as waiting, until Slurm says otherwise. */
	if (own != NULL && own->tasks.count == 0 && own->queue != SLURM_REPLY_GIVEN)
		ARRAY_PUSH(&own->tasks)->state = task_state_name(TASK_STATE_PENDING);
	if (own != NULL && own->tasks.count > 0)
		own->submitted = own->tasks.items[0].submitted;
	ok = ok && save_followed(cluster, &jobs, err) &&
		(own == NULL || typed_ids_note_last(&cluster->ledger, number, err));
	ledger_unlock(&cluster->ledger);
	job_list_free(&jobs);
	return ok;
}
