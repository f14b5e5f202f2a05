/*
 * Applying changes, one kind after another. The server works in order, so the next kind starts as
 * soon as the requests of this one are queued, and not when they are answered.
 */
#include <string.h>

#include "ccsync/tree/sftp/probe.h"
#include "ccsync/tree/sftp/task.h"

enum { TASKS_MAX = 4096 };

static bool needs_umask(const struct change *change)
{
	if (change->kind == CHANGE_ATTRS || change->kind == CHANGE_MOVE)
		return change->mode_rule == MODE_MASKED;
	return change->kind == CHANGE_FILE && change->resume > 0 && change->mode_rule != MODE_EXACT;
}

/* The lease tells the time, as does each file that is written. */
static void learn_facts(struct sftp_run *run)
{
	for (size_t i = 0; i < run->apply->count; i++) {
		const struct change *change = &run->apply->changes[i];

		if (needs_umask(change) && !run->sftp->facts.has_umask) {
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
static void keep_apart(struct sftp_run *run, struct map *busy, const struct change *move)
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
		sftp_run_pump(run);
	for (size_t i = 0; i < count; i++) {
		if (changes[i].kind == CHANGE_MOVE)
			keep_apart(run, &busy, &changes[i]);
		while (!has_room(run))
			sftp_run_pump(run);
		if (sftp_run_stopped(run))
			break;
		sftp_edit_start(run, &changes[i]);
	}
	map_free(&busy);
}

static bool apply_all(struct sftp_run *run, struct error *err)
{
	struct change *changes = run->apply->changes;
	bool ok = true;

	for (size_t first = 0, end = 0; ok && first < run->apply->count && !sftp_run_stopped(run);
		first = end) {
		while (end < run->apply->count && changes[end].kind == changes[first].kind)
			end++;
		/* The limits decide how many files may be open. */
		sftp_wait(run->sftp, &run->sftp->limits_job);
		if (changes[first].kind != CHANGE_FILE)
			edit_all(run, &changes[first], end - first);
		else if (run->apply->feed != NULL)
			ok = sftp_upload(run, &changes[first], end - first, err);
		barrier(run);
	}
	return ok;
}

/* What went into a folder that found no room was, in effect, never tried. */
static void excuse_orphans(const struct apply *apply)
{
	for (size_t i = 0; i < apply->count; i++)
		if (apply->changes[i].fault == FAULT_MISSING)
			apply->changes[i].fault = FAULT_SKIPPED;
}

static void blame_root(struct sftp_run *run)
{
	const enum fault fault = sftp_run_root_fault(run);

	if (fault == FAULT_NONE)
		return;
	if (run->apply->lease != NULL)
		sftp_lease_refuse(run, fault);
	for (size_t i = 0; run->apply->lease == NULL && i < run->apply->count; i++)
		if (run->apply->changes[i].path[0] == '\0')
			run->apply->changes[i].fault = fault;
}

bool sftp_apply(struct tree *base, const struct apply *apply, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct sftp_run run = {.tree = tree, .sftp = tree->sftp, .apply = apply};

	sftp_folders_begin(tree);
	sftp_tree_ask(tree, &run.root_job, &run.root, SFTP_STAT, "");
	if (apply->lease != NULL)
		sftp_lease_take(&run);
	learn_facts(&run);

	bool ok = apply_all(&run, err);
	if (apply->lease != NULL)
		sftp_lease_release(&run);
	sftp_drain(run.sftp);
	if (run.root_asked_for && run.root.status == SFTP_MISSING)
		blame_root(&run);
	if (run.full != FAULT_NONE)
		excuse_orphans(apply);
	if (run.lease.state == SFTP_LEASE_REFUSED) {
		*err = run.lease.error;
		ok = false;
	}
	sftp_lease_free(&run.lease);
	listing_free(&run.vacated);
	map_free(&run.vacated_index);
	return sftp_check(run.sftp, err) && ok;
}
