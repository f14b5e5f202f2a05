/* A copy into a pipe or a device, such as /dev/stdout, which no rename can replace. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/files/copy/batch.h"
#include "ccsync/os/file.h"

struct pouring {
	const struct copy_batch *batch;
	struct meter meter;
	int fd;
	uint64_t done;
	enum fault fault;
};

/* It is the descriptor that is meant, even if that leads to a file. */
static bool is_standard_output(const char *path)
{
	return strcmp(path, "/dev/stdout") == 0;
}

bool copy_can_pour(const struct copy_batch *batch)
{
	const struct location *target = &batch->request->target;
	struct stat st;

	return target->remote == NULL && !batch->several &&
		batch->items.items[0].source.type == ENTRY_FILE &&
		(is_standard_output(target->path) ||
			(stat(target->path, &st) == 0 &&
				(S_ISCHR(st.st_mode) || S_ISFIFO(st.st_mode))));
}

static bool take_op(void *context, const struct op *op, struct error *err)
{
	struct pouring *pouring = context;
	const struct copy_item *item = &pouring->batch->items.items[0];

	if (op->kind == OP_END || op->kind == OP_FAIL)
		pouring->fault = op->kind == OP_FAIL ? op->fault : FAULT_NONE;
	if (op->kind != OP_LITERAL)
		return true;
	if (!fd_write(pouring->fd, op->bytes, (size_t)op->length))
		return errno_error(err, "write", pouring->batch->request->target.path);
	pouring->done += op->length;
	return isatty(pouring->fd) || /* a progress bar would mix with the text */
		pouring->meter.update(
			pouring->meter.context, pouring->done, item->source.size, item->from) ||
		error_set(err, ERROR_FAILED, NULL, "the copy was cancelled");
}

bool copy_pour(struct copy_batch *batch, struct error *err)
{
	const char *path = batch->request->target.path;
	const struct copy_item *item = &batch->items.items[0];
	const struct fetch fetch = {item->from, item->source.size, .length = WHOLE_FILE};
	struct copy_pace pace;
	struct pouring pouring = {batch, copy_pace_start(&pace, batch), .fault = FAULT_SKIPPED};

	pouring.fd = is_standard_output(path) ? dup(STDOUT_FILENO)
					      : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (pouring.fd < 0)
		return errno_error(err, "write", path);

	const bool ok =
		tree_produce(batch->source, &fetch, 1, &(struct sink){take_op, &pouring}, err) &&
		(pouring.fault == FAULT_NONE ||
			tree_error(batch->source, pouring.fault, "read", item->from, err));
	fd_close(&pouring.fd);
	/* What was written cannot be taken back, so a new connection must not start over. */
	if (!ok && err->kind == ERROR_LINK && pouring.done > 0)
		return error_set(err, ERROR_FAILED, "copy it to a file, which can be resumed",
			"%s, and %s got only a part", err->message, path);
	batch->report->copied += ok;
	batch->report->content_bytes += pouring.done;
	return ok;
}
