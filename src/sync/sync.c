/*
 * The course of a push or pull. A round loads the record, observes both sides, plans, applies the
 * plan, and updates the record. If paths changed under it, another round follows.
 */
#include "ccsync/sync/sync.h"

#include <stdlib.h>
#include <string.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/select/secrets.h"
#include "ccsync/sync/tidy.h"
#include "ccsync/transfer/space_needed.h"
#include "ccsync/tree/local.h"
#include "sync/arrival_notes.h"
#include "sync/observe/follow.h"
#include "sync/observe/known_versions.h"
#include "sync/observe/observe_pull.h"
#include "sync/observe/observe_push.h"
#include "sync/plan/hold_purged.h"
#include "sync/plan/job_impact.h"
#include "sync/plan/step_changes.h"
#include "sync/report.h"
#include "sync/report_steps.h"
#include "sync/state/recover.h"
#include "sync/state/running_pull.h"
#include "sync/state/update_record.h"

enum { ROUNDS_MAX = 3 };

struct run {
	const struct sync_options *options;
	struct sync_report *report;
	enum side source, target;
	struct tree *trees[SIDE_COUNT];
	struct sync_state state;
	bool record_is_stale; /* a push may have changed it, so it must not be saved */
	bool met_pull;        /* the round did nothing, since a pull is writing one of its paths */
};

static const struct strlist *named_paths(const struct sync_options *options)
{
	return sync_options_settle(options) ? NULL : options->paths;
}

/* Reads the record, and brings it up to date with the journals of interrupted runs. */
static bool load(struct run *run, struct error *err)
{
	struct sync_state *state = &run->state;
	struct journal *opposite = state->journals[run->source];

	if (!sync_state_load(state, err))
		return false;
	follow_links(state, run->trees, run->source, named_paths(run->options),
		run->options->on_scratch);
	for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++)
		if (!recover_intents(state, run->trees[side], side, err))
			return false;
	/* The other direction's intents are now in the record, and must not outlive this run. */
	return run->options->dry_run || opposite->count == 0 || state->being_pulled.count > 0 ||
		(sync_state_save(state, err) && journal_settle(opposite, err));
}

static bool observe(struct observation *observed, struct error *err)
{
	const bool ok = observed->source == SIDE_LOCAL ? observe_push(observed, err)
						       : observe_pull(observed, err);

	observed->report->other_checkout = observed->state->ownership.other_checkout;
	observed->report->in_part = observed->source == SIDE_LOCAL && !observed->whole_project;
	return ok && observe_finish(observed, err) &&
		(observed->source == SIDE_REMOTE || known_versions_find(observed, err));
}

static struct plan make_plan(const struct run *run, const struct observation *observed)
{
	const struct plan_policy policy = {
		.source = run->source,
		.force = run->options->force,
		.removes = run->source == SIDE_LOCAL && !observed->incomplete,
		.defer = run->options->defer_removals,
		.delete_held = run->options->delete_held,
		.keep_held = run->options->keep_held,
		.max_size = run->options->max_size,
		.now = clock_wall_seconds(),
		.may_wait = observed->may_wait,
	};
	const struct strlist *on_scratch = run->options->on_scratch;
	struct plan_step *steps = plan_make(&run->state.record, &policy);

	if (run->source == SIDE_LOCAL && on_scratch != NULL && on_scratch->count > 0)
		hold_purged(&run->state.record, on_scratch, named_paths(run->options), steps);
	return (struct plan){.source = run->source, .steps = steps};
}

/* `transfer` and `done` are NULL in a dry run. The new items borrow the record's paths. */
static void report_round(const struct run *run, const struct plan *plan,
	const struct transfer *transfer, const struct change *const *done, bool again)
{
	const struct report_steps_input input = {.record = &run->state.record,
		.plan = plan,
		.trees = run->trees,
		.on_scratch = run->options->on_scratch,
		.max_size = run->options->max_size,
		.transfer = transfer,
		.done = done,
		.another_round = again};

	report_steps(run->report, &input);
	if (!run->report->held_for_jobs)
		arrival_notes_log(&input, run->options->paths);
}

