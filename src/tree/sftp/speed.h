/* Telling a slow link from a fast one, by how long the client waits for reads and writes. */
#pragma once

#include "ccsync/tree/sftp.h"
#include "tree/sftp/packet.h"

struct sftp_speed_sample {
	double bytes, seconds;
};

/* Starts as {0}. */
struct sftp_speed {
	double waited; /* seconds since the last reply; the client adds to it */
	struct sftp_speed_sample up, down;
	enum sftp_link link;
};

/* `bytes` is the size of the request and its reply. */
void sftp_speed_note_reply(struct sftp_speed *speed, enum sftp_verb verb, size_t bytes);
/* Says that no request is unanswered. */
void sftp_speed_note_idle(struct sftp_speed *speed);
