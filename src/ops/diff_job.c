/* Compares two lists of files, and then the content of those that differ. */
#include "ccsync/ops/diff_job.h"

#include <stdlib.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/jobs/history/code.h"
#include "ccsync/jobs/ledger.h"

/* One of the two versions. The laptop's has only `code.files`. */
struct version {
	uint32_t number;
	const struct destination *destination;
	struct code code;
	char *where; /* "in job 12" */
	char *label; /* "job-12" */
	size_t lost;
};

static bool open_job(
	struct version *v, struct project *project, struct diff_job_side side, struct error *err)
{
	const struct short_text id = job_id_text(job_id_whole(side.number));
	struct ledger ledger;
	struct job_list jobs = {0};

	v->number = side.number;
	v->where = xasprintf("in job %s", id.text);
	v->label = xasprintf("job-%s", id.text);
	if (!project_destination(project, side.remote, false, &v->destination, err))
		return false;
	ledger_open(&ledger, project, v->destination->name);

	const bool ok = ledger_load(&ledger, side.number, &jobs, err) &&
		(jobs.items->stored.len > 0 ||
			error_set(err, ERROR_FAILED, "`ccsync jobs` lists the recent ones",
				"this project has no record of a job %s on %s", id.text,
				v->destination->name)) &&
		code_open(&v->code, project->root, jobs.items, err);
	if (ok && jobs.items->parts.takes_updates)
		log_warning("this is job %s as it was submitted; --update-jobs let it start with "
			    "newer code",
			id.text);
	job_list_free(&jobs);
	ledger_close(&ledger);
	return ok;
}

static bool open_laptop(struct version *v, const struct project *project, const struct version *job,
	struct error *err)
{
	v->where = xstrdup("here");
	v->label = xstrdup("laptop");
	return code_list_here(
		project, job->destination, &job->code.files, CODE_FILES_HERE, &v->code.files, err);
}

/* What a diff_side borrows. */
struct loaded {
	struct listing_entry entry;
	struct buf content;
	char *path;
};

static struct diff_side load(struct version *v, const char *root, const char *path,
	const struct listing_entry *file, struct loaded *loaded)
{
	struct diff_side side = {.entry = &loaded->entry, .where = v->where, .label = v->label};

	loaded->entry = file != NULL ? *file : (struct listing_entry){.path = path};
	if (file == NULL || file->stamp.size > DIFF_FILE_BYTES_MAX)
		return side;
	if (v->number == 0) {
		side.file = loaded->path = path_join(root, path);
	} else if (code_read(&v->code, file, &loaded->content)) {
		side.content = &loaded->content;
		loaded->entry.link = buf_string(&loaded->content);
	} else if (file->stamp.size <= CODE_FILE_BYTES_MAX) {
		log_warning("what %s held %s is lost", path, v->where);
		v->lost++;
	}
	return side;
}

static bool describe(struct version *old, struct version *new, const struct code_change *change,
	struct buf *text, struct error *err)
{
	const char *root = old->code.root;

	if (code_change_is_of_mode(change)) {
		char *shown = text_escape(change->path);

		buf_printf(text, "Path %s is executable only %s\n", shown,
			change->old->stamp.mode & S_IXUSR ? old->where : new->where);
		free(shown);
		return true;
	}

	struct loaded loaded[2] = {0};
	const struct diff_side from = load(old, root, change->path, change->old, &loaded[0]);
	const struct diff_side to = load(new, root, change->path, change->new, &loaded[1]);
	const bool ok = diff_sides(&from, &to, text, err);

	for (size_t i = 0; i < COUNT_OF(loaded); i++) {
		buf_free(&loaded[i].content);
		free(loaded[i].path);
	}
	return ok;
}

static bool has_path(const struct version *v, const char *path)
{
	for (size_t i = 0; i < v->code.files.count; i++)
		if (path_below(v->code.files.items[i].path, path) != NULL)
			return true;
	return false;
}

/* A mistyped path or id must not look as if nothing differed. */
static bool check_paths(const struct strlist *paths, const struct version *old,
	const struct version *new, struct error *err)
{
	for (size_t i = 0; i < paths->count; i++)
		if (!has_path(old, paths->items[i]) && !has_path(new, paths->items[i]))
			return error_set(err, ERROR_FAILED, "check its name",
				"%s is not part of the code, %s or %s", paths->items[i], old->where,
				new->where);
	return true;
}

static bool check_none_lost(const struct version *v, struct error *err)
{
	if (v->lost == 0)
		return true;
	(void)error_set(err, ERROR_FAILED, "the other differences are complete",
		"no copy is left of %zu file%s %s, as happens to an edit made on the cluster%s",
		v->lost, text_plural(v->lost), v->where,
		v->code.commit != NULL ? " or once git has dropped the job's commit" : "");
	if (v->code.commit != NULL)
		(void)error_hint(err,
			"if another clone has that commit, `git fetch CLONE %s` restores it",
			v->code.commit);
	return false;
}

bool diff_job_run(
	struct project *project, const struct diff_job_request *request, struct error *err)
{
	struct version old = {0}, new = {0};
	struct code_changes changes = {0};
	bool ok = open_job(&old, project, request->old, err) &&
		(request->new.number != 0 ? open_job(&new, project, request->new, err)
					  : open_laptop(&new, project, &old, err));

	ok = ok && check_paths(request->paths, &old, &new, err);
	if (ok)
		code_compare(&old.code.files, &new.code.files, &changes);
	for (size_t i = 0; ok && i < changes.count; i++) {
		const struct code_change *change = &changes.items[i];
		struct buf text = {0};

		if (request->paths->count > 0 && !path_below_any(change->path, request->paths))
			continue;
		ok = describe(&old, &new, change, &text, err);
		if (ok)
			request->visit(request->context, change->path, &text);
		buf_free(&text);
	}
	ok = ok && check_none_lost(&old, err) && check_none_lost(&new, err);
	free(changes.items);
	code_close(&old.code);
	code_close(&new.code);
	free(old.where);
	free(new.where);
	free(old.label);
	free(new.label);
	return ok;
}
