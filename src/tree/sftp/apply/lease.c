/* The lease is a link, since making one is exclusive and needs no handle. Its mtime is its age. */
#include "tree/sftp/apply/lease.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/os/clock.h"
#include "tree/policy.h"
#include "tree/sftp/clock.h"
#include "tree/sftp/diagnose.h"
#include "tree/sftp/probe.h"

enum { ATTEMPTS_MAX = 3 };

static struct sftp_lease *lease_of(struct sftp_job *job)
{
	return (struct sftp_lease *)job;
}

static void ask(struct sftp_lease *lease, struct sftp_answer *answer, enum sftp_verb verb)
{
	sftp_tree_request(lease->tree, &lease->job, answer, verb, TREE_LEASE);
}

void sftp_lease_refuse(struct sftp_lease *lease, enum fault fault)
{
	lease->state = SFTP_LEASE_REFUSED;
	(void)tree_error(&lease->tree->tree, fault, "write to",
		fault == FAULT_NOT_FOLDER ? TREE_STATE : "", &lease->error);
}

static void refuse_as_taken(struct sftp_lease *lease)
{
	lease->state = SFTP_LEASE_REFUSED;
	(void)tree_lease_error(&lease->tree->tree, &lease->error);
}

static bool is_ours(const struct sftp_lease *lease, struct sftp_answer *text)
{
	return text->status == SFTP_OK && strcmp(buf_string(&text->bytes), lease->holder) == 0;
}

static void make_link(struct sftp_lease *lease, const char *name)
{
	char *path = sftp_tree_path(lease->tree, name);

	sftp_request_pair(sftp_requester(lease->tree->sftp, &lease->job, &lease->made),
		SFTP_SYMLINK, lease->holder, path);
	free(path);
}

static void after_attempt(struct sftp_job *job);

static void attempt(struct sftp_lease *lease)
{
	lease->attempts++;
	lease->taken_at = clock_wall_seconds();
	lease->job.step = after_attempt;
	make_link(lease, TREE_LEASE);
	ask(lease, &lease->found, SFTP_LSTAT);
	ask(lease, &lease->text, SFTP_READLINK);
}

/* ---- Replacing a lease that is there, under POLICY_LEASE_TAKEOVER ---- */

static void take_over(struct sftp_lease *lease);
static void give_up(struct sftp_lease *lease);

static void ask_takeover(struct sftp_lease *lease, struct sftp_answer *answer, enum sftp_verb verb)
{
	sftp_tree_request(lease->tree, answer != NULL ? &lease->job : NULL, answer, verb,
		POLICY_LEASE_TAKEOVER);
}

static bool has_expired(const struct sftp_lease *lease, const struct sftp_answer *link)
{
	return policy_lease_has_expired(sftp_clock_now(lease->tree->sftp) - link->attrs.mtime);
}

/* A lease that we held and is gone was taken by a checkout that has finished since. */
static bool may_replace(struct sftp_lease *lease)
{
	return is_ours(lease, &lease->text) ||
		(!lease->renewing &&
			(lease->found.status == SFTP_MISSING || has_expired(lease, &lease->found)));
}

static void after_takeover(struct sftp_job *job)
{
	struct sftp_lease *lease = lease_of(job);

	if (is_ours(lease, &lease->takeover_text)) {
		if (may_replace(lease)) {
			ask(lease, NULL, SFTP_REMOVE);
			attempt(lease);
		} else {
			refuse_as_taken(lease);
		}
		ask_takeover(lease, NULL, SFTP_REMOVE);
	} else if (lease->takeover.status != SFTP_OK && lease->made.status != SFTP_OK) {
		give_up(lease);
	} else if (has_expired(lease, &lease->takeover) && ++lease->attempts < ATTEMPTS_MAX) {
		ask_takeover(lease, NULL, SFTP_REMOVE);
		take_over(lease);
	} else {
		refuse_as_taken(lease);
	}
}

static void take_over(struct sftp_lease *lease)
{
	make_link(lease, POLICY_LEASE_TAKEOVER);
	ask_takeover(lease, &lease->takeover, SFTP_LSTAT);
	ask_takeover(lease, &lease->takeover_text, SFTP_READLINK);
	ask(lease, &lease->found, SFTP_LSTAT);
	ask(lease, &lease->text, SFTP_READLINK);
	lease->job.step = after_takeover;
}

static void after_probe(struct sftp_job *job)
{
	struct sftp_lease *lease = lease_of(job);

	sftp_probe_learn(lease->tree->sftp, &lease->probe);
	if (may_replace(lease))
		take_over(lease);
	else
		refuse_as_taken(lease);
}

/* The probe tells the time, by which a lease and a takeover expire. */
static void check_expiry(struct sftp_lease *lease)
{
	char *state = sftp_tree_path(lease->tree, TREE_STATE);

	lease->job.step = after_probe;
	sftp_probe_request(sftp_requester(lease->tree->sftp, &lease->job, &lease->probe), state);
	ask(lease, &lease->found, SFTP_LSTAT);
	free(state);
}

/* ---- Taking, keeping and releasing ---- */

static void after_diagnosis(struct sftp_job *job)
{
	sftp_lease_refuse(lease_of(job), sftp_diagnose(&lease_of(job)->probe, 0, FAULT_QUOTA));
}

static void diagnose(struct sftp_lease *lease)
{
	lease->job.step = after_diagnosis;
	sftp_tree_request(lease->tree, &lease->job, &lease->probe, SFTP_STATVFS, "");
}

struct ignore_file {
	struct sftp_job job;
	struct sftp *sftp;
	struct sftp_answer handle;
};

