/* The server's clock, which SFTP tells only through the times of what is made there. */
#pragma once

#include "tree/sftp/client.h"

/* An edit may leave a file's mtime as it is for this long: some disks round times to it. */
enum { SFTP_CLOCK_TICK_SECONDS = 2 };
/* An mtime further ahead of the server's clock than this is not of ccsync's making. */
enum { SFTP_CLOCK_AHEAD_SECONDS = 60 };
/* Up to this size, it is cheap to download a racy file once more in order to check it. */
enum { SFTP_CLOCK_REREAD_BYTES_MAX = 4 << 20 };

/* Learns from the attributes of something that was made just now. */
void sftp_clock_learn(struct sftp *sftp, const struct sftp_answer *fresh);
/* The same for something that may have been written a while ago. */
void sftp_clock_advance(struct sftp *sftp, const struct sftp_answer *written);
/* The second that the server's clock has at least reached. It may be one further. */
int64_t sftp_clock_now(const struct sftp *sftp);
/* True if a file, examined no earlier than `asked_ns` by our clock, could change unnoticed. */
bool sftp_clock_is_racy(const struct sftp *sftp, const struct stamp *stamp, int64_t asked_ns);
