/* What is known about the server behind a stream. It is kept between commands, as the greeting. */
#pragma once

#include "ccsync/base/buf.h"

enum sftp_clock_state {
	SFTP_CLOCK_UNKNOWN,
	SFTP_CLOCK_GUESSED, /* nothing could be written, so it is taken to agree with ours */
	SFTP_CLOCK_KNOWN,
	SFTP_CLOCK_STATE_COUNT,
};

struct sftp_server_facts {
	uint32_t verbs; /* a bit for each sftp_verb */
	uint32_t read_max, write_max, handles_max;
	uint32_t umask;
	bool has_umask;
	enum sftp_clock_state clock;
	int64_t clock_lead_ns; /* the server's clock is ahead of ours by at least this */
};

/* With the limits that every server must accept. */
struct sftp_server_facts sftp_server_facts_new(uint32_t verbs);
/* Takes in the reply to SFTP_LIMITS, as far as it makes sense. */
void sftp_server_facts_set_limits(struct sftp_server_facts *facts, struct reader limits);

void sftp_server_facts_write(struct buf *greeting, const struct sftp_server_facts *facts);
/* Forgets the clock if ours was set, or slept, since they were written. */
bool sftp_server_facts_read(struct reader greeting, struct sftp_server_facts *facts);
