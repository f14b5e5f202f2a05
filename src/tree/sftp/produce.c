/* Delivering files, each as one version, and hashing them. */
#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "ccsync/tree/sftp/download.h"
#include "ccsync/tree/sftp/probe.h"

enum { WAITS_MAX = 50 };
#define WAIT_SECONDS 0.1

/* Where a file's bytes go: into a hash, and unless they are only being checked, into the sink. */
struct outlet {
	struct hasher *hasher;
	const struct sink *sink;
	struct error *err;
	bool stopped; /* the sink failed */
};

static void put(struct outlet *outlet, const struct op *op)
{
	if (outlet->sink != NULL && !outlet->stopped)
		outlet->stopped = !outlet->sink->put(outlet->sink->context, op, outlet->err);
}

/* Reads the file's range once. FAULT_UNSTABLE means that it ended early. */
static enum fault pass(struct sftp_downloads *all, const struct fetch *fetch, struct outlet *outlet,
	struct op *end)
{
	const bool goes_on = fetch->length == WHOLE_FILE && fetch->before_offset != NULL;
	enum fault fault = FAULT_NONE;
	struct reader bytes = {0};

	outlet->hasher = goes_on ? hasher_clone(fetch->before_offset) : hasher_new();
	end->length = fetch->length == WHOLE_FILE ? fetch->offset : 0;
	while (!outlet->stopped && (fault = sftp_downloads_read(all, &bytes)) == FAULT_NONE &&
		bytes.left > 0) {
		hasher_add(outlet->hasher, bytes.next, bytes.left);
		end->length += bytes.left;
		put(outlet,
			&(struct op){.kind = OP_LITERAL,
				.index = end->index,
				.bytes = bytes.next,
				.length = bytes.left});
	}
	end->hash = hasher_result(outlet->hasher);
	hasher_free(outlet->hasher);
	return fault;
}

/* Waits until an edit would alter the stamp, and says whether it would. */
static bool outwait_tick(const struct sftp *sftp, const struct stamp *stamp)
{
	for (int i = 0; i < WAITS_MAX && sftp_clock_is_racy(sftp, stamp, clock_wall_ns()); i++)
		clock_sleep(WAIT_SECONDS);
	return !sftp_clock_is_racy(sftp, stamp, clock_wall_ns());
}

/*
 * Size and mtime cannot tell an append from a rewrite, nor show a change within the second. Where
 * either may have happened, the bytes must come out the same a second time.
 */
static enum fault verify(struct sftp_downloads *all, const struct fetch *fetch, struct op *end,
	const struct sftp *sftp)
{
	const struct stamp after = sftp_downloads_stamp_after(all);
	const bool one_read = end->length - fetch->offset <= sftp->facts.read_max;
	struct op again = {0};

	if (stamp_matches(&end->stamp, &after) && (!end->stamp.racy || one_read))
		return FAULT_NONE;
	if (after.type != ENTRY_FILE || after.size < end->stamp.size)
		return FAULT_UNSTABLE;
	if (end->length > SFTP_REREAD_BYTES_MAX && stamp_matches(&end->stamp, &after) &&
		outwait_tick(sftp, &end->stamp))
		end->stamp.racy = false;
	sftp_downloads_rewind(all);

	const enum fault fault = pass(all, fetch, &(struct outlet){0}, &again);
	return fault != FAULT_NONE || hash_equal(again.hash, end->hash) ? fault : FAULT_UNSTABLE;
}

static enum fault send_content(struct sftp_tree *tree, struct sftp_downloads *all,
	const struct fetch *fetch, struct outlet *outlet, struct op *end)
{
	enum fault fault = sftp_downloads_open(all, &end->stamp);

	if (fault != FAULT_NONE)
		return fault;
	if (fetch->length == WHOLE_FILE && fetch->offset > end->stamp.size)
		return FAULT_UNSTABLE;
	fault = pass(all, fetch, outlet, end);
	if (fetch->length != WHOLE_FILE)
		return fault == FAULT_UNSTABLE ? FAULT_NONE : fault;
	if (fault != FAULT_NONE || outlet->stopped)
		return fault;
	return verify(all, fetch, end, tree->sftp);
}

bool sftp_produce(struct tree *base, const struct fetch *fetches, size_t count,
	const struct sink *sink, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct sftp_downloads *all = sftp_downloads_new(tree, fetches, count);
	struct outlet outlet = {.sink = sink, .err = err};

	for (size_t i = 0; i < count && !outlet.stopped; i++) {
		struct op end = {.kind = OP_END, .index = i};

		put(&outlet, &(struct op){.kind = OP_BEGIN, .index = i});
		end.fault = send_content(tree, all, &fetches[i], &outlet, &end);
		/* A broken link is no verdict on the file, whose start may be worth keeping. */
		if (tree->sftp->broken)
			break;
		if (end.fault != FAULT_NONE)
			end = (struct op){.kind = OP_FAIL, .index = i, .fault = end.fault};
		sftp_downloads_next(all);
		put(&outlet, &end);
	}
	sftp_downloads_free(all);
	return !outlet.stopped && sftp_check(tree->sftp, err);
}

static bool note_description(void *context, const struct op *op, struct error *err)
{
	struct description *item = &((struct description *)context)[op->index];

	(void)err;
	if (op->kind == OP_END || op->kind == OP_FAIL) {
		item->fault = item->basis.kind == BASIS_NONE ? op->fault : FAULT_UNSUPPORTED;
		item->hash = op->hash;
		item->size = op->length;
	}
	return true;
}

bool sftp_describe(struct tree *base, struct description *items, size_t count, struct error *err)
{
	struct fetch *fetches = xcalloc(count, sizeof(*fetches));

	/* As plain ranges, since a hash of a changing file can only fail to match. */
	for (size_t i = 0; i < count; i++)
		fetches[i] = (struct fetch){
			.path = items[i].path,
			.offset = items[i].offset,
			.length = items[i].basis.kind == BASIS_NONE
				? MIN_OF(items[i].length, WHOLE_FILE - 1)
				: 0,
		};

	const bool ok =
		sftp_produce(base, fetches, count, &(struct sink){note_description, items}, err);
	free(fetches);
	return ok;
}
