/* What commands and keepers say to each other. docs/login.md lists each message's fields. */
#pragma once

#include "ccsync/ssh/ssh.h"

/* Equal texts, or the keeper makes way. IPC_HELLO and IPC_STOP never change. */
#define PROTOCOL_VERSION "ccsync " CCSYNC_VERSION " keeper 1"

#define KEEPER_ARGUMENT "--serve-as-keeper"
/* Endings of the files beside a keeper's socket. */
#define ASKPASS_ENDING ".askpass"
#define ASK_SOCKET_ENDING ".ask"

enum ipc_type {
	/* On a connection to the keeper's socket. */
	IPC_HELLO = 1,
	IPC_STOP,
	IPC_WELCOME,
	IPC_NOTE,
	IPC_RECALL,
	IPC_OPEN,
	/* On the control socket that IPC_OPEN carries. */
	IPC_OPENED,
	IPC_WAITING,
	IPC_FULL,
	IPC_RESIZE,
	IPC_EXIT,
	IPC_KEEP,
	/* During the login. */
	IPC_START,
	IPC_ASK,
	IPC_ANSWER,
	IPC_REFUSE,
	IPC_READY,
	IPC_FAILED,
};

enum question {
	QUESTION_SECRET,
	QUESTION_VISIBLE,
	QUESTION_PASSPHRASE, /* the login can go on without an answer */
	QUESTION_NOTICE,     /* needs no answer */
	QUESTION_COUNT,
};

void protocol_write_options(struct buf *b, const struct ssh_options *options);
/* The caller frees the options, also after a failure. */
bool protocol_read_options(struct reader *r, struct ssh_options *options);

void protocol_write_request(struct buf *b, const struct ssh_request *request);
/* The request borrows from the input. */
bool protocol_read_request(struct reader *r, struct ssh_request *request);
