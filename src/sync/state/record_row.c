/* Every rule for what is stored of a path. A new rule is an event, and a case in the test's table.
 */
#include "ccsync/sync/state/record_row.h"

#include <assert.h>
#include <string.h>

static_assert(sizeof(struct record_row) <= 192, "a push holds a row for each of 200,000 files");

bool record_row_holds(
	const struct record_row *row, enum side side, enum stamp_type type, struct hash hash)
{
	const struct record_seen *seen = &row->seen[side];

	return seen->stamp.type == type &&
		(type == STAMP_FOLDER || (seen->hashed && hash_equal(seen->hash, hash)));
}

bool record_row_holds_base(const struct record_row *row, enum side side)
{
	return row->base.type != STAMP_ABSENT &&
		record_row_holds(row, side, row->base.type, row->base.hash);
}

static enum record_maker maker_of(enum side side)
{
	return side == SIDE_LOCAL ? RECORD_MAKER_LOCAL : RECORD_MAKER_REMOTE;
}

bool record_row_made_by(const struct record_row *row, enum side side)
{
	return row->history.maker == maker_of(side);
}

bool record_row_is_active(const struct record_row *row)
{
	return row->run.active;
}

bool record_row_is_followed(const struct record_row *row)
{
	return row->seen[SIDE_LOCAL].followed || row->seen[SIDE_REMOTE].followed;
}

bool record_row_is_stored(const struct record_row *row)
{
	return !row->run.forgotten &&
		(row->base.type != STAMP_ABSENT || row->history.followed_local ||
			row->history.followed_remote || row->history.named ||
			(row->seen[SIDE_LOCAL].stamp.type != STAMP_ABSENT &&
				row->seen[SIDE_REMOTE].stamp.type != STAMP_ABSENT));
}

struct listing_entry record_row_entry(const struct record_row *row, enum side side)
{
	const struct record_seen *seen = &row->seen[side];

	return (struct listing_entry){.path = row->path,
		.stamp = seen->stamp,
		.hash = seen->hash,
		.hashed = seen->hashed || seen->stamp.type == STAMP_FOLDER};
}

/* Keeps the old hash if that still holds. */
static struct record_seen see(
	const struct record_row *row, enum side side, const struct listing_entry *entry)
{
	const struct record_seen *before = &row->seen[side];
	struct record_seen seen = {.fault = entry->fault, .followed = entry->followed};

	if (entry->stamp.type == STAMP_FOLDER) {
		/* Its times say nothing. Its inode shows when two names lead to it. */
		seen.stamp = (struct stamp){.inode = entry->stamp.inode,
			.type = STAMP_FOLDER,
			.mode = entry->stamp.mode};
		return seen;
	}
	seen.stamp = entry->stamp;
	seen.hash = entry->hash;
	seen.hashed = entry->hashed;
	seen.had_base =
		record_row_holds_base(row, side) && stamp_matches(&before->stamp, &entry->stamp);
	if (entry->stamp.type == STAMP_LINK && entry->link != NULL) {
		seen.link = entry->link;
		seen.hash = hash_of(entry->link, strlen(entry->link));
		seen.hashed = true;
	} else if (!seen.hashed && before->hashed && !before->stamp.racy &&
		before->stamp.type == STAMP_FILE && stamp_matches(&before->stamp, &entry->stamp)) {
		seen.hash = before->hash;
		seen.hashed = true;
		seen.stamp.racy = false;
	}
	return seen;
}