static void fill_ignore_file(struct sftp_job *job)
{
	struct ignore_file *file = (struct ignore_file *)job;
	const struct sftp_requester nobody = {.sftp = file->sftp};

	if (file->handle.status == SFTP_OK) {
		sftp_request_write(nobody, &file->handle.bytes, 0,
			(struct reader){(const uint8_t *)POLICY_GITIGNORE_TEXT,
				strlen(POLICY_GITIGNORE_TEXT)});
		sftp_request_handle(nobody, SFTP_CLOSE, &file->handle.bytes);
	}
	buf_free(&file->handle.bytes);
	free(file);
}

static void write_gitignore(struct sftp_lease *lease)
{
	struct ignore_file *file = xmalloc(sizeof(*file));
	char *path = sftp_tree_path(lease->tree, POLICY_GITIGNORE);

	*file = (struct ignore_file){.job.step = fill_ignore_file, .sftp = lease->tree->sftp};
	sftp_request_open(sftp_requester(lease->tree->sftp, &file->job, &file->handle), path,
		SFTP_OPEN_WRITE | SFTP_OPEN_CREATE | SFTP_OPEN_EXCLUSIVE, sftp_attrs_mode(0666));
	free(path);
}

static void make_state_folder(struct sftp_lease *lease)
{
	char *state = sftp_tree_path(lease->tree, TREE_STATE);

	if (lease->root->found.status == SFTP_MISSING)
		sftp_root_make(lease->root);
	sftp_request_set(sftp_requester(lease->tree->sftp, &lease->job, NULL), SFTP_MKDIR, state,
		sftp_attrs_mode(0777));
	sftp_folders_made(lease->tree, TREE_STATE);
	write_gitignore(lease);
	free(state);
}

static void give_up(struct sftp_lease *lease)
{
	const enum sftp_status status =
		lease->made.status == SFTP_MISSING && lease->job.status != SFTP_OK
		? lease->job.status
		: lease->made.status;

	if (status == SFTP_FAILURE)
		diagnose(lease);
	else
		sftp_lease_refuse(lease, sftp_fault(status));
}

static void after_attempt(struct sftp_job *job)
{
	struct sftp_lease *lease = lease_of(job);
	const enum fault above = sftp_folders_fault(lease->tree, TREE_LEASE);

	if (above == FAULT_NOT_FOLDER) {
		if (lease->made.status == SFTP_OK)
			sftp_tree_request(lease->tree, NULL, NULL, SFTP_REMOVE, TREE_LEASE);
		sftp_lease_refuse(lease, above);
	} else if (lease->made.status == SFTP_OK) {
		sftp_clock_learn(lease->tree->sftp, &lease->found);
		lease->state = SFTP_LEASE_HELD;
	} else if (lease->made.status == SFTP_FAILURE && lease->found.status == SFTP_OK) {
		if (lease->attempts >= ATTEMPTS_MAX)
			refuse_as_taken(lease);
		else if (is_ours(lease, &lease->text))
			take_over(lease);
		else
			check_expiry(lease);
	} else if (above == FAULT_MISSING && lease->attempts == 1) {
		make_state_folder(lease);
		attempt(lease);
	} else {
		give_up(lease);
	}
}

void sftp_lease_take(struct sftp_lease *lease, struct sftp_root *root, const char *holder)
{
	const bool expected = sftp_folders_fault(root->tree, TREE_LEASE) == FAULT_NONE;

	*lease = (struct sftp_lease){
		.state = SFTP_LEASE_PENDING, .tree = root->tree, .root = root, .holder = holder};
	sftp_folders_check(lease->tree, TREE_LEASE);
	if (!expected)
		sftp_client_drain(lease->tree->sftp);

	const enum fault above = sftp_folders_fault(lease->tree, TREE_LEASE);
	if (above == FAULT_MISSING)
		make_state_folder(lease);
	if (above == FAULT_NONE || above == FAULT_MISSING)
		attempt(lease);
	else
		sftp_lease_refuse(lease, above);
}

void sftp_lease_keep(struct sftp_lease *lease)
{
	if (lease->holder == NULL || lease->state != SFTP_LEASE_HELD ||
		!policy_lease_needs_renewal(clock_wall_seconds() - lease->taken_at))
		return;
	lease->state = SFTP_LEASE_PENDING;
	lease->attempts = 1;
	lease->renewing = true;
	take_over(lease);
}

static void rename_to_owner(struct sftp_lease *lease, enum sftp_verb verb)
{
	char *from = sftp_tree_path(lease->tree, TREE_LEASE);
	char *owner = sftp_tree_path(lease->tree, TREE_OWNER);

	if (verb == SFTP_RENAME)
		sftp_request_path(
			sftp_requester(lease->tree->sftp, NULL, NULL), SFTP_REMOVE, owner);
	sftp_request_pair(
		sftp_requester(lease->tree->sftp, &lease->job, &lease->made), verb, from, owner);
	free(owner);
	free(from);
}

static void after_release(struct sftp_job *job)
{
	const enum sftp_status status = lease_of(job)->made.status;

	job->step = NULL;
	if (status == SFTP_UNSUPPORTED || status == SFTP_DENIED)
		rename_to_owner(lease_of(job), SFTP_RENAME);
}

void sftp_lease_release(struct sftp_lease *lease)
{
	sftp_lease_keep(lease);
	sftp_client_wait(lease->tree->sftp, &lease->job);
	if (lease->state != SFTP_LEASE_HELD)
		return;
	lease->job.step = after_release;
	rename_to_owner(lease, SFTP_POSIX_RENAME);
}

void sftp_lease_free(struct sftp_lease *lease)
{
	buf_free(&lease->text.bytes);
	buf_free(&lease->takeover_text.bytes);
	buf_free(&lease->probe.bytes);
}
