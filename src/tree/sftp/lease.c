/* The lease is a link, since making one is exclusive and needs no handle. Its mtime is its age. */
#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/sftp/diagnose.h"
#include "ccsync/tree/sftp/probe.h"
#include "ccsync/tree/sftp/run.h"

enum { ATTEMPTS_MAX = 3 };

static struct sftp_run *run_of(struct sftp_job *job)
{
	return (struct sftp_run *)job;
}

static void ask(struct sftp_run *run, struct sftp_answer *answer, enum sftp_verb verb)
{
	sftp_tree_ask(run->tree, &run->lease.job, answer, verb, TREE_LEASE);
}

void sftp_lease_refuse(struct sftp_run *run, enum fault fault)
{
	run->lease.state = SFTP_LEASE_REFUSED;
	(void)tree_error(&run->tree->tree, fault, "write to",
		fault == FAULT_NOT_FOLDER ? TREE_STATE : "", &run->lease.error);
}

static void yield_to_holder(struct sftp_run *run)
{
	run->lease.state = SFTP_LEASE_REFUSED;
	(void)tree_lease_error(&run->tree->tree, &run->lease.error);
}

static bool is_ours(struct sftp_run *run)
{
	return strcmp(buf_string(&run->lease.text.bytes), run->apply->lease) == 0;
}

static void after_attempt(struct sftp_job *job);

static void attempt(struct sftp_run *run)
{
	struct sftp_lease *lease = &run->lease;
	char *path = sftp_tree_path(run->tree, TREE_LEASE);

	lease->attempts++;
	lease->taken_at = clock_wall_seconds();
	lease->job.step = after_attempt;
	sftp_ask_pair((struct sftp_to){run->sftp, &lease->job, &lease->made}, SFTP_SYMLINK,
		run->apply->lease, path);
	ask(run, &lease->found, SFTP_LSTAT);
	ask(run, &lease->text, SFTP_READLINK);
	free(path);
}

static void take_over(struct sftp_run *run)
{
	ask(run, NULL, SFTP_REMOVE);
	attempt(run);
}

static void after_probe(struct sftp_job *job)
{
	struct sftp_run *run = run_of(job);

	sftp_probe_learn(run->sftp, &run->lease.probe);
	if (llabs(sftp_clock_now(run->sftp) - run->lease.found.attrs.mtime) >= LEASE_EXPIRY_SECONDS)
		take_over(run);
	else
		yield_to_holder(run);
}

static void weigh_holder(struct sftp_run *run)
{
	struct sftp_lease *lease = &run->lease;
	char *state = sftp_tree_path(run->tree, TREE_STATE);

	lease->job.step = after_probe;
	sftp_probe_ask((struct sftp_to){run->sftp, &lease->job, &lease->probe}, state);
	ask(run, &lease->found, SFTP_LSTAT);
	free(state);
}

static void after_diagnosis(struct sftp_job *job)
{
	sftp_lease_refuse(run_of(job), sftp_diagnose(&run_of(job)->lease.probe, 0, FAULT_QUOTA));
}

static void diagnose(struct sftp_run *run)
{
	run->lease.job.step = after_diagnosis;
	sftp_tree_ask(run->tree, &run->lease.job, &run->lease.probe, SFTP_STATVFS, "");
}

struct ignore_file {
	struct sftp_job job;
	struct sftp *sftp;
	struct sftp_answer handle;
};

static void fill_ignore_file(struct sftp_job *job)
{
	struct ignore_file *file = (struct ignore_file *)job;
	const struct sftp_to nobody = {file->sftp};

	if (file->handle.status == SFTP_OK) {
		sftp_ask_write(
			nobody, &file->handle.bytes, 0, (struct reader){(const uint8_t *)"*\n", 2});
		sftp_ask_handle(nobody, SFTP_CLOSE, &file->handle.bytes);
	}
	buf_free(&file->handle.bytes);
	free(file);
}

/* The destination may be a git checkout. */
static void hide_from_git(struct sftp_run *run)
{
	struct ignore_file *file = xmalloc(sizeof(*file));
	char *path = sftp_tree_path(run->tree, TREE_STATE "/.gitignore");

	*file = (struct ignore_file){{fill_ignore_file}, run->sftp};
	sftp_ask_open((struct sftp_to){run->sftp, &file->job, &file->handle}, path,
		SFTP_OPEN_WRITE | SFTP_OPEN_CREATE | SFTP_OPEN_EXCLUSIVE, sftp_attrs_mode(0666));
	free(path);
}

