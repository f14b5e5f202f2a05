/*
 * The pipeline. Asking never waits: it queues a request on behalf of a job, and names where the
 * answer goes. Answers are handed out in the order of the requests, and only by the calls that
 * wait. Once the stream has broken, every request is answered with SFTP_LOST, so that all jobs end
 * through their ordinary failure paths.
 */
#pragma once

#include "ccsync/os/stream.h"
#include "tree/sftp/packet.h"
#include "tree/sftp/server_facts.h"
#include "tree/sftp/speed.h"

/* A group of requests. A job that has steps is the first member of its owner's struct. */
struct sftp_job {
	/* If set, is called when the last answer has come. It may ask, but never wait. */
	void (*step)(struct sftp_job *job);
	size_t waiting;
	enum sftp_status status; /* the first failure among requests that had no `answer` */
};

struct sftp_answer {
	enum sftp_status status;
	struct sftp_attrs attrs;
	struct buf bytes; /* as in sftp_reply; the one text of READLINK and REALPATH. Owned */
};

struct sftp_request;

struct sftp {
	struct stream *stream;
	struct sftp_server_facts facts;
	struct buf *greeting;
	struct sftp_job limits_job;
	struct sftp_answer limits;
	struct buf out;
	struct sftp_request *ring;
	size_t ring_size;
	uint32_t oldest, next; /* the ids of the requests that are unanswered */
	size_t bytes_in_flight;
	struct sftp_speed speed;
	size_t awaited; /* unanswered requests that belong to a job */
	bool broken;
	struct error error; /* why */
};

bool sftp_client_offers(const struct sftp *sftp, enum sftp_verb verb);

/*
 * For request.c: starts a request in `out`, and after its fields were added, ends it. `job` may be
 * NULL, if nobody needs to know the outcome. A verb that is not offered gets SFTP_UNSUPPORTED.
 */
size_t sftp_client_begin(struct sftp *sftp, enum sftp_verb verb);
void sftp_client_end(struct sftp *sftp, size_t start, enum sftp_verb verb, struct sftp_job *job,
	struct sftp_answer *answer);

/* Sends what is queued. */
void sftp_client_flush(struct sftp *sftp);
/* Hands out the answers that have arrived, and sends what is queued, without waiting for more. */
void sftp_client_poll(struct sftp *sftp);
/* Hands out one answer. A request must be unanswered. */
void sftp_client_step(struct sftp *sftp);
/* Until the job, which must outlive its last step, waits for nothing. */
void sftp_client_wait(struct sftp *sftp, const struct sftp_job *job);
/* Until no request is unanswered. */
void sftp_client_drain(struct sftp *sftp);

/* Gives up the stream because the server did `what`, which no sound server does. */
void sftp_client_refuse(struct sftp *sftp, const char *what);
/* False, with the cause, if the stream has broken. */
bool sftp_client_check(const struct sftp *sftp, struct error *err);
