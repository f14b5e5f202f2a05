/* Sending changes and their content to the helper, without waiting between the two. */
#include "ccsync/tree/helper/client.h"
#include "ccsync/tree/helper/lanes.h"

/* How often to look for MESSAGE_STOP; an operation counts for at least the smaller figure. */
enum { CHECK_EVERY_BYTES = 256 * 1024, OP_WEIGHT = 1024 };

struct upload {
	const struct apply *apply;
	struct op_sender sender;
	struct lanes lanes;
	uint64_t left; /* bytes of content still to come */
	const struct change *current;
	uint64_t unchecked;
	bool stopped; /* by the helper */
	size_t results;
};

static bool put(void *context, const struct op *op, struct error *err)
{
	struct upload *upload = context;
	struct op sent = *op;

	upload->unchecked += op->length + OP_WEIGHT;
	if (upload->unchecked >= CHECK_EVERY_BYTES) {
		upload->unchecked = 0;
		upload->stopped = wire_has_input(upload->sender.wire);
		if (!upload->stopped && !lanes_review(&upload->lanes, upload->left, err))
			return false;
	}
	if (upload->stopped)
		return error_set(err, ERROR_FAILED, NULL, "the helper takes no more content");
	if (op->kind == OP_LITERAL || op->kind == OP_COPY)
		upload->left -= MIN_OF(upload->left, op->length);
	if (op->kind == OP_BEGIN)
		upload->current = &upload->apply->changes[op->index];
	if (op->kind == OP_END) {
		sent.chunks = (struct reader){0};
		if (upload->current->time_rule != TIME_SOURCE)
			sent.stamp = (struct stamp){0};
	}
	return codec_send_op(&upload->sender, &sent, err);
}

static bool send_changes(
	struct tree *tree, struct upload *upload, bool *has_files, struct error *err)
{
	const struct apply *apply = upload->apply;
	struct wire *wire = client_of(tree)->wire;
	struct buf *b = client_begin(tree, MESSAGE_APPLY);

	buf_text(b, apply->run);
	buf_text(b, apply->trash);
	buf_text(b, apply->lease);
	buf_u8(b, apply->durable);

	bool ok = wire_end(wire, err);
	for (size_t i = 0; ok && i < apply->count; i++) {
		if (apply->changes[i].kind == CHANGE_FILE) {
			*has_files = true;
			upload->left += apply->changes[i].size;
		}
		codec_write_change(wire_begin(wire, MESSAGE_ITEM), &apply->changes[i]);
		ok = wire_end(wire, err);
	}
	(void)wire_begin(wire, MESSAGE_DONE);
	return ok && wire_end(wire, err);
}

static bool take_result(void *context, struct reader *r)
{
	struct upload *upload = context;

	if (upload->results == upload->apply->count)
		return false;

	struct change *change = &upload->apply->changes[upload->results++];
	return stamp_read(r, &change->result) && codec_read_fault(r, &change->fault);
}

bool client_apply(struct tree *tree, const struct apply *apply, struct error *err)
{
	struct helper *helper = client_of(tree);
	struct upload upload = {apply, {helper->wire}, {helper}};
	struct error feed_error = {0};
	enum message type = MESSAGE_STOP;
	struct reader r = {0};
	bool has_files = false;

	if (!client_admits(tree, apply->count, err) ||
		!send_changes(tree, &upload, &has_files, err))
		return false;

	const bool fed = !has_files || apply->feed == NULL ||
		apply->feed(apply->context, &(struct sink){put, &upload}, &feed_error);
	const bool heard = client_finish(helper, fed ? NULL : &feed_error, err) &&
		wire_receive(helper->wire, &type, &r, err) &&
		(type == MESSAGE_STOP || wire_refuse(helper->wire, err)) &&
		codec_receive(helper->wire, MESSAGE_ITEM, take_result, &upload, err);
	lanes_close(&upload.lanes);
	if (fed || upload.stopped)
		return heard;
	*err = feed_error;
	return false;
}
