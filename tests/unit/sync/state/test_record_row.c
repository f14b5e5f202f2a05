/* What each event does to a row. */
#include <criterion/criterion.h>

#include "ccsync/sync/state/record.h"

/* A version is a letter, which is also its hash. 0 is nothing, '/' a folder and '@' a link. */
struct sketch {
	char base, local, remote;
	bool through_link; /* the local path was followed */
	bool through_remote_link;
	struct record_history history;
	struct record_run run;
};

static enum stamp_type type_of(char version)
{
	if (version == '/' || version == '@')
		return version == '/' ? STAMP_FOLDER : STAMP_LINK;
	return version != 0 ? STAMP_FILE : STAMP_ABSENT;
}

static struct hash hash_for(char version)
{
	return (struct hash){.low = version != '/' ? (uint64_t)version : 0};
}

static struct record_seen seen_of(char version)
{
	return (struct record_seen){.stamp.type = type_of(version),
		.hash = hash_for(version),
		.hashed = version != 0 && version != '/'};
}

static struct record_row row_of(struct sketch sketch)
{
	struct record_row row = {.path = "f",
		.base = {.hash = hash_for(sketch.base), .type = type_of(sketch.base)},
		.seen = {seen_of(sketch.local), seen_of(sketch.remote)},
		.history = sketch.history,
		.run = sketch.run};

	row.seen[SIDE_LOCAL].followed = sketch.through_link;
	row.seen[SIDE_REMOTE].followed = sketch.through_remote_link;
	return row;
}

static const struct listing_entry file_b = {
	.stamp.type = STAMP_FILE, .hash.low = 'b', .hashed = true};
static const struct change wrote_b = {.kind = CHANGE_FILE,
	.from_expect.type = STAMP_FILE,
	.hash.low = 'b',
	.result.type = STAMP_FILE};
static const struct change renamed = {.kind = CHANGE_MOVE, .result.type = STAMP_FILE};
static const struct change set_mode = {.kind = CHANGE_ATTRS, .result.type = STAMP_FILE};
static const struct record_row made_remotely = {.base = {.hash.low = 'a', .type = STAMP_FILE},
	.history = {.maker = RECORD_MAKER_REMOTE, .sent = true, .disputed = true, .held = true}};

#define LOCAL RECORD_MAKER_LOCAL
#define REMOTE RECORD_MAKER_REMOTE

