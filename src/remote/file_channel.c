/* Wrapping a channel in a stream, and giving it back to the keeper. */
#include "remote/file_channel.h"

#include <stdlib.h>

struct file_channel *file_channel_new(struct ssh_channel *channel, const char *label)
{
	struct file_channel *files = xcalloc(1, sizeof(*files));

	files->channel = channel;
	stream_init(&files->stream, channel->out, channel->in, label);
	buf_add(&files->sftp_state, channel->saved.data, channel->saved.len);
	return files;
}

bool file_channel_is_idle(struct file_channel *files)
{
	const bool idle = !files->stream.broken &&
		((files->helper != NULL && helper_is_idle(files->helper)) ||
			(files->sftp != NULL && sftp_is_idle(files->sftp)));

	return idle && !files->stream.broken && files->stream.input.len == files->stream.used;
}

void file_channel_release(struct file_channel *files)
{
	if (files->channel == NULL)
		return;

	const bool idle = file_channel_is_idle(files);
	files->channel->saved.len = 0;
	buf_add(&files->channel->saved, files->sftp_state.data, files->sftp_state.len);
	ssh_channel_close(files->channel, idle);
	files->channel = NULL;
	files->stream.in = files->stream.out = -1;
	files->stream.broken = true;
}

void file_channel_close(struct file_channel *files)
{
	if (files == NULL)
		return;
	file_channel_release(files);
	helper_free(files->helper);
	if (files->sftp != NULL)
		sftp_free(files->sftp);
	stream_free(&files->stream);
	buf_free(&files->sftp_state);
	free(files);
}
