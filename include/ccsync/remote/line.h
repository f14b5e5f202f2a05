/* A borrowed channel with a helper or an SFTP server at its far end. */
#pragma once

#include "ccsync/remote/remote.h"
#include "ccsync/tree/helper.h"
#include "ccsync/tree/sftp.h"

struct line {
	struct ssh_channel *channel; /* NULL once it was given back */
	struct stream stream;
	struct helper *helper; /* one of these two, once it has started */
	struct sftp *sftp;
	struct buf facts;  /* what the SFTP client has learned */
	struct line *next; /* in the remote's list */
};

/* Keeps the channel warm if it is idle, and otherwise closes it, which cancels its work. */
void line_close(struct line *line);
/* Takes over the channel. `label` is borrowed. */
struct line *line_new(struct ssh_channel *channel, const char *label);
bool line_open_sftp(struct remote *remote, struct line **line, struct error *err);
bool line_is_idle(struct line *line);
/* Gives the channel back. Trees on the line stay valid, and fail with ERROR_LINK. */
void line_release(struct line *line);
/* Puts a new channel under an SFTP line that was idle when it was released. */
void line_restore(struct remote *remote, struct line *line);