/* Of `after.run`, only `forgotten` is compared. An event's side and source are local unless set. */
static const struct {
	const char *rule;
	struct record_event event;
	struct sketch before, after;
} table[] = {
	{.rule = "seeing one side leaves the rest",
		.before = {.base = 'a', .local = 'a', .remote = 'a', .history.sent = true},
		.event = {.kind = RECORD_SEEN, .side = SIDE_REMOTE, .entry = &file_b},
		.after = {.base = 'a', .local = 'a', .remote = 'b', .history.sent = true}},
	{.rule = "a path that is gone keeps its base",
		.before = {.base = 'a', .local = 'a', .remote = 'a'},
		.event = {.kind = RECORD_SEEN_ABSENT},
		.after = {.base = 'a', .remote = 'a'}},
	{.rule = "a hash is taken in",
		.before = {.base = 'a', .local = 'a', .remote = 'a'},
		.event = {.kind = RECORD_HASHED, .entry = &file_b},
		.after = {.base = 'a', .local = 'b', .remote = 'a'}},
	{.rule = "a presumption changes nothing that is stored",
		.before = {.base = 'a', .local = 'b', .remote = 'c'},
		.event = {.kind = RECORD_PRESUMED, .side = SIDE_REMOTE},
		.after = {.base = 'a', .local = 'b', .remote = 'c'}},
	{.rule = "naming overrides the ignore file",
		.before = {.local = 'a'},
		.event = {.kind = RECORD_SELECTED, .in_ignore_file = true},
		.after = {.local = 'a', .history.overrides_ignore = true}},
	{.rule = "until the file no longer hides it",
		.before = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.history.overrides_ignore = true},
		.event = {.kind = RECORD_SELECTED},
		.after = {.base = 'a', .local = 'a', .remote = 'a'}},
	{.rule = "a named path that never arrived and is gone is dropped",
		.before = {.history.named = true},
		.event = {.kind = RECORD_NAMED_CHECKED},
		.after = {0}},
	{.rule = "one that arrived stays named",
		.before = {.base = 'a', .remote = 'a', .history.named = true},
		.event = {.kind = RECORD_NAMED_CHECKED},
		.after = {.base = 'a', .remote = 'a', .history.named = true}},
	{.rule = "another checkout's push disputes a base",
		.before = {.base = 'a', .local = 'a', .remote = 'a'},
		.event = {.kind = RECORD_DISPUTED},
		.after = {.base = 'a', .local = 'a', .remote = 'a', .history.disputed = true}},
	{.rule = "without a base there is nothing to dispute",
		.before = {.local = 'a', .remote = 'b'},
		.event = {.kind = RECORD_DISPUTED},
		.after = {.local = 'a', .remote = 'b'}},
	{.rule = "a new spelling takes over all but a hold",
		.before = {.local = 'a', .remote = 'a'},
		.event = {.kind = RECORD_RESPELLED, .other = &made_remotely},
		.after = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.history = {.maker = REMOTE, .sent = true, .disputed = true}}},
	{.rule = "in a pull it does not become removable",
		.before = {.local = 'a', .remote = 'a'},
		.event = {.kind = RECORD_RESPELLED, .source = SIDE_REMOTE, .other = &made_remotely},
		.after = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.history = {.maker = REMOTE, .disputed = true}}},
	{.rule = "a killed push's write is the base, whatever is here now",
		.before = {.base = 'a', .local = 'c', .remote = 'b'},
		.event = {.kind = RECORD_RECOVERED, .entry = &file_b},
		.after = {.base = 'b',
			.local = 'c',
			.remote = 'b',
			.history = {.maker = LOCAL, .sent = true}}},
	{.rule = "a killed push's move has no known maker",
		.before = {.local = 'b', .remote = 'b'},
		.event = {.kind = RECORD_RECOVERED, .entry = &file_b, .moved = true},
		.after = {.base = 'b', .local = 'b', .remote = 'b', .history.sent = true}},
	{.rule = "a killed pull's write was made remotely",
		.before = {.base = 'a', .local = 'b', .remote = 'b'},
		.event = {.kind = RECORD_RECOVERED, .source = SIDE_REMOTE, .entry = &file_b},
		.after = {.base = 'b', .local = 'b', .remote = 'b', .history.maker = REMOTE}},
	{.rule = "an intent that was stored changes nothing",
		.before = {.base = 'b', .local = 'b', .remote = 'b', .history.held = true},
		.event = {.kind = RECORD_RECOVERED, .entry = &file_b},
		.after = {.base = 'b', .local = 'b', .remote = 'b', .history.held = true}},
	{.rule = "naming is noted before the send",
		.before = {.local = 'a', .run.needs_naming = true},
		.event = {.kind = RECORD_WILL_SEND},
		.after = {.local = 'a', .history.named = true}},
	{.rule = "but not for a result",
		.before = {.local = 'a', .run = {.needs_naming = true, .result = true}},
		.event = {.kind = RECORD_WILL_SEND},
		.after = {.local = 'a'}},
	{.rule = "a followed link is noted beforehand",
		.before = {.local = '/',
			.remote = '/',
			.through_link = true,
			.run.needs_naming = true},
		.event = {.kind = RECORD_WILL_AGREE},
		.after = {.local = '/', .remote = '/', .history.followed_local = true}},
	{.rule = "the next push asks about what this one covered",
		.before = {.base = 'a', .local = 'a', .remote = 'a', .run.active = true},
		.event = {.kind = RECORD_PUSH_ENDED},
		.after = {.base = 'a', .local = 'a', .remote = 'a', .history.pushed = true}},
	{.rule = "and not about what is now ignored",
		.before = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.history.pushed = true,
			.run.ignored = true},
		.event = {.kind = RECORD_PUSH_ENDED},
		.after = {.base = 'a', .local = 'a', .remote = 'a', .history.ignored = true}},
	{.rule = "what is left to the cluster keeps its base and its link",
		.before = {.base = '/',
			.local = '/',
			.remote = '/',
			.history = {.sent = true,
				.named = true,
				.joined = true,
				.followed_local = true}},
		.event = {.kind = RECORD_LEFT},
		.after =
			{.base = '/', .local = '/', .remote = '/', .history.followed_local = true}},
	{.rule = "unless it is gone from here",
		.before = {.base = 'a', .remote = 'a', .history.sent = true},
		.event = {.kind = RECORD_LEFT},
		.after = {.base = 'a', .remote = 'a', .run.forgotten = true}},
	{.rule = "a named folder joins before it is sent",
		.before = {.local = '/', .run = {.needs_naming = true, .joins = true}},
		.event = {.kind = RECORD_WILL_SEND},
		.after = {.local = '/', .history = {.named = true, .joined = true}}},
	{.rule = "a path outside a partial push stays as it was",
		.before = {.base = 'a', .local = 'a', .remote = 'a', .history.pushed = true},
		.event = {.kind = RECORD_PUSH_ENDED},
		.after = {.base = 'a', .local = 'a', .remote = 'a', .history.pushed = true}},
	{.rule = "so does a mere parent",
		.before = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.run = {.active = true, .parent_only = true}},
		.event = {.kind = RECORD_PUSH_ENDED},
		.after = {.base = 'a', .local = 'a', .remote = 'a'}},
	{.rule = "adopted content has no maker, and may not be removed",
		.before = {.local = 'a', .remote = 'a'},
		.event = {.kind = RECORD_AGREED},
		.after = {.base = 'a', .local = 'a', .remote = 'a'}},
	{.rule = "unless git tracks it",
		.before = {.local = 'a', .remote = 'a', .run.tracked = true},
		.event = {.kind = RECORD_AGREED},
		.after = {.base = 'a', .local = 'a', .remote = 'a', .history.sent = true}},
	{.rule = "agreement ends a dispute and a hold",
		.before = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.history = {.maker = LOCAL, .disputed = true, .held = true}},
		.event = {.kind = RECORD_AGREED},
		.after = {.base = 'a', .local = 'a', .remote = 'a', .history.maker = LOCAL}},
	{.rule = "a push clears what no longer holds",
		.before = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.history = {.named = true, .followed_local = true, .pulled_through = true}},
		.event = {.kind = RECORD_AGREED},
		.after = {.base = 'a', .local = 'a', .remote = 'a'}},
	{.rule = "a pull notes the link that it went through",
		.before = {.local = '/', .remote = '/', .through_link = true},
		.event = {.kind = RECORD_AGREED, .source = SIDE_REMOTE},
		.after =
			{.base = '/', .local = '/', .remote = '/', .history.pulled_through = true}},
	{.rule = "but leaves a link of the project a link",
		.before = {.base = '@', .local = '/', .remote = '/', .through_remote_link = true},
		.event = {.kind = RECORD_AGREED, .source = SIDE_REMOTE},
		.after = {.base = '@', .local = '/', .remote = '/'}},
	{.rule = "a push stores the content that it read",
		.before = {.base = 'a', .local = 'c', .remote = 'a', .history.maker = REMOTE},
		.event = {.kind = RECORD_SENT, .change = &wrote_b},
		.after = {.base = 'b',
			.local = 'b',
			.remote = 'b',
			.history = {.maker = LOCAL, .sent = true}}},
	{.rule = "what only naming sent is named",
		.before = {.local = 'b', .run.needs_naming = true},
		.event = {.kind = RECORD_SENT, .change = &wrote_b},
		.after = {.base = 'b',
			.local = 'b',
			.remote = 'b',
			.history = {.maker = LOCAL, .sent = true, .named = true}}},
	{.rule = "a result that is sent is an ordinary file",
		.before = {.base = 'a',
			.local = 'b',
			.remote = 'a',
			.run = {.result = true, .needs_naming = true}},
		.event = {.kind = RECORD_SENT, .change = &wrote_b},
		.after = {.base = 'b',
			.local = 'b',
			.remote = 'b',
			.history = {.maker = LOCAL, .sent = true, .named = true}}},
	{.rule = "a pull leaves what push noted",
		.before = {.base = 'a',
			.local = 'a',
			.remote = 'b',
			.history = {.maker = LOCAL, .sent = true, .named = true}},
		.event = {.kind = RECORD_SENT, .source = SIDE_REMOTE, .change = &wrote_b},
		.after = {.base = 'b',
			.local = 'b',
			.remote = 'b',
			.history = {.maker = REMOTE, .sent = true, .named = true}}},
	{.rule = "a move keeps the first maker",
		.before = {.local = 'a'},
		.event = {.kind = RECORD_SENT, .change = &renamed, .other = &made_remotely},
		.after = {.base = 'a',
			.local = 'a',
			.remote = 'a',
			.history = {.maker = REMOTE, .sent = true}}},
	{.rule = "a move that became a send does not",
		.before = {.local = 'b'},
		.event = {.kind = RECORD_SENT, .change = &wrote_b, .other = &made_remotely},
		.after = {.base = 'b',
			.local = 'b',
			.remote = 'b',
			.history = {.maker = LOCAL, .sent = true}}},
	{.rule = "a new mode keeps the maker",
		.before = {.base = 'a', .local = 'a', .remote = 'a', .history.maker = REMOTE},
		.event = {.kind = RECORD_MODE_SENT, .change = &set_mode},
		.after = {.base = 'a', .local = 'a', .remote = 'a', .history.maker = REMOTE}},
	{.rule = "a held removal stays on the record",
		.before = {.base = 'a', .remote = 'a'},
		.event = {.kind = RECORD_HELD},
		.after = {.base = 'a', .remote = 'a', .history.held = true}},
	{.rule = "a forgotten row does not",
		.before = {.base = 'a'},
		.event = {.kind = RECORD_FORGOTTEN},
		.after = {.base = 'a', .run.forgotten = true}},
};

