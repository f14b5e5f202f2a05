/*
 * Applying changes, one kind after another. The server works in order, so the next kind starts as
 * soon as the requests of this one are queued, and not when they are answered.
 */
#include "tree/sftp/apply.h"

#include <string.h>

#include "tree/policy.h"
#include "tree/sftp/apply/attributes.h"
#include "tree/sftp/apply/content.h"
#include "tree/sftp/apply/edit.h"
#include "tree/sftp/apply/upload.h"
#include "tree/sftp/probe.h"

enum { TASKS_MAX = 4096 };

/* The lease tells the time, as does each file that is written. */
static void learn_facts(struct sftp_run *run)
{
	for (size_t i = 0; i < run->apply->count; i++) {
		const struct change *change = &run->apply->changes[i];

		if (sftp_attributes_need_umask(change) && !run->sftp->facts.has_umask) {
			sftp_probe_umask(run->tree);
			return;
		}
		if ((change->kind == CHANGE_MOVE || change->kind == CHANGE_ATTRS) &&
			run->apply->lease == NULL)
			sftp_probe_clock(run->tree);
	}
}

static void barrier(struct sftp_run *run)
{
	sftp_run_settle(run);
	sftp_folders_update(run->tree);
}

static bool is_at_or_below(const struct map *paths, const char *path)
{
	for (size_t len = strlen(path); len > 0; len--)
		if ((path[len] == '/' || path[len] == '\0') && map_get(paths, path, len, NULL))
			return true;
	return false;
}

/* A move must not be checked while one that alters its paths is under way. */
static void wait_for_overlapping_moves(
	struct sftp_run *run, struct map *busy, const struct change *move)
{
	if (is_at_or_below(busy, move->path) || is_at_or_below(busy, move->from)) {
		barrier(run);
		map_free(busy);
	}
	map_put(busy, move->path, strlen(move->path), 0);
	map_put(busy, move->from, strlen(move->from), 0);
}

static bool has_room(const struct sftp_run *run)
{
	return run->tasks < TASKS_MAX && run->handles + 2 <= run->sftp->facts.handles_max;
}

static void edit_all(struct sftp_run *run, struct change *changes, size_t count)
{
	struct map busy = {0};

	/* A new folder may still be getting its group and mode. */
	while (changes->kind == CHANGE_ATTRS && run->tasks > 0)
		sftp_run_step(run);
	for (size_t i = 0; i < count; i++) {
		if (changes[i].kind == CHANGE_MOVE)
			wait_for_overlapping_moves(run, &busy, &changes[i]);
		while (!has_room(run))
			sftp_run_step(run);
		if (sftp_run_stopped(run))
			break;
		if (changes[i].kind == CHANGE_COPY)
			sftp_content_start_copy(run, &changes[i]);
		else
			sftp_edit_start(run, &changes[i]);
	}
	map_free(&busy);
}

static bool apply_all(struct sftp_run *run, struct error *err)
{
	struct change *changes = run->apply->changes;
	bool ok = true;

	for (size_t first = 0, count = 0; ok && first < run->apply->count && !sftp_run_stopped(run);
		first += count) {
		count = changes_count_same_kind(&changes[first], run->apply->count - first);
		/* The limits decide how many files may be open. */
		sftp_client_wait(run->sftp, &run->sftp->limits_job);
		if (changes[first].kind != CHANGE_FILE)
			edit_all(run, &changes[first], count);
		else if (run->apply->feed != NULL)
			ok = sftp_upload(run, &changes[first], count, err);
		barrier(run);
	}
	return ok;
}

/* What went into a folder that found no room was, in effect, never tried. */
static void mark_missing_as_skipped(const struct tree_apply *apply)
{
	for (size_t i = 0; i < apply->count; i++)
		if (apply->changes[i].fault == FAULT_MISSING)
			apply->changes[i].fault = FAULT_SKIPPED;
}

static void report_root_fault(struct sftp_run *run)
{
	const enum fault fault = sftp_root_fault(&run->root);

	if (fault == FAULT_NONE)
		return;
	if (run->apply->lease != NULL)
		sftp_lease_refuse(&run->lease, fault);
	for (size_t i = 0; run->apply->lease == NULL && i < run->apply->count; i++)
		if (run->apply->changes[i].path[0] == '\0')
			run->apply->changes[i].fault = fault;
}

bool sftp_apply(struct tree *base, const struct tree_apply *apply, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct sftp_run run = {.tree = tree,
		.sftp = tree->sftp,
		.apply = apply,
		.root = {.tree = tree, .mode = policy_mkdir_mode(policy_root_change(apply))}};

	sftp_folders_begin(tree);
	sftp_tree_request(tree, &run.root.job, &run.root.found, SFTP_STAT, "");
	if (apply->lease != NULL)
		sftp_lease_take(&run.lease, &run.root, apply->lease);
	learn_facts(&run);

	bool ok = apply_all(&run, err);
	if (apply->lease != NULL)
		sftp_lease_release(&run.lease);
	sftp_client_drain(run.sftp);
	if (run.root.make_requested && run.root.found.status == SFTP_MISSING)
		report_root_fault(&run);
	if (run.full != FAULT_NONE)
		mark_missing_as_skipped(apply);
	if (run.lease.state == SFTP_LEASE_REFUSED) {
		*err = run.lease.error;
		ok = false;
	}
	sftp_lease_free(&run.lease);
	listing_free(&run.vacated);
	map_free(&run.vacated_index);
	return sftp_client_check(run.sftp, err) && ok;
}
