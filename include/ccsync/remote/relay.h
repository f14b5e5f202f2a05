/* Feeding a command's channel and reading it, until the command ends. */
#pragma once

#include "ccsync/remote/state.h"

struct relay {
	struct ssh_channel *channel;
	const char *label;
	struct reader input; /* sent first */
	int source;          /* then this descriptor's content, or -1 */
	int bell;            /* or -1: `attend` is also called when this can be read */
	/* Called after each arrival; it may empty `result`'s buffers. False stops the relay. */
	bool (*attend)(struct relay *relay);
	void *context;
	struct process_result result; /* the caller frees it. The status may be SSH_NO_STATUS */
};

/* Fails if the link breaks, or if `result` grows past PROCESS_OUTPUT_MAX. */
bool relay_run(struct relay *relay, struct error *err);

/* Runs a command line on a channel of its own, making room for it if the server allows few. */
bool relay_command(struct remote *remote, const char *command, const struct buf *input,
	struct process_result *result, struct error *err);
/* Fails for a command line that SSH cannot carry. */
bool relay_check_length(const char *command, struct error *err);

/* The last line of the text that is not empty, cut out in place; "" if there is none. */
const char *relay_last_line(struct buf *text);
/* The error for a script whose header, which may be NULL, says that its program did not start. */
bool relay_check_header(const struct remote *remote, const char *header, const char *folder,
	struct process_result *result, struct error *err);
