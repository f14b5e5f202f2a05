/* Bringing ports of a job's node, or of the login node, to this machine. */
#pragma once

#include "ccsync/base/strlist.h"
#include "ccsync/remote/streams/tunnel.h"

struct forward_report {
	const char *remote;
	const char *job, *node; /* NULL for the login node */
	const struct tunnel_port *ports;
	size_t count;
};

struct forward_request {
	const char *remote;                                    /* -R, or NULL */
	const struct strlist *operands;                        /* [JOBID] [LOCAL:]PORT... */
	void (*on_ready)(const struct forward_report *report); /* once, when the ports lead there */
};

/* Waits for the job to start, and returns when it has ended. Without one, only a failure ends it.
 */
bool forward_run(const struct forward_request *request, struct error *err);
