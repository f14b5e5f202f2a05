/*
 * Messages on a Unix socket, each a length, a type and a body, perhaps with descriptors. ccsync's
 * processes speak this way among themselves, and so does OpenSSH's control socket.
 */
#pragma once

#include "ccsync/base/buf.h"

enum { IPC_FDS_MAX = 3, IPC_BODY_MAX = 4 << 20, IPC_FOR_EVER = -1 };

struct ipc {
	int fd;
	bool ended; /* the peer is gone, or sent nonsense */
	struct buf input;
	size_t used;          /* of `input` */
	int fds[IPC_FDS_MAX]; /* received, and not yet taken */
	size_t fd_count;
};

struct ipc_message {
	uint32_t type;
	struct reader body; /* valid until the next call */
};

/* Takes over a connected socket, or -1. Sending gives up on a peer that stops reading. */
struct ipc ipc_of(int fd);
void ipc_close(struct ipc *ipc);

/* `body` may be NULL. The descriptors stay the caller's. */
bool ipc_send(struct ipc *ipc, uint32_t type, const struct buf *body);
bool ipc_send_fds(
	struct ipc *ipc, uint32_t type, const struct buf *body, const int *fds, size_t count);
/* Like ipc_send, and frees `body`. */
bool ipc_send_and_free(struct ipc *ipc, uint32_t type, struct buf *body);
/* One byte that carries a descriptor, as OpenSSH passes them. */
bool ipc_pass_fd(struct ipc *ipc, int fd);

/* False if no whole message arrives in time, which may be 0, or if the peer is gone. */
bool ipc_receive(struct ipc *ipc, int milliseconds, struct ipc_message *message);
/* The oldest descriptor that has arrived, or -1. */
int ipc_take_fd(struct ipc *ipc);
