/* Writes a file's content straight to a descriptor. */
#include "files/copy/to_stream.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "ccsync/os/file.h"

struct writer {
	const struct copy_item *item;
	const char *path;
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

bool copy_to_stream_applies(const char *path)
{
	struct stat st;

	return is_standard_output(path) ||
		(stat(path, &st) == 0 && (S_ISCHR(st.st_mode) || S_ISFIFO(st.st_mode)));
}

static bool take_op(void *context, const struct op *op, struct error *err)
{
	struct writer *writer = context;
	const struct copy_item *item = writer->item;

	if (op->kind == OP_END || op->kind == OP_FAIL)
		writer->fault = op->kind == OP_FAIL ? op->fault : FAULT_NONE;
	if (op->kind != OP_LITERAL)
		return true;
	if (!fd_write(writer->fd, op->bytes, (size_t)op->length))
		return fault_errno_error(err, "write", writer->path);
	writer->done += op->length;
	return isatty(writer->fd) || /* a progress bar would mix with the text */
		meter_update(&writer->meter, writer->done, item->source.size, item->from) ||
		error_set(err, ERROR_FAILED, NULL, "the copy was cancelled");
}

bool copy_to_stream(struct tree *source, const struct copy_item *item, const char *path,
	struct meter meter, struct copy_report *report, struct error *err)
{
	const struct tree_fetch fetch = {
		.path = item->from, .size = item->source.size, .length = TREE_WHOLE_FILE};
	struct writer writer = {.item = item, .path = path, .meter = meter, .fault = FAULT_SKIPPED};

	writer.fd = is_standard_output(path) ? dup(STDOUT_FILENO)
					     : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (writer.fd < 0)
		return fault_errno_error(err, "write", path);

	const bool ok =
		tree_produce(source, &fetch, 1, &(struct tree_sink){take_op, &writer}, err) &&
		(writer.fault == FAULT_NONE ||
			tree_error(source, writer.fault, "read", item->from, err));
	fd_close(&writer.fd);
	/* What was written cannot be taken back, so a new connection must not start over. */
	if (!ok && err->kind == ERROR_DISCONNECTED && writer.done > 0)
		return error_set(err, ERROR_FAILED, "copy it to a file, which can be resumed",
			"%s, and %s got only a part", err->message, path);
	report->copied += ok;
	report->content_bytes += writer.done;
	return ok;
}
