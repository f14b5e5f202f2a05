/* Copying a file or link into the trash, where it can be neither linked nor renamed there. */
#pragma once

#include "tree/sftp/request.h"

/* The paths are the server's. */
struct sftp_trash_request {
	struct sftp *sftp;
	const char *from;   /* borrowed until `done` */
	char *to;           /* freed by the copy */
	struct stamp stamp; /* of `from`: a file or a link */
	void (*done)(void *context, bool copied);
	void *context;
};

/* Starts as {0}, and is empty again when every copy is done. */
struct sftp_trash_queue {
	struct sftp_trash_copy *first; /* the one that is under way */
};

/* Starts the copy when those before it are done. One that fails leaves nothing behind. */
void sftp_trash_copy(struct sftp_trash_queue *queue, const struct sftp_trash_request *request);
