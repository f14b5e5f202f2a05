/*
 * The items of the helper's protocol, each way. Readers check every range and path; what they fill
 * in borrows from the input, unless they are given an arena.
 */
#pragma once

#include "ccsync/tree/tree.h"
#include "tree/helper/wire.h"

/* A longer basis or chunk list is sent as an empty one. */
enum { CODEC_BASIS_MAX = WIRE_BLOCK_MAX / 2 };

bool codec_read_path(struct reader *r, const char **path);
bool codec_read_flag(struct reader *r, bool *flag);
bool codec_read_fault(struct reader *r, enum fault *fault);

/* NULL-terminated, or NULL. */
void codec_write_texts(struct buf *b, const char *const *texts);
bool codec_read_texts(struct reader *r, struct strlist *texts);

/* A path, and what tree_stat needs to know of its past. The hash itself stays behind. */
void codec_write_expected(struct buf *b, const struct listing_entry *entry);
bool codec_read_expected(struct reader *r, struct listing_entry *entry);

/* All of an entry but its path. */
void codec_write_entry(struct buf *b, const struct listing_entry *entry);
bool codec_read_entry(struct reader *r, struct listing_entry *entry);

void codec_write_basis(struct buf *b, const struct tree_basis *basis);
bool codec_read_basis(struct reader *r, struct tree_basis *basis);

void codec_write_change(struct buf *b, const struct change *change);
bool codec_read_change(struct reader *r, struct arena *strings, struct change *change);

void codec_write_place(struct buf *b, const struct tree_place *place);
bool codec_read_place(struct reader *r, struct tree_place *place);

/* Finishes a request or reply: with WIRE_DONE, or with WIRE_ERROR if `failure` is set. */
bool codec_finish(struct wire *wire, const struct error *failure, struct error *err);

/*
 * Reads messages of type `item` into `take` up to the end of the series. `take` returns false to
 * refuse one. If the peer ends the series with an error, that goes to `err`, and the stream stays
 * usable; any other failure leaves it broken.
 */
bool codec_receive(struct wire *wire, enum wire_message item, bool (*take)(void *, struct reader *),
	void *context, struct error *err);

/* Puts a series of operations into the sink. Fails like codec_receive, or with the sink's error. */
bool codec_receive_ops(struct wire *wire, size_t count, const struct tree_sink *sink, bool *ended,
	struct error *err);

/* A sink that sends operations. */
struct codec_op_sender {
	struct wire *wire;
	uint64_t copied; /* since the last flush */
};

bool codec_send_op(void *sender, const struct op *op, struct error *err);
/* Counts an operation in `unchecked`. True now and then, when a sender should look for input. */
bool codec_is_time_to_check(uint64_t *unchecked, const struct op *op);