/* What the source had when it was read, and what the target has now. */
static void see_written(struct record_row *row, enum side source, const struct change *change)
{
	struct record_seen *ours = &row->seen[source], *theirs = &row->seen[side_other(source)];

	if (change->kind == CHANGE_FILE) {
		const uint16_t mode = ours->stamp.mode;

		*ours = (struct record_seen){.stamp = change->from_expect,
			.hash = change->hash,
			.hashed = true,
			.followed = ours->followed};
		/* A chmod since the plan was made has not been passed on. */
		ours->stamp.mode = mode;
		ours->stamp.racy = ours->stamp.racy || ours->stamp.size != change->size;
		ours->stamp.size = change->size;
	}
	*theirs = (struct record_seen){.stamp = change->result,
		.hash = ours->hash,
		.hashed = ours->hashed,
		.followed = theirs->followed};
	if (ours->stamp.type == STAMP_FOLDER)
		theirs->stamp = (struct stamp){.type = STAMP_FOLDER, .mode = change->result.mode};
	/* A chmod can hide an edit that came with it. */
	if (change->kind == CHANGE_ATTRS && ours->stamp.type == STAMP_FILE)
		theirs->stamp.racy = theirs->stamp.racy || change->expect.racy;
}

/* Makes what `maker` was seen to hold the base version. */
static void set_base(struct record_row *row, enum record_maker maker)
{
	const struct record_seen *seen =
		&row->seen[maker == RECORD_MAKER_REMOTE ? SIDE_REMOTE : SIDE_LOCAL];
	const struct hash hash = seen->stamp.type == STAMP_FOLDER ? (struct hash){0} : seen->hash;

	if (row->base.type != seen->stamp.type || !hash_equal(row->base.hash, hash))
		row->history.maker = maker;
	row->base = (struct record_base){.hash = hash,
		.size = seen->stamp.size,
		.type = seen->stamp.type,
		.mode = {row->seen[SIDE_LOCAL].stamp.mode, row->seen[SIDE_REMOTE].stamp.mode}};
	row->history.disputed = false;
	row->history.held = false;
	row->history.joined &= seen->stamp.type == STAMP_FOLDER;
	row->run.forgotten = false;
}

/* The links in the root's own path are always followed, and need no note. */
static bool went_through_link(const struct record_row *row, enum side side)
{
	return row->path[0] != '\0' && row->seen[side].followed;
}

static bool is_sent_by_name(const struct record_row *row)
{
	return row->run.needs_naming && (!row->run.result || row->history.sent);
}

static void add_followed_links(struct record_row *row)
{
	row->history.followed_local |= went_through_link(row, SIDE_LOCAL);
	row->history.followed_remote |= went_through_link(row, SIDE_REMOTE);
}

/*
 * Both sides now hold the same. If the target's mode was left as it stood, `earlier` is the base
 * that it had, so that a sync in the other direction still sees a chmod on the target. Else NULL.
 */
static void agree(struct record_row *row, enum side source, enum record_maker maker,
	const struct record_base *earlier)
{
	const enum side target = side_other(source);
	const uint16_t target_mode =
		earlier != NULL ? earlier->mode[target] : row->seen[target].stamp.mode;

	/* A pull that went through a link of the project must not turn it into a folder. */
	if (source == SIDE_REMOTE && row->base.type == STAMP_LINK &&
		row->seen[SIDE_REMOTE].followed)
		return;
	set_base(row, maker);
	row->base.mode[target] = target_mode;
	row->history.pulled_through = source == SIDE_REMOTE &&
		(went_through_link(row, SIDE_LOCAL) || went_through_link(row, SIDE_REMOTE));
	if (source == SIDE_REMOTE)
		return;
	row->history.sent |=
		maker == RECORD_MAKER_LOCAL || row->run.tracked || row->run.active_if_edited;
	row->history.named = is_sent_by_name(row);
	row->history.joined = row->run.joins;
	row->history.followed_local = went_through_link(row, SIDE_LOCAL);
	row->history.followed_remote = went_through_link(row, SIDE_REMOTE);
}

static void after_agreement(struct record_row *row, enum side source)
{
	const bool same_type = row->base.type == row->seen[side_other(source)].stamp.type;

	agree(row, source, RECORD_MAKER_NONE, same_type ? &row->base : NULL);
}

static void after_send(struct record_row *row, const struct record_event *event)
{
	const struct record_row *origin = event->other != NULL ? event->other : row;

	see_written(row, event->source, event->change);
	agree(row, event->source, maker_of(event->source),
		!change_sets_mode(event->change) && origin->base.type == STAMP_FILE ? &origin->base
										    : NULL);
	/* A version that was only moved is still its first maker's. */
	if (event->change->kind == CHANGE_MOVE)
		row->history.maker = origin->history.maker;
}