/* What goes to scratch needs room there, and what leaves it for the trash in the destination. */
static bool check_room(const struct run *run, const struct changes *changes, struct error *err)
{
	const struct sync_options *options = run->options;
	const struct journal *journal = run->state.journals[run->target];
	struct space_needed own = {0}, on_scratch = {0};
	bool leaves_scratch = false;

	if (options->admit == NULL)
		return true;
	for (size_t i = 0; i < changes->count; i++) {
		const struct change *change = &changes->items[i];
		const bool apart = options->on_scratch != NULL &&
			path_below_any(change->path, options->on_scratch);

		space_needed_add(apart ? &on_scratch : &own, change, journal);
		if (apart && change->trash && change->expect.type == STAMP_FILE) {
			own.bytes += change->expect.size;
			own.written += change->expect.size;
			own.files++;
			leaves_scratch = true;
		}
	}
	if (!space_needed_is_none(on_scratch) &&
		!options->admit(options->context, options->on_scratch->items[0], on_scratch.bytes,
			on_scratch.files, err))
		return false;
	if (space_needed_is_none(own) ||
		tidy_admit(run->state.pair, run->trees[run->target], options, own, err))
		return true;
	if (leaves_scratch && err->fault == FAULT_WILL_NOT_FIT)
		(void)error_hint(err,
			"what a push removes from scratch goes to the trash, in the destination; "
			"remove it for good with `ccsync rm`, and push again");
	return false;
}

/* An interrupted push named this file, and only naming it again would send it. */
static bool awaits_naming(const struct run *run, const struct record_row *row)
{
	return run->source == SIDE_LOCAL && row != NULL && row->history.named && !row->run.active &&
		!row->run.ignored && row->seen[SIDE_LOCAL].stamp.type == STAMP_FILE;
}

/* Marks the partial files of interrupted runs that are resumed by this one or never. */
static void cover_partial_files(const struct run *run, bool whole_project)
{
	const struct journal *journal = run->state.journals[run->target];
	const struct strlist *paths =
		run->options->only != NULL ? run->options->only : run->options->paths;

	for (size_t i = 0; i < journal->count; i++) {
		struct journal_note *note = &journal->items[i];
		const struct record_row *row = record_find(&run->state.record, note->path);

		note->covered = !awaits_naming(run, row) &&
			(whole_project || (paths != NULL && path_below_any(note->path, paths)) ||
				(row != NULL && row->run.active));
	}
}

/* Even if the transfer fails, what it did goes into the report and the record in memory. */
static bool transfer_changes(struct run *run, const struct observation *observed,
	const struct plan *plan, struct changes *changes, bool *again, struct error *err)
{
	struct sync_state *state = &run->state;
	const bool needs_lease =
		run->source == SIDE_LOCAL && (changes->count > 0 || !state->ownership.ours);
	struct transfer transfer = {
		.source = run->trees[run->source],
		.target = run->trees[run->target],
		.changes = changes,
		.journal = state->journals[run->target],
		.chunk_folder = state->chunk_folder,
		.lease = needs_lease ? state->ownership.lease : NULL,
		.meter = run->options->meter,
		.durable = run->target == SIDE_LOCAL,
		.read_back = run->options->checksum,
		.resend = true,
	};

	cover_partial_files(run, observed->whole_project);

	const bool ok = tidy_transfer(state->pair, &transfer, err);
	const struct change **done = step_changes_by_row(&state->record, changes);
	*again = observed->may_wait &&
		(observed->postponed || step_changes_unfinished(&state->record, plan, done));

	const size_t reported = run->report->count;
	report_round(run, plan, &transfer, done, *again);
	update_record_after(state, plan, done,
		(struct update_record_options){.whole_project = observed->whole_project,
			.another_round = *again,
			.removals_agreed = run->options->delete_held});
	free(done);
	/* They take more memory than anything else, so they go before more is asked for. */
	free(changes->items);
	*changes = (struct changes){0};
	sync_report_own_paths(run->report, reported);
	return ok;
}

