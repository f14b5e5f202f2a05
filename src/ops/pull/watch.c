/* A cluster's disks tell nobody of what other nodes write, so the watch has to ask. */
#include "ccsync/ops/pull/watch.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/os/clock.h"

static const double PAUSE_SECONDS_MIN = 1, PAUSE_SECONDS_MAX = 30, BACK_OFF = 1.5;
/* A look that is costly keeps the login node busy for at most a fifth of the time. */
static const double PAUSE_PER_SECOND_OF_WORK = 4;

/* Of what went wrong or was left alone, so that the same is not told twice. */
static struct hash digest_of_problems(const struct sync_result *result)
{
	struct buf all = {0};

	for (size_t i = 0; i < result->report.count; i++) {
		const struct sync_item *item = &result->report.items[i];

		if (item->outcome > SYNC_ADOPTED) {
			buf_u8(&all, (uint8_t)item->outcome);
			buf_text(&all, item->path);
		}
	}
	buf_text(&all, result->ok ? "" : result->err.message);

	const struct hash digest = hash_of(all.data, all.len);
	buf_free(&all);
	return digest;
}

/* The time that new content takes says nothing of how costly a look is, so it counts only so far.
 */
static double next_pause(double pause, const struct sync_result *result)
{
	const bool changed = sync_result_changed(result);
	const double usual =
		changed ? PAUSE_SECONDS_MIN : MAX_OF(pause * BACK_OFF, PAUSE_SECONDS_MIN);
	const double for_work = result->seconds * PAUSE_PER_SECOND_OF_WORK;

	if (changed || !result->ok)
		return MIN_OF(MAX_OF(usual, for_work), PAUSE_SECONDS_MAX);
	return MAX_OF(MIN_OF(usual, PAUSE_SECONDS_MAX), for_work);
}

/* What is said of the paths themselves is said once. */
static void drop_notes(struct sync_report *report)
{
	strlist_free(&report->unmatched);
	strlist_free(&report->left_out);
	report->all_filtered = false;
}

/* Once `init` has chosen another destination, the remote's record is no longer this one's. */
static bool check_destination(const struct session *session, struct error *err)
{
	const struct destination *old = session->destination, *now = NULL;
	struct project project = {.root = xstrdup(session->project.root), .here = xstrdup("")};
	const bool ok = project_read_trusted(&project, err) &&
		project_destination(&project, old->name, false, &now, err) &&
		((strcmp(now->path, old->path) == 0 && strcmp(now->ssh.host, old->ssh.host) == 0) ||
			error_set(err, ERROR_USAGE, "start the watch again, to pull from there",
				"%s now has another destination", old->name));

	project_free(&project);
	return ok;
}

enum error_kind pull_watch_run(const struct session *session, const struct sync_options *options,
	const struct watch_listener *listener)
{
	struct sync_options each = *options;
	struct hash told = {0};
	double pause = 0;

	each.missing = SYNC_MISSING_ALL;
	for (bool first = true;; first = false) {
		struct sync_result result = {0};

		each.meter = listener->started(listener->context);

		const bool stays = first || check_destination(session, &result.err);
		if (stays)
			(void)pull_run(session, &each, &result);
		remote_release_channels(session->remote);

		const struct hash problems = digest_of_problems(&result);
		const bool has_news = sync_result_changed(&result) || !hash_equal(problems, told);
		const enum error_kind kind = result.err.kind;
		const bool ends =
			!sync_result_ran(&result) && (first || !stays || kind == ERROR_USAGE);

		if (!first)
			drop_notes(&result.report);
		listener->ended(listener->context, has_news ? &result : NULL);
		if (has_news)
			listener->idle(listener->context, &result);
		told = problems;
		pause = next_pause(pause, &result);
		sync_result_free(&result);
		if (ends)
			return kind;
		if (first)
			log_note("watching %s; Ctrl-C stops", session->destination->name);
		log_verbose("looking again in %.1f s", pause);
		each.checksum = false;
		clock_sleep(pause);
	}
}
