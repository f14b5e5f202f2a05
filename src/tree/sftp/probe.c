/* Learning the clock and the umask. */
#include "tree/sftp/probe.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "tree/sftp/clock.h"

enum { UMASK_GUESS = 077 };

void sftp_probe_request(struct sftp_requester to, const char *folder)
{
	char *name = tree_temporary_name("probe", tree_new_run().text);
	char *path = path_join(folder, name);

	sftp_request_set(
		sftp_requester(to.sftp, NULL, NULL), SFTP_MKDIR, path, sftp_attrs_mode(0777));
	sftp_request_path(to, SFTP_LSTAT, path);
	sftp_request_path(sftp_requester(to.sftp, to.job, NULL), SFTP_RMDIR, path);
	free(path);
	free(name);
}

void sftp_probe_learn(struct sftp *sftp, const struct sftp_answer *answer)
{
	if (sftp_answer_stamp(answer).type != STAMP_FOLDER)
		return;
	sftp->facts.umask = ~answer->attrs.mode & 0777;
	sftp->facts.has_umask = true;
	sftp_clock_learn(sftp, answer);
	sftp_server_facts_write(sftp->greeting, &sftp->facts);
}

static bool probe_in(struct sftp *sftp, const char *folder)
{
	struct sftp_job job = {0};
	struct sftp_answer answer = {0};

	sftp_probe_request(sftp_requester(sftp, &job, &answer), folder);
	sftp_client_wait(sftp, &job);
	sftp_probe_learn(sftp, &answer);
	return answer.status == SFTP_OK;
}

static bool has_state_folder(struct sftp_tree *tree)
{
	if (sftp_folders_fault(tree, TREE_LEASE) == FAULT_SKIPPED) {
		sftp_folders_check(tree, TREE_LEASE);
		sftp_client_drain(tree->sftp);
	}
	return sftp_folders_fault(tree, TREE_LEASE) == FAULT_NONE;
}

/* Our own folder is best: it is on the right disk, and nobody minds its mtime. */
static void probe(struct sftp_tree *tree)
{
	struct sftp *sftp = tree->sftp;
	char *state = sftp_tree_path(tree, TREE_STATE);

	if (!(has_state_folder(tree) && probe_in(sftp, state)) && !probe_in(sftp, ""))
		(void)probe_in(sftp, tree->tree.root);
	free(state);
	if (sftp->facts.clock == SFTP_CLOCK_UNKNOWN)
		sftp->facts.clock = SFTP_CLOCK_GUESSED;
	if (!sftp->facts.has_umask)
		sftp->facts.umask = UMASK_GUESS;
	sftp_server_facts_write(sftp->greeting, &sftp->facts);
}

void sftp_probe_clock(struct sftp_tree *tree)
{
	if (tree->sftp->facts.clock == SFTP_CLOCK_UNKNOWN)
		probe(tree);
}

void sftp_probe_umask(struct sftp_tree *tree)
{
	if (!tree->sftp->facts.has_umask)
		probe(tree);
}
