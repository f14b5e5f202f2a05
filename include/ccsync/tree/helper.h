/* The tree behind ccsync-helper, and the helper's end of that protocol. */
#pragma once

#include "ccsync/base/process.h"
#include "ccsync/tree/tree.h"

/* The first bytes that a helper prints. Whoever starts it skips all up to the end of these. */
#define HELPER_GREETING "\nccsync-helper 1 ready\n"

struct helper;

/* Starts a client on a borrowed stream that is past the greeting. Sends nothing. */
struct helper *helper_open(struct stream *stream);
/* True if no request is unanswered, so that the stream can serve again. */
bool helper_is_idle(const struct helper *helper);
void helper_free(struct helper *helper);

/* The tree borrows the client. Several trees may share one, a call at a time. */
struct tree *helper_tree_new(struct helper *helper, const char *root);

/* process_capture, on the cluster. */
bool helper_run(struct helper *helper, const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err);

/* Greets, then answers requests until the input ends. False if it ends within a request. */
bool helper_serve(int in, int out, struct error *err);