static void make_state_folder(struct sftp_run *run)
{
	char *state = sftp_tree_path(run->tree, TREE_STATE);

	if (run->root.status == SFTP_MISSING)
		sftp_run_make_root(run);
	sftp_ask_set((struct sftp_to){run->sftp, &run->lease.job}, SFTP_MKDIR, state,
		sftp_attrs_mode(0777));
	sftp_folders_made(run->tree, TREE_STATE);
	hide_from_git(run);
	free(state);
}

static void give_up(struct sftp_run *run)
{
	const struct sftp_lease *lease = &run->lease;
	const enum sftp_status status =
		lease->made.status == SFTP_MISSING && lease->job.status != SFTP_OK
		? lease->job.status
		: lease->made.status;

	if (status == SFTP_FAILURE)
		diagnose(run);
	else
		sftp_lease_refuse(run, sftp_fault(status));
}

static void after_attempt(struct sftp_job *job)
{
	struct sftp_run *run = run_of(job);
	struct sftp_lease *lease = &run->lease;
	const enum fault above = sftp_folders_verdict(run->tree, TREE_LEASE);

	if (above == FAULT_NOT_FOLDER) {
		if (lease->made.status == SFTP_OK)
			sftp_tree_ask(run->tree, NULL, NULL, SFTP_REMOVE, TREE_LEASE);
		sftp_lease_refuse(run, above);
	} else if (lease->made.status == SFTP_OK) {
		sftp_clock_learn(run->sftp, &lease->found);
		lease->state = SFTP_LEASE_HELD;
	} else if (lease->made.status == SFTP_FAILURE && lease->found.status == SFTP_OK) {
		if (lease->attempts >= ATTEMPTS_MAX)
			yield_to_holder(run);
		else if (is_ours(run))
			take_over(run);
		else
			weigh_holder(run);
	} else if (above == FAULT_MISSING && lease->attempts == 1) {
		make_state_folder(run);
		attempt(run);
	} else {
		give_up(run);
	}
}

void sftp_lease_take(struct sftp_run *run)
{
	const bool expected = sftp_folders_verdict(run->tree, TREE_LEASE) == FAULT_NONE;

	run->lease.state = SFTP_LEASE_PENDING;
	sftp_folders_check(run->tree, TREE_LEASE);
	if (!expected)
		sftp_drain(run->sftp);

	const enum fault above = sftp_folders_verdict(run->tree, TREE_LEASE);
	if (above == FAULT_MISSING)
		make_state_folder(run);
	if (above == FAULT_NONE || above == FAULT_MISSING)
		attempt(run);
	else
		sftp_lease_refuse(run, above);
}

static void after_rereading(struct sftp_job *job)
{
	struct sftp_run *run = run_of(job);

	if (run->lease.text.status == SFTP_OK && !is_ours(run))
		yield_to_holder(run);
	else
		take_over(run);
}

void sftp_lease_keep(struct sftp_run *run)
{
	struct sftp_lease *lease = &run->lease;

	if (run->apply->lease == NULL || lease->state != SFTP_LEASE_HELD ||
		llabs(clock_wall_seconds() - lease->taken_at) < LEASE_RENEW_SECONDS)
		return;
	lease->state = SFTP_LEASE_PENDING;
	lease->attempts = 1;
	lease->job.step = after_rereading;
	ask(run, &lease->text, SFTP_READLINK);
}

static void rename_to_owner(struct sftp_run *run, enum sftp_verb verb)
{
	char *lease = sftp_tree_path(run->tree, TREE_LEASE);
	char *owner = sftp_tree_path(run->tree, TREE_OWNER);

	if (verb == SFTP_RENAME)
		sftp_ask_path((struct sftp_to){run->sftp}, SFTP_REMOVE, owner);
	sftp_ask_pair(
		(struct sftp_to){run->sftp, &run->lease.job, &run->lease.made}, verb, lease, owner);
	free(owner);
	free(lease);
}

static void after_release(struct sftp_job *job)
{
	const enum sftp_status status = run_of(job)->lease.made.status;

	job->step = NULL;
	if (status == SFTP_UNSUPPORTED || status == SFTP_DENIED)
		rename_to_owner(run_of(job), SFTP_RENAME);
}

void sftp_lease_release(struct sftp_run *run)
{
	sftp_lease_keep(run);
	sftp_wait(run->sftp, &run->lease.job);
	if (run->lease.state != SFTP_LEASE_HELD)
		return;
	run->lease.job.step = after_release;
	rename_to_owner(run, SFTP_POSIX_RENAME);
}

void sftp_lease_free(struct sftp_lease *lease)
{
	buf_free(&lease->text.bytes);
	buf_free(&lease->probe.bytes);
}
