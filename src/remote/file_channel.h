/* A channel that carries files, with a helper or an SFTP server at its far end. */
#pragma once

#include "ccsync/ssh/channel.h"
#include "ccsync/tree/helper.h"
#include "ccsync/tree/sftp.h"

struct file_channel {
	struct ssh_channel *channel; /* NULL once it was given back */
	struct stream stream;
	struct helper *helper; /* one of these two, once it has started */
	struct sftp *sftp;
	struct buf sftp_state;     /* what the SFTP client has learned */
	struct file_channel *next; /* in the host's list */
};

/* Keeps the channel warm if it is idle, and otherwise closes it, which cancels its work. */
void file_channel_close(struct file_channel *files);
/* Takes over the channel. `label` is borrowed. */
struct file_channel *file_channel_new(struct ssh_channel *channel, const char *label);

bool file_channel_is_idle(struct file_channel *files);
/* Gives the channel back to the keeper. Trees on it stay valid, and fail with ERROR_DISCONNECTED.
 */
void file_channel_release(struct file_channel *files);
