/* What commands and keepers say to each other. docs/internals/protocols.md lists each message's
 * fields.
 */
#pragma once

#include "ccsync/ssh/channel.h"

/* Equal texts, or the keeper makes way. PROTOCOL_HELLO and PROTOCOL_STOP never change. */
#define PROTOCOL_VERSION "ccsync " CCSYNC_VERSION " keeper 3"

#define PROTOCOL_KEEPER_ARGUMENT "--serve-as-keeper"
/* Endings of the files beside a keeper's socket. */
#define PROTOCOL_ASKPASS_ENDING ".askpass"
#define PROTOCOL_ASK_ENDING ".ask"

enum protocol_message {
	/* On a connection to the keeper's socket. */
	PROTOCOL_HELLO = 1,
	PROTOCOL_STOP,
	PROTOCOL_WELCOME,
	PROTOCOL_NOTE,
	PROTOCOL_RECALL,
	PROTOCOL_OPEN,
	/* On the control socket that PROTOCOL_OPEN carries. */
	PROTOCOL_OPENED,
	PROTOCOL_WAITING,
	PROTOCOL_FULL,
	PROTOCOL_RESIZE,
	PROTOCOL_EXIT,
	PROTOCOL_KEEP,
	/* During the login. */
	PROTOCOL_START,
	PROTOCOL_ASK,
	PROTOCOL_ANSWER,
	PROTOCOL_REFUSE,
	PROTOCOL_READY,
	PROTOCOL_FAILED,
	/* Carries a socket, on which it comes back once the server is heard. */
	PROTOCOL_PING,
	/* On a control socket: a port was not reached. */
	PROTOCOL_NOT_CONNECTED,
};

void protocol_write_options(struct buf *b, const struct ssh_options *options);
/* The caller frees the options, also after a failure. */
bool protocol_read_options(struct reader *r, struct ssh_options *options);

void protocol_write_request(struct buf *b, const struct ssh_request *request);
/* The request borrows from the input. */
bool protocol_read_request(struct reader *r, struct ssh_request *request);
