/* Borrowing and returning the channels that carry files. */
#include "ccsync/remote/line.h"

#include <stdlib.h>

#include "ccsync/remote/access.h"

struct line *line_new(struct ssh_channel *channel, const char *label)
{
	struct line *line = xcalloc(1, sizeof(*line));

	line->channel = channel;
	stream_init(&line->stream, channel->out, channel->in, label);
	buf_add(&line->facts, channel->memo.data, channel->memo.len);
	return line;
}

/* A server that has no SFTP ends the channel, which must not pass for a broken link. */
static bool explain_sftp(struct remote *remote, struct line *line, struct error *err)
{
	enum remote_access access = REMOTE_ACCESS_SHELL;
	const bool ended = err->kind == ERROR_LINK;
	int status = 0;

	if (ended && !ssh_channel_wait(line->channel, &status))
		return false;
	if (access_recall(remote, &access) && access == REMOTE_ACCESS_RESTRICTED)
		return error_set(err, ERROR_FAILED, "use a key that is allowed to transfer files",
			"%s does not allow this key to use SFTP", remote_label(remote));
	if (ended)
		return error_set(err, ERROR_FAILED, "see whether `sftp` works there",
			"%s does not offer SFTP to this account", remote_label(remote));
	return false;
}

bool line_open_sftp(struct remote *remote, struct line **line, struct error *err)
{
	static const struct ssh_request request = {
		.command = "sftp", .subsystem = true, .tag = "sftp"};
	struct ssh_channel *channel = NULL;

	if (remote_borrow(remote, &request, &channel, err) != SSH_OPENED)
		return false;

	struct line *fresh = line_new(channel, remote_label(remote));
	if (!sftp_open(&fresh->sftp, &fresh->stream, &fresh->facts, err)) {
		(void)explain_sftp(remote, fresh, err);
		line_close(fresh);
		return false;
	}
	*line = fresh;
	return true;
}

bool line_is_idle(struct line *line)
{
	const bool idle = !line->stream.broken &&
		((line->helper != NULL && helper_is_idle(line->helper)) ||
			(line->sftp != NULL && sftp_is_idle(line->sftp)));

	return idle && !line->stream.broken && line->stream.input.len == line->stream.used;
}

void line_release(struct line *line)
{
	if (line->channel == NULL)
		return;

	const bool idle = line_is_idle(line);
	line->channel->memo.len = 0;
	buf_add(&line->channel->memo, line->facts.data, line->facts.len);
	ssh_channel_close(line->channel, idle);
	line->channel = NULL;
	line->stream.in = line->stream.out = -1;
	line->stream.broken = true;
}

/* An idle SFTP client has nothing open, so it cannot tell one server from the next. */
void line_restore(struct remote *remote, struct line *line)
{
	struct line *fresh = NULL;
	struct error err;

	if (!line_open_sftp(remote, &fresh, &err))
		return;
	if (line_is_idle(fresh)) {
		line->channel = fresh->channel;
		line->stream.in = fresh->stream.in;
		line->stream.out = fresh->stream.out;
		line->stream.broken = false;
		fresh->channel = NULL;
	}
	line_close(fresh);
}

void line_close(struct line *line)
{
	if (line == NULL)
		return;
	line_release(line);
	helper_free(line->helper);
	if (line->sftp != NULL)
		sftp_free(line->sftp);
	stream_free(&line->stream);
	buf_free(&line->facts);
	free(line);
}
