/* The keeper's questions to the user, which go through the command that started it. */
#pragma once

#include "ssh/protocol.h"

enum dialog_question {
	DIALOG_SECRET,
	DIALOG_VISIBLE,
	DIALOG_PASSPHRASE, /* the login can go on without an answer */
	DIALOG_NOTICE,     /* needs no answer */
	DIALOG_QUESTION_COUNT,
};

struct dialog {
	struct ipc ipc;
};

/* False if there is no answer. The caller passes the answer to prompt_forget. */
bool dialog_ask(
	struct dialog *dialog, enum dialog_question kind, const char *text, struct buf *answer);
/* Shows text from the server, unless it is empty. */
void dialog_tell(struct dialog *dialog, const char *text);

/* Waits for `events` on `fd`, which may be -1. Ends the keeper if the command has gone away. */
bool dialog_wait(struct dialog *dialog, int fd, short events, double seconds);

/* Sends the questions of every ssh that the keeper starts to dialog_askpass. */
void dialog_capture_ssh(const char *socket);
/* What ssh runs as `program` to ask something. Returns the exit status. */
int dialog_askpass(const char *program, const char *text);