static void after_recovery(struct record_row *row, const struct record_event *event)
{
	const enum side source = event->source;
	const struct record_seen last_seen = row->seen[source];

	/* An intent whose outcome was stored after all must not undo what has happened since. */
	if (record_row_holds_base(row, side_other(source)))
		return;
	row->seen[source] =
		(struct record_seen){.stamp = event->entry->stamp, .hash = event->entry->hash};
	set_base(row, maker_of(source));
	row->seen[source] = last_seen;
	/* What was moved may have been made on either side. */
	if (event->moved)
		row->history.maker = RECORD_MAKER_NONE;
	row->history.sent |= source == SIDE_LOCAL;
}

static void after_respelling(struct record_row *row, const struct record_event *event)
{
	const struct record_row *old = event->other;

	row->base = old->base;
	row->history.maker = old->history.maker;
	row->history.disputed |= old->history.disputed;
	row->history.sent |= event->source == SIDE_LOCAL && old->history.sent;
}

/* The base stays, so that naming the path again causes no conflict, and so do followed links. */
static void after_leaving(struct record_row *row)
{
	struct record_history *history = &row->history;

	history->sent = history->named = history->pushed = history->held = false;
	history->joined = history->ignored = false;
	row->run.forgotten =
		row->seen[SIDE_LOCAL].stamp.type == STAMP_ABSENT && !history->followed_local;
}

static void after_push(struct record_row *row)
{
	if (row->run.parent_only || !(row->run.active || row->run.ignored || row->run.result))
		return;
	row->history.pushed = row->run.active && !row->run.ignored;
	row->history.ignored = row->run.ignored;
}

void record_row_update(struct record_row *row, struct record_event event)
{
	switch (event.kind) {
	case RECORD_SEEN:
		row->seen[event.side] = see(row, event.side, event.entry);
		break;
	case RECORD_SEEN_ABSENT:
		row->seen[event.side] = (struct record_seen){0};
		break;
	case RECORD_PRESUMED:
		row->seen[event.side].presumed_base = true;
		break;
	case RECORD_HASHED:
		row->seen[event.side].hash = event.entry->hash;
		row->seen[event.side].hashed = event.entry->hashed;
		row->seen[event.side].fault = event.entry->fault;
		break;
	case RECORD_SELECTED:
		row->history.overrides_ignore = event.in_ignore_file;
		break;
	case RECORD_LEFT:
		after_leaving(row);
		break;
	case RECORD_NAMED_CHECKED:
		/* The push that named it was interrupted, and now nothing is left to send. */
		if (row->seen[SIDE_LOCAL].stamp.type == STAMP_ABSENT &&
			row->base.type == STAMP_ABSENT)
			row->history.named = false;
		break;
	case RECORD_DISPUTED:
		row->history.disputed |= row->base.type != STAMP_ABSENT;
		break;
	case RECORD_RESPELLED:
		after_respelling(row, &event);
		break;
	case RECORD_RECOVERED:
		after_recovery(row, &event);
		break;
	case RECORD_WILL_SEND:
		row->history.named |= is_sent_by_name(row);
		row->history.joined |= row->run.joins;
		add_followed_links(row);
		break;
	case RECORD_WILL_AGREE:
		add_followed_links(row);
		break;
	case RECORD_PUSH_ENDED:
		after_push(row);
		break;
	case RECORD_AGREED:
		after_agreement(row, event.source);
		break;
	case RECORD_SENT:
		after_send(row, &event);
		break;
	case RECORD_MODE_SENT:
		see_written(row, event.source, event.change);
		agree(row, event.source, RECORD_MAKER_NONE, NULL);
		break;
	case RECORD_HELD:
		row->history.held = true;
		break;
	case RECORD_FORGOTTEN:
		row->run.forgotten = true;
		break;
	}
}