Test(record_row, each_event_follows_the_table)
{
	for (size_t i = 0; i < COUNT_OF(table); i++) {
		struct record_row got = row_of(table[i].before);
		const struct record_row want = row_of(table[i].after);
		const char *rule = table[i].rule;

		record_row_update(&got, table[i].event);
		cr_expect(got.base.type == want.base.type &&
				hash_equal(got.base.hash, want.base.hash),
			"base: %s", rule);
		for (enum side side = SIDE_LOCAL; side < SIDE_COUNT; side++)
			cr_expect(got.seen[side].stamp.type == want.seen[side].stamp.type &&
					hash_equal(got.seen[side].hash, want.seen[side].hash),
				"side %d: %s", side, rule);
		cr_expect(record_history_equal(got.history, want.history), "history: %s", rule);
		cr_expect(got.run.forgotten == want.run.forgotten, "forgotten: %s", rule);
	}
}

static bool keeps_hash(struct record_row row, struct stamp now)
{
	const struct listing_entry entry = {.stamp = now};

	record_row_update(&row, (struct record_event){.kind = RECORD_SEEN, .entry = &entry});
	return row.seen[SIDE_LOCAL].hashed;
}

Test(record_row, a_hash_lasts_while_a_stamp_that_is_not_racy_stays_the_same)
{
	struct record_row row = row_of((struct sketch){.local = 'a'});

	cr_expect(keeps_hash(row, (struct stamp){.type = STAMP_FILE}));
	cr_expect_not(keeps_hash(row, (struct stamp){.type = STAMP_FILE, .mtime_ns = 1}));
	cr_expect_not(keeps_hash(row, (struct stamp){.type = STAMP_UNKNOWN}));
	row.seen[SIDE_LOCAL].stamp.racy = true;
	cr_expect_not(keeps_hash(row, (struct stamp){.type = STAMP_FILE}));
}

Test(record_row, a_chmod_on_the_target_stays_visible_to_the_other_direction)
{
	struct record_row row = row_of((struct sketch){.base = 'a', .local = 'a', .remote = 'a'});

	row.base.mode[SIDE_REMOTE] = 0644;
	row.seen[SIDE_REMOTE].stamp.mode = 0755;
	record_row_update(&row, (struct record_event){.kind = RECORD_AGREED, .source = SIDE_LOCAL});
	cr_assert_eq(row.base.mode[SIDE_REMOTE], 0644);
}
