/* Learning the clock and the umask. */
#include "ccsync/tree/sftp/probe.h"

#include <stdlib.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"

/* A reading that is lower by more than this is not a late reply, but another clock. */
#define CLOCK_STEP_NS (10 * NS_PER_SECOND)

enum { UMASK_GUESS = 077 };

static int64_t lead_of(const struct sftp_answer *answer)
{
	return answer->attrs.mtime * NS_PER_SECOND - clock_wall_ns();
}

void sftp_clock_advance(struct sftp *sftp, const struct sftp_answer *written)
{
	struct sftp_facts *facts = &sftp->facts;
	const int64_t lead_ns = lead_of(written);

	if (!(written->attrs.fields & SFTP_HAS_TIMES) ||
		(facts->clock == SFTP_CLOCK_KNOWN && lead_ns <= facts->clock_lead_ns))
		return;
	facts->clock = SFTP_CLOCK_KNOWN;
	facts->clock_lead_ns = lead_ns;
	sftp_facts_write(sftp->greeting, facts);
}

void sftp_clock_learn(struct sftp *sftp, const struct sftp_answer *fresh)
{
	if ((fresh->attrs.fields & SFTP_HAS_TIMES) && sftp->facts.clock == SFTP_CLOCK_KNOWN &&
		lead_of(fresh) < sftp->facts.clock_lead_ns - CLOCK_STEP_NS)
		sftp->facts.clock = SFTP_CLOCK_UNKNOWN;
	sftp_clock_advance(sftp, fresh);
}

static int64_t server_seconds(const struct sftp *sftp, int64_t our_ns)
{
	const bool known = sftp->facts.clock == SFTP_CLOCK_KNOWN;

	return (our_ns + (known ? sftp->facts.clock_lead_ns : 0)) / NS_PER_SECOND;
}

int64_t sftp_clock_now(const struct sftp *sftp)
{
	return server_seconds(sftp, clock_wall_ns());
}

bool sftp_clock_is_racy(const struct sftp *sftp, const struct stamp *stamp, int64_t asked_ns)
{
	const int64_t mtime = stamp->mtime_ns / NS_PER_SECOND;

	return stamp->type == ENTRY_FILE &&
		mtime > server_seconds(sftp, asked_ns) - SFTP_TICK_SECONDS &&
		mtime < sftp_clock_now(sftp) + SFTP_AHEAD_SECONDS;
}

void sftp_probe_ask(struct sftp_to to, const char *folder)
{
	char *name = tree_temporary_name("probe", tree_new_run().text);
	char *path = path_join(folder, name);

	sftp_ask_set((struct sftp_to){to.sftp}, SFTP_MKDIR, path, sftp_attrs_mode(0777));
	sftp_ask_path(to, SFTP_LSTAT, path);
	sftp_ask_path((struct sftp_to){to.sftp, to.job}, SFTP_RMDIR, path);
	free(path);
	free(name);
}

void sftp_probe_learn(struct sftp *sftp, const struct sftp_answer *answer)
{
	if (sftp_answer_stamp(answer).type != ENTRY_FOLDER)
		return;
	sftp->facts.umask = ~answer->attrs.mode & 0777;
	sftp->facts.has_umask = true;
	sftp_clock_learn(sftp, answer);
	sftp_facts_write(sftp->greeting, &sftp->facts);
}

static bool probe_in(struct sftp *sftp, const char *folder)
{
	struct sftp_job job = {0};
	struct sftp_answer answer = {0};

	sftp_probe_ask((struct sftp_to){sftp, &job, &answer}, folder);
	sftp_wait(sftp, &job);
	sftp_probe_learn(sftp, &answer);
	return answer.status == SFTP_OK;
}

static bool has_state_folder(struct sftp_tree *tree)
{
	if (sftp_folders_verdict(tree, TREE_LEASE) == FAULT_SKIPPED) {
		sftp_folders_check(tree, TREE_LEASE);
		sftp_drain(tree->sftp);
	}
	return sftp_folders_verdict(tree, TREE_LEASE) == FAULT_NONE;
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
	sftp_facts_write(sftp->greeting, &sftp->facts);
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
