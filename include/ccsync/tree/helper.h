/* The client of ccsync-helper: a tree on the cluster, and programs that run there. */
#pragma once

#include "ccsync/os/process.h"
#include "ccsync/tree/tree.h"

/* The first bytes that a helper prints. Whoever starts it skips all up to the end of these. */
#define HELPER_GREETING "\nccsync-helper " CCSYNC_VERSION " ready\n"

struct helper;

/* Starts a client on a borrowed stream that is past the greeting. Sends nothing. */
struct helper *helper_open(struct stream *stream);
/* True if no request is unanswered, so that the stream can serve again. */
bool helper_is_idle(const struct helper *helper);
void helper_free(struct helper *helper);

/* Further helpers on the same connection, over which a large transfer may be spread. */
struct helper_channel_source {
	/* Sets `*stream`, which is past the greeting, and returns what `close` takes, or NULL if no
	 * more can be had. */
	void *(*open)(void *context, struct stream **stream);
	void (*close)(void *opened);
	void *context;
};

void helper_allow_extra_channels(struct helper *helper, struct helper_channel_source source);

/* The tree borrows the client. Several trees may share one, a call at a time. */
struct tree *helper_tree_new(struct helper *helper, const char *root);

/* process_capture, on the cluster. */
bool helper_run(struct helper *helper, const struct process_spec *spec, const struct buf *input,
	struct process_result *result, struct error *err);
