/* The tree behind any SFTP version 3 server, through a pipelined client. */
#pragma once

#include "ccsync/tree/tree.h"

struct sftp;

/*
 * Starts a client on a borrowed stream. If `*greeting` is empty, the handshake is done; text from a
 * start-up file in place of the server's answer gives an error that quotes it. Otherwise the stream
 * has had its handshake in an earlier command, and nothing is sent. The client borrows `greeting`
 * until sftp_free, and keeps in it all that it learns about the server.
 */
bool sftp_open(struct sftp **sftp, struct stream *stream, struct buf *greeting, struct error *err);
/* True if the stream can serve again. Waits for replies that no call needed, as to a close. */
bool sftp_is_idle(struct sftp *sftp);

/* Beside zlib, which SSH compresses with. */
enum sftp_link { SFTP_LINK_UNKNOWN, SFTP_LINK_SLOW, SFTP_LINK_FAST };

/* What the last transfer that was long enough to tell has shown. */
enum sftp_link sftp_link_speed(const struct sftp *sftp);
/* Free its trees first. */
void sftp_free(struct sftp *sftp);

/* The tree borrows the client. Several trees may share one, a call at a time. */
struct tree *sftp_tree_new(struct sftp *sftp, const char *root);
