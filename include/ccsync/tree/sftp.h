/* The tree behind any SFTP version 3 server, through a pipelined client. */
#pragma once

#include "ccsync/tree/tree.h"

struct sftp;

/*
 * Starts a client on a borrowed stream. `*greeting` is the server's version packet: if it is
 * empty, the handshake is done and it is filled in; otherwise the stream has had its handshake in
 * an earlier command, and nothing is sent. Text from a start-up file in place of that packet gives
 * an error that quotes it.
 */
bool sftp_open(struct sftp **sftp, struct stream *stream, struct buf *greeting, struct error *err);
/* True if no request is unanswered and no handle is open, so that the stream can serve again. */
bool sftp_is_idle(const struct sftp *sftp);
void sftp_free(struct sftp *sftp);

/* The tree borrows the client. Several trees may share one, a call at a time. */
struct tree *sftp_tree_new(struct sftp *sftp, const char *root);
