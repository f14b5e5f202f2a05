/* Delivering files, each as one version, and hashing them. */
#include "tree/sftp/produce.h"

#include <stdlib.h>

#include "ccsync/os/clock.h"
#include "tree/sftp/clock.h"
#include "tree/sftp/download.h"

enum { WAITS_MAX = 50 };
#define WAIT_SECONDS 0.1

/* Where a file's bytes go: into a hash, and unless they are only being checked, into the sink. */
struct output {
	struct hasher *hasher;
	const struct tree_sink *sink;
	struct error *err;
	bool stopped; /* the sink failed */
};

static void put(struct output *output, const struct op *op)
{
	if (output->sink != NULL && !output->stopped)
		output->stopped = !output->sink->put(output->sink->context, op, output->err);
}

/* Reads the file's range once. FAULT_UNSTABLE means that it ended early. */
static enum fault read_once(struct sftp_download *all, const struct tree_fetch *fetch,
	struct output *output, struct op *end)
{
	const bool goes_on = fetch->length == TREE_WHOLE_FILE && fetch->before_offset != NULL;
	enum fault fault = FAULT_NONE;
	struct reader bytes = {0};

	output->hasher = goes_on ? hasher_clone(fetch->before_offset) : hasher_new();
	end->length = fetch->length == TREE_WHOLE_FILE ? fetch->offset : 0;
	while (!output->stopped && (fault = sftp_download_read(all, &bytes)) == FAULT_NONE &&
		bytes.left > 0) {
		hasher_add(output->hasher, bytes.next, bytes.left);
		end->length += bytes.left;
		put(output,
			&(struct op){.kind = OP_LITERAL,
				.index = end->index,
				.bytes = bytes.next,
				.length = bytes.left});
	}
	end->hash = hasher_result(output->hasher);
	hasher_free(output->hasher);
	return fault;
}

/* Waits until an edit would alter the stamp, and says whether it would. */
static bool wait_until_not_racy(const struct sftp *sftp, const struct stamp *stamp)
{
	for (int i = 0; i < WAITS_MAX && sftp_clock_is_racy(sftp, stamp, clock_wall_ns()); i++)
		clock_sleep(WAIT_SECONDS);
	return !sftp_clock_is_racy(sftp, stamp, clock_wall_ns());
}

/*
 * Size and mtime cannot tell an append from a rewrite, nor show a change within the second. Where
 * either may have happened, the bytes must come out the same a second time.
 */
static enum fault verify(struct sftp_download *all, const struct tree_fetch *fetch, struct op *end,
	const struct sftp *sftp)
{
	const struct stamp after = sftp_download_stamp_after(all);
	const bool one_read = end->length - fetch->offset <= sftp->facts.read_max;
	struct op again = {0};

	if (stamp_matches(&end->stamp, &after) && (!end->stamp.racy || one_read))
		return FAULT_NONE;
	if (after.type != STAMP_FILE || after.size < end->stamp.size)
		return FAULT_UNSTABLE;
	if (end->length > SFTP_CLOCK_REREAD_BYTES_MAX && stamp_matches(&end->stamp, &after) &&
		wait_until_not_racy(sftp, &end->stamp))
		end->stamp.racy = false;
	sftp_download_rewind(all);

	const enum fault fault = read_once(all, fetch, &(struct output){0}, &again);
	return fault != FAULT_NONE || hash_equal(again.hash, end->hash) ? fault : FAULT_UNSTABLE;
}

static enum fault send_content(struct sftp_tree *tree, struct sftp_download *all,
	const struct tree_fetch *fetch, struct output *output, struct op *end)
{
	enum fault fault = sftp_download_open(all, &end->stamp);

	if (fault != FAULT_NONE)
		return fault;
	if (fetch->length == TREE_WHOLE_FILE && fetch->offset > end->stamp.size)
		return FAULT_UNSTABLE;
	fault = read_once(all, fetch, output, end);
	if (fetch->length != TREE_WHOLE_FILE)
		return fault == FAULT_UNSTABLE ? FAULT_NONE : fault;
	if (fault != FAULT_NONE || output->stopped)
		return fault;
	return verify(all, fetch, end, tree->sftp);
}

bool sftp_produce(struct tree *base, const struct tree_fetch *fetches, size_t count,
	const struct tree_sink *sink, struct error *err)
{
	struct sftp_tree *tree = sftp_tree_of(base);
	struct sftp_download *all = sftp_download_new(tree, fetches, count);
	struct output output = {.sink = sink, .err = err};

	for (size_t i = 0; i < count && !output.stopped; i++) {
		struct op end = {.kind = OP_END, .index = i};

		put(&output, &(struct op){.kind = OP_BEGIN, .index = i});
		end.fault = send_content(tree, all, &fetches[i], &output, &end);
		/* A broken link is no fault of the file, whose start may be worth keeping. */
		if (tree->sftp->broken)
			break;
		if (end.fault != FAULT_NONE)
			end = (struct op){.kind = OP_FAIL, .index = i, .fault = end.fault};
		sftp_download_next(all);
		put(&output, &end);
	}
	sftp_download_free(all);
	return !output.stopped && sftp_client_check(tree->sftp, err);
}

static bool note_description(void *context, const struct op *op, struct error *err)
{
	struct tree_description *item = &((struct tree_description *)context)[op->index];

	(void)err;
	if (op->kind == OP_END || op->kind == OP_FAIL) {
		item->fault = item->basis.kind == TREE_BASIS_NONE ? op->fault : FAULT_UNSUPPORTED;
		item->hash = op->hash;
		item->size = op->length;
	}
	return true;
}

bool sftp_produce_descriptions(
	struct tree *base, struct tree_description *items, size_t count, struct error *err)
{
	struct tree_fetch *fetches = xcalloc(count, sizeof(*fetches));

	/* As plain ranges, since a hash of a changing file can only fail to match. */
	for (size_t i = 0; i < count; i++)
		fetches[i] = (struct tree_fetch){
			.path = items[i].path,
			.offset = items[i].offset,
			.seen_as_file = items[i].seen_as_file,
			.length = items[i].basis.kind == TREE_BASIS_NONE
				? MIN_OF(items[i].length, TREE_WHOLE_FILE - 1)
				: 0,
		};

	const bool ok = sftp_produce(
		base, fetches, count, &(struct tree_sink){note_description, items}, err);
	free(fetches);
	return ok;
}
