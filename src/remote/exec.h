/* A command on a channel of its own: sending its input and reading its output until it ends. */
#pragma once

#include "remote/host.h"

struct exec {
	struct ssh_channel *channel;
	const char *label;
	struct reader input; /* sent first */
	int source;          /* then this descriptor's content, or -1 */
	bool keep_input;     /* the input does not end after those */
	int signal_fd;       /* or -1: `on_event` is also called when this can be read */
	/* Called after each arrival; it may empty `result`'s buffers. False stops exec_wait. */
	bool (*on_event)(struct exec *exec);
	void *context;
	struct process_result result; /* the caller frees it. The status may be SSH_NO_STATUS */
};

/* Fails if the connection breaks, or if `result` grows past PROCESS_OUTPUT_MAX. */
bool exec_wait(struct exec *exec, struct error *err);

/* Runs a command line on a channel of its own, making room for it if the server allows few. */
bool exec_capture(struct host *host, const char *command, const struct buf *input,
	struct process_result *result, struct error *err);
/* Reads on until standard output has a whole header. False if it ends first. */
bool exec_read_header(const struct ssh_channel *channel, struct process_result *result);
/* Fails for a command line that SSH cannot carry. */
bool exec_check_length(const char *command, struct error *err);

/* The last line of the text that is not empty, cut out in place; "" if there is none. */
const char *exec_last_line(struct buf *text);
/* The error for a script whose header, which may be NULL, says that its program did not start. */
bool exec_check_header(const struct host *host, const char *header, const char *folder,
	struct process_result *result, struct error *err);
/* Cuts the headers from both outputs of a program, and checks them so. */
bool exec_take_headers(const struct host *host, const struct process_spec *spec,
	struct process_result *result, struct error *err);
/* Fails for a program that ended without an exit status. */
bool exec_check_status(const struct host *host, const struct process_spec *spec,
	const struct process_result *result, struct error *err);