/* A pull lets pushes run meanwhile. Afterwards, only the state's record is valid. */
static bool transfer_in_turn(struct run *run, const struct observation *observed,
	const struct plan *plan, struct changes *changes, bool *again, struct error *err)
{
	struct running_pull pull;
	struct error unreported;

	if (run->source == SIDE_LOCAL || changes->count == 0)
		return transfer_changes(run, observed, plan, changes, again, err);
	if (!running_pull_begin(&pull, &run->state, plan, err))
		return false;

	const bool ok = transfer_changes(run, observed, plan, changes, again, err);
	run->record_is_stale = !running_pull_end(&pull, &run->state, ok ? err : &unreported);
	return ok && !run->record_is_stale;
}

/* A secret that is new on the cluster is for its owner alone, whatever its mode here. */
static void keep_secrets_private(const struct run *run, struct changes *changes)
{
	for (size_t i = 0; run->source == SIDE_LOCAL && i < changes->count; i++) {
		struct change *change = &changes->items[i];
		const bool is_file = change->kind == CHANGE_FILE || change->kind == CHANGE_COPY ||
			change->kind == CHANGE_MOVE;

		if (is_file && change->expect.type != STAMP_FILE &&
			secrets_is_private(run->state.pair->root, change->path)) {
			change->mode &= S_IRWXU;
			change->mode_rule = CHANGE_MODE_MASKED;
		}
	}
}

static bool apply(struct run *run, const struct observation *observed, const struct plan *plan,
	bool *again, struct error *err)
{
	struct sync_state *state = &run->state;
	struct changes changes = {0};
	struct error unreported;

	step_changes_make(&state->record, plan, &changes);
	keep_secrets_private(run, &changes);

	const bool ready = check_room(run, &changes, err) && update_record_before(state, plan, err);
	const bool ok = ready && transfer_in_turn(run, observed, plan, &changes, again, err);
	free(changes.items);
	if (ok && run->source == SIDE_LOCAL && !state->ownership.ours)
		ownership_taken(&state->ownership, run->trees[SIDE_REMOTE], &state->record);
	if (!ready || run->record_is_stale || !sync_state_save(state, ok ? err : &unreported) ||
		!ok)
		return false;
	if (state->pair->into == NULL)
		sync_state_tell_destination(state);
	return true;
}

static bool check_jobs(struct run *run, const struct plan *plan, struct error *err)
{
	const struct sync_job_options *jobs = &run->options->jobs;

	if (jobs->check == NULL)
		return true;

	struct sync_impact impact = job_impact_of(&run->state.record, plan);
	struct sync_ruling ruling = {0};

	impact.other_checkout = run->state.ownership.other_checkout;

	const bool ok = (impact.paths.count + impact.folders == 0 && !impact.other_checkout) ||
		jobs->check(jobs->context, &impact, &ruling, err);

	if (ruling.keep_folders)
		job_impact_keep_folders(&run->state.record, plan);
	run->report->held_for_jobs = ruling.hold;
	strlist_free(&impact.paths);
	return ok;
}

static void report_undone(const struct run *run, const struct plan *plan)
{
	const size_t done = run->report->count;

	report_round(run, plan, NULL, NULL, false);
	sync_report_own_paths(run->report, done);
	if (!run->options->dry_run)
		sync_report_mark_waiting(run->report, done);
}

