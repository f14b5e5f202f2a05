/* A tree of any kind, whose root is the temporary folder (see temp_folder.h), and ways to work on
 * it. */
#pragma once

#include <criterion/criterion.h>
#include <criterion/parameterized.h>

#include "ccsync/tree/query.h"
#include "temp_folder.h"

enum rig_kind {
	RIG_LOCAL,
	RIG_HELPER,
	RIG_SFTP,
	RIG_PLAIN_SFTP, /* a server with no extension at all */
	RIG_KIND_COUNT,
};

extern struct rig {
	enum rig_kind kind;
	struct tree *tree;
	struct sftp *sftp;
	struct stream stream;
	struct buf greeting;
	gid_t other_group; /* one that the user is in, and not the first if there is another */
	struct error err;
} rig;

/* A test that every kind of tree must pass. */
#define CONTRACT(suite, name)                                                                      \
	ParameterizedTestParameters(suite, name)                                                   \
	{                                                                                          \
		static enum rig_kind kinds[] = {RIG_LOCAL, RIG_HELPER, RIG_SFTP, RIG_PLAIN_SFTP};  \
		return cr_make_param_array(enum rig_kind, kinds, RIG_KIND_COUNT);                  \
	}                                                                                          \
	static void suite##_##name##_body(void);                                                   \
	ParameterizedTest(enum rig_kind *kind, suite, name, .init = rig_enter, .fini = rig_leave)  \
	{                                                                                          \
		rig_start(*kind);                                                                  \
		suite##_##name##_body();                                                           \
		rig_finish();                                                                      \
	}                                                                                          \
	static void suite##_##name##_body(void)

/* Assertions that say which kind of tree failed. */
#define HOLDS(condition) cr_assert(condition, "%s: %s", rig_name(), #condition)
#define WORKS(call) cr_assert(call, "%s: %s", rig_name(), rig.err.message)
#define SAME(actual, expected) rig_same((int64_t)(actual), (int64_t)(expected), #actual, __LINE__)
#define READS(actual, expected) rig_reads(actual, expected, #actual, __LINE__)

const char *rig_name(void);
void rig_same(int64_t actual, int64_t expected, const char *text, int line);
void rig_reads(const char *actual, const char *expected, const char *text, int line);

/* For .init and .fini. The umask is 027, and there is a folder ../outside. */
void rig_enter(void);
void rig_leave(void);
void rig_start(enum rig_kind kind);
/* Checks that the stream could serve another command. */
void rig_finish(void);
/* Hangs up, and waits for the server to end. */
void rig_stop(void);

/* Starts a real sftp-server that refuses the `denied` requests, and returns its socket. */
int rig_spawn_server(const char *denied);
/* Starts an SFTP client on the socket, which it takes over. */
bool rig_connect(int socket);
/* Replaces the tree with one at a path from the temporary folder. */
void rig_reroot(const char *root);
/* Ends the server and starts another, which inherits the limits that the test has set. */
void rig_restart(void);

/* ---- Looking, through the tree. All that these return lasts until the test ends. ---- */

/* Stats the words of `paths`. */
struct listing *rig_stat(const char *paths);
struct stamp rig_stamp(const char *path);
/* A scan of the words of `folders`, or of the root if there are none, in temp_folder_show's form.
 */
const char *rig_scan(const char *folders, struct tree_scan scan);

struct delivered {
	struct buf bytes;
	struct op end; /* OP_END or OP_FAIL */
};

/* `meanwhile`, if set, is a shell command that runs when the first bytes have arrived. */
struct delivered *rig_produce(
	const struct tree_fetch *fetches, size_t count, const char *meanwhile);

/* ---- Changing, through the tree ---- */

struct content {
	const char *path, *text;
	const char *meanwhile; /* a shell command to run before the file's end */
	enum fault fails;      /* OP_FAIL in place of OP_END */
	bool wrong_hash, breaks_feed;
	int64_t mtime_ns;
};

/* What the next rig_apply feeds. A file that is not listed gets "new PATH"; no text, nothing. */
void rig_feed(struct content content);
/* Sorts the changes, and fills in the run, the trash, and the feed. */
bool rig_apply_with(struct tree_apply apply);
/* One change, with no lease. Returns its fault. */
enum fault rig_apply(struct change *change);
/* A CHANGE_FILE that expects what is there now. */
struct change rig_file(const char *path);

#define RIG_TRASH TREE_TRASH "/today"
#define RIG_RUN "0123abcd"

/* ---- Looking behind the tree's back ---- */

/* A file's content, "-> TEXT" for a link, "/" for a folder, or "absent". */
const char *disk_text(const char *path);
struct stat disk_stat(const char *path);
unsigned disk_mode(const char *path);
/* All below a folder, in temp_folder_show's form. */
const char *disk_list(const char *folder);
/* Text that does not repeat. */
const char *rig_noise(size_t size);
/* Frees it when the test ends. */
void *rig_keep(void *allocated);
