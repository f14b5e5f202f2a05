/* Learning the server's clock and umask, by making a folder there. */
#pragma once

#include "tree/sftp/tree.h"

/* Makes, examines and removes a folder in `folder`, which is the server's path, in one round trip.
 */
void sftp_probe_request(struct sftp_requester to, const char *folder);
/* Learns from the answer to that. */
void sftp_probe_learn(struct sftp *sftp, const struct sftp_answer *answer);

/* Each returns at once if it is known, and otherwise waits for a probe. */
void sftp_probe_clock(struct sftp_tree *tree);
void sftp_probe_umask(struct sftp_tree *tree);