static bool run_round(struct run *run, int round, bool *again, struct error *err)
{
	const double start = clock_elapsed();
	struct observation observed = {
		.options = run->options,
		.source = run->source,
		.trees = run->trees,
		.state = &run->state,
		.record = &run->state.record,
		.report = run->report,
		.first_round = round == 1,
		.may_wait = round < ROUNDS_MAX && !run->options->dry_run,
	};
	bool ok = load(run, err) && observe(&observed, err);

	log_verbose(
		"compared %zu paths in %.3f s", run->state.record.count, clock_elapsed() - start);
	*again = false;
	ok = ok &&
		(run->options->prepare == NULL ||
			run->options->prepare(run->options->context, again, err));
	if (ok && !*again) {
		const struct plan plan = make_plan(run, &observed);

		run->met_pull = running_pull_overlaps(&run->state, &plan);
		ok = run->met_pull || check_jobs(run, &plan, err);
		if (run->met_pull)
			*again = true;
		else if (ok && (run->options->dry_run || run->report->held_for_jobs))
			report_undone(run, &plan);
		else if (ok)
			ok = apply(run, &observed, &plan, again, err);
		free(plan.steps);
	}
	if (ok && run->options->seen != NULL)
		project_files_take(run->options->seen, &run->state.record);
	sync_state_unload(&run->state);
	return ok;
}

/* The trash has only relative paths, so a folder outside the project gets one made up. */
static struct tree *open_local(const struct sync_pair *pair, struct arena *strings)
{
	struct tree *project = local_tree_new(pair->root);

	if (pair->into == NULL)
		return project;

	const char *inside = path_below(pair->into, pair->root);
	char *prefix = inside != NULL ? xstrdup(inside) : path_join("elsewhere", pair->into + 1);
	struct tree *tree = local_tree_new(pair->into);

	tree->trash_tree = project;
	tree->trash_prefix = arena_copy(strings, prefix, strlen(prefix));
	free(prefix);
	return tree;
}

static bool run_rounds(const struct sync_pair *pair, const struct sync_options *options,
	enum side source, struct sync_report *report, struct error *err)
{
	struct run run = {
		.options = options,
		.report = report,
		.source = source,
		.target = side_other(source),
		.trees = {[SIDE_LOCAL] = open_local(pair, &report->strings),
			[SIDE_REMOTE] = pair->remote},
	};
	const enum sync_state_turn turn =
		source == SIDE_LOCAL ? SYNC_STATE_BESIDE_PULL : SYNC_STATE_AFTER_PULL;
	bool ok = sync_state_open(
		     &run.state, pair, options->dry_run ? SYNC_STATE_READ_ONLY : turn, err),
	     again = true;

	for (int round = 1; ok && again; round++) {
		sync_report_start_round(report);
		ok = run_round(&run, round, &again, err);
		if (ok && run.met_pull) {
			sync_state_close(&run.state);
			ok = sync_state_open(&run.state, pair, SYNC_STATE_AFTER_PULL, err);
		}
	}
	ok = ok &&
		(options->dry_run || report->held_for_jobs ||
			journal_settle(run.state.journals[run.target], err));
	for (size_t side = 0; ok && !options->dry_run && side < SIDE_COUNT; side++)
		if (side == SIDE_LOCAL || pair->into == NULL)
			tidy_if_due(pair, run.trees[side]);
	sync_report_finish(report);
	sync_state_close(&run.state);
	tree_free(run.trees[SIDE_LOCAL]->trash_tree);
	tree_free(run.trees[SIDE_LOCAL]);
	return ok;
}

bool sync_push(const struct sync_pair *pair, const struct sync_options *options,
	struct sync_report *report, struct error *err)
{
	return run_rounds(pair, options, SIDE_LOCAL, report, err);
}

bool sync_pull(const struct sync_pair *pair, const struct sync_options *options,
	struct sync_report *report, struct error *err)
{
	return run_rounds(pair, options, SIDE_REMOTE, report, err);
}

bool sync_follow_as_before(const struct sync_pair *pair, struct tree *local, struct error *err)
{
	struct record record = {0};
	const bool ok = sync_state_load_record(pair, &record, err);

	follow_recorded_folders(&record, local);
	record_free(&record);
	return ok;
}

void sync_report_free(struct sync_report *report)
{
	free(report->items);
	strlist_free(&report->left_out);
	strlist_free(&report->ignored_folders);
	strlist_free(&report->named);
	strlist_free(&report->followed);
	strlist_free(&report->unmatched);
	arena_free(&report->strings);
	*report = (struct sync_report){0};
}
