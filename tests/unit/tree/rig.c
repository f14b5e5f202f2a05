#include "rig.h"

#include <grp.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"
#include "ccsync/os/process.h"
#include "ccsync/tree/helper.h"
#include "ccsync/tree/helper/server.h"
#include "ccsync/tree/local.h"
#include "ccsync/tree/sftp.h"

#define EXTENSIONS "posix-rename,statvfs,fstatvfs,hardlink,fsync,lsetstat,limits,copy-data"

enum { SPARE_GROUP = 65533 };

struct rig rig;

static struct helper *helper;
static int client = -1;
static struct strlist kept;

static struct {
	struct listing **items;
	size_t count, capacity;
} listings;

static struct {
	struct content *items;
	size_t count, capacity;
} contents;

void *rig_keep(void *allocated)
{
	strlist_take(&kept, allocated);
	return allocated;
}

const char *rig_name(void)
{
	return (const char *[]){"local", "helper", "SFTP", "plain SFTP"}[rig.kind];
}

void rig_same(int64_t actual, int64_t expected, const char *text, int line)
{
	cr_assert_eq(actual, expected, "%s, line %d: %s is %" PRId64 ", not %" PRId64, rig_name(),
		line, text, actual, expected);
}

void rig_reads(const char *actual, const char *expected, const char *text, int line)
{
	cr_assert(actual != NULL && strcmp(actual, expected) == 0,
		"%s, line %d: %s is \"%.300s\", not \"%.300s\"", rig_name(), line, text,
		actual != NULL ? actual : "(null)", expected);
}

/* ---- Servers ---- */

void rig_enter(void)
{
	gid_t groups[256] = {SPARE_GROUP};

	if (geteuid() == 0)
		cr_assert_eq(setgroups(1, groups), 0);
	umask(027);
	(void)signal(SIGPIPE, SIG_IGN);
	temp_folder_enter();
	temp_folder_make("../outside/");
	rig.other_group = getegid();
	for (int i = getgroups(COUNT_OF(groups), groups) - 1; i >= 0; i--)
		if (groups[i] != getegid())
			rig.other_group = groups[i];
}

int rig_spawn_server(const char *denied)
{
	const char *program = access("/usr/lib/openssh/sftp-server", X_OK) == 0
		? "/usr/lib/openssh/sftp-server"
		: "/usr/libexec/sftp-server";
	const char *argv[] = {program, denied != NULL ? "-P" : NULL, denied, NULL};
	int ends[2];

	cr_assert(platform_socketpair(ends));
	WORKS(process_start(&(struct process_spec){.argv = argv, .folder = "../home"},
		(int[]){ends[1], ends[1], PROCESS_NULL}, &(pid_t){0}, &rig.err));
	close(ends[1]);
	return ends[0];
}

bool rig_connect(int socket)
{
	client = socket;
	stream_init(&rig.stream, client, client, "cluster");
	if (!sftp_open(&rig.sftp, &rig.stream, &rig.greeting, &rig.err))
		return false;
	rig_reroot("");
	return true;
}

static void start_helper(void)
{
	const uint8_t *greeting = NULL;
	int ends[2];

	cr_assert(platform_socketpair(ends));
	if (fork() == 0) {
		dup2(ends[1], STDIN_FILENO);
		platform_close_from(STDERR_FILENO + 1);
		/* A cross-compiled helper, perhaps behind an emulator. */
		if (getenv("CCSYNC_TEST_HELPER") != NULL) {
			dup2(STDIN_FILENO, STDOUT_FILENO);
			execl("/bin/sh", "sh", "-c", "exec $CCSYNC_TEST_HELPER", (char *)NULL);
			_exit(1);
		}
		_exit(!helper_server_run(STDIN_FILENO, STDIN_FILENO, &rig.err));
	}
	close(ends[1]);
	client = ends[0];
	stream_init(&rig.stream, client, client, "cluster");
	WORKS(stream_take(&rig.stream, strlen(HELPER_GREETING), &greeting, &rig.err));
	helper = helper_open(&rig.stream);
}

void rig_reroot(const char *root)
{
	char *whole = path_join(temp_folder_tree.root, root);

	tree_free(rig.tree);
	if (rig.sftp != NULL)
		rig.tree = sftp_tree_new(rig.sftp, whole);
	else
		rig.tree = helper != NULL ? helper_tree_new(helper, whole) : local_tree_new(whole);
	free(whole);
}

void rig_start(enum rig_kind kind)
{
	rig.kind = kind;
	if (kind == RIG_HELPER)
		start_helper();
	if (kind < RIG_SFTP) {
		rig_reroot("");
		return;
	}

	WORKS(rig_connect(rig_spawn_server(kind == RIG_PLAIN_SFTP ? EXTENSIONS : NULL)));
}

void rig_finish(void)
{
	tree_free(rig.tree);
	rig.tree = NULL;
	HOLDS(rig.sftp == NULL || sftp_is_idle(rig.sftp));
	HOLDS(helper == NULL || helper_is_idle(helper));
}

void rig_stop(void)
{
	tree_free(rig.tree);
	sftp_free(rig.sftp);
	if (helper != NULL)
		helper_free(helper);
	rig.tree = NULL;
	rig.sftp = NULL;
	helper = NULL;
	stream_free(&rig.stream);
	buf_free(&rig.greeting);
	fd_close(&client);
	while (wait(NULL) > 0)
		continue;
}

void rig_restart(void)
{
	rig_stop();
	rig_start(rig.kind);
}

void rig_leave(void)
{
	rig_stop();
	for (size_t i = 0; i < listings.count; i++)
		listing_free(listings.items[i]);
	free(listings.items);
	free(contents.items);
	strlist_free(&kept);
	temp_folder_leave();
}

/* ---- Looking ---- */

static struct listing *listing_of(const char *words)
{
	struct listing *listing = rig_keep(xcalloc(1, sizeof(*listing)));
	char *rest = rig_keep(xstrdup(words));

	while (rest != NULL)
		(void)listing_add_path(listing, strsep(&rest, " "));
	return *ARRAY_PUSH(&listings) = listing;
}

struct listing *rig_stat(const char *paths)
{
	struct listing *listing = listing_of(paths);

	WORKS(tree_stat(rig.tree, listing, &rig.err));
	return listing;
}

struct stamp rig_stamp(const char *path)
{
	struct listing listing = {0};

	(void)listing_add_path(&listing, path);
	WORKS(tree_stat(rig.tree, &listing, &rig.err));

	const struct stamp stamp = listing.items[0].stamp;
	listing_free(&listing);
	return stamp;
}

static const char *show_scan(struct tree *tree, const char *folders, struct tree_scan scan)
{
	const struct listing *starts = listing_of(folders);
	const char **paths = rig_keep(xcalloc(starts->count, sizeof(*paths)));
	struct listing found = {0};

	for (size_t i = 0; i < starts->count; i++)
		paths[i] = starts->items[i].path;
	scan.folders = paths;
	scan.folder_count = starts->count;
	WORKS(tree_list(tree, &scan, &found, &rig.err));

	const char *shown = rig_keep(xstrdup(temp_folder_show(&found)));
	listing_free(&found);
	return shown;
}

const char *rig_scan(const char *folders, struct tree_scan scan)
{
	return show_scan(rig.tree, folders, scan);
}

struct receiving {
	struct delivered *files;
	size_t begun;
	const char *meanwhile;
};

static bool receive(void *context, const struct op *op, struct error *err)
{
	struct receiving *r = context;

	(void)err;
	if (op->kind == OP_BEGIN) {
		SAME(op->index, r->begun++);
	} else if (op->kind == OP_LITERAL) {
		HOLDS(op->length <= OP_LITERAL_MAX);
		buf_add(&r->files[r->begun - 1].bytes, op->bytes, op->length);
		if (r->meanwhile != NULL)
			temp_folder_shell("%s", r->meanwhile);
		r->meanwhile = NULL;
	} else {
		HOLDS(op->kind != OP_COPY);
		r->files[r->begun - 1].end = *op;
	}
	return true;
}

struct delivered *rig_produce(const struct tree_fetch *fetches, size_t count, const char *meanwhile)
{
	struct receiving r = {.files = rig_keep(xcalloc(count, sizeof(*r.files))),
		.begun = 0,
		.meanwhile = meanwhile};

	WORKS(tree_produce(rig.tree, fetches, count, &(struct tree_sink){receive, &r}, &rig.err));
	SAME(r.begun, count);
	for (size_t i = 0; i < count; i++)
		(void)rig_keep(buf_string(&r.files[i].bytes));
	return r.files;
}

/* ---- Changing ---- */

void rig_feed(struct content content)
{
	*ARRAY_PUSH(&contents) = content;
}

static struct content content_for(const char *path)
{
	for (size_t i = 0; i < contents.count; i++)
		if (strcmp(contents.items[i].path, path) == 0)
			return contents.items[i];
	return (struct content){.path = path, .text = rig_keep(xasprintf("new %s", path))};
}

static bool feed_one(
	const struct change *change, size_t index, const struct tree_sink *sink, struct error *err)
{
	const struct content content = content_for(change->path);

	if (content.text == NULL)
		return true;

	const size_t size = strlen(content.text);
	bool ok = sink->put(sink->context, &(struct op){.kind = OP_BEGIN, .index = index}, err);
	for (size_t at = change->resume; ok && at < size; at += OP_LITERAL_MAX)
		ok = sink->put(sink->context,
			&(struct op){.kind = OP_LITERAL,
				.index = index,
				.bytes = (const uint8_t *)content.text + at,
				.length = MIN_OF(size - at, OP_LITERAL_MAX)},
			err);
	if (content.meanwhile != NULL)
		temp_folder_shell("%s", content.meanwhile);
	if (ok && content.breaks_feed)
		return error_set(err, ERROR_FAILED, NULL, "the feed broke");

	const struct op end = {.kind = content.fails != FAULT_NONE ? OP_FAIL : OP_END,
		.index = index,
		.length = size,
		.hash = hash_of(content.text, size - content.wrong_hash),
		.stamp = {.size = size, .mtime_ns = content.mtime_ns, .type = STAMP_FILE},
		.fault = content.fails};
	return ok && sink->put(sink->context, &end, err);
}

static bool feed(void *context, const struct tree_sink *sink, struct error *err)
{
	const struct tree_apply *apply = context;

	for (size_t i = 0; i < apply->count; i++)
		if (apply->changes[i].kind == CHANGE_FILE &&
			!feed_one(&apply->changes[i], i, sink, err))
			return false;
	return true;
}

bool rig_apply_with(struct tree_apply apply)
{
	changes_sort(&(struct changes){.items = apply.changes, .count = apply.count});
	apply.run = RIG_RUN;
	apply.trash = RIG_TRASH;
	apply.feed = feed;
	apply.context = &apply;

	const bool ok = tree_apply(rig.tree, &apply, &rig.err);
	contents.count = 0;
	return ok;
}

enum fault rig_apply(struct change *change)
{
	WORKS(rig_apply_with((struct tree_apply){.changes = change, .count = 1}));
	return change->fault;
}

struct change rig_file(const char *path)
{
	return (struct change){
		.kind = CHANGE_FILE, .path = path, .expect = rig_stamp(path), .mode = 0666};
}

/* ---- The disk ---- */

const char *disk_text(const char *path)
{
	char link[PATH_BYTES_MAX] = "";
	struct buf text = {0};
	struct stat st;

	if (lstat(path, &st) != 0)
		return "absent";
	if (S_ISDIR(st.st_mode))
		return "/";
	if (readlink(path, link, sizeof(link) - 1) > 0)
		return rig_keep(xasprintf("-> %s", link));
	WORKS(file_read(&text, path, SIZE_MAX / 2, NULL, &rig.err));
	return rig_keep(buf_detach(&text));
}

struct stat disk_stat(const char *path)
{
	struct stat st;

	cr_assert_eq(lstat(path, &st), 0, "%s: %s is missing", rig_name(), path);
	return st;
}

unsigned disk_mode(const char *path)
{
	return disk_stat(path).st_mode & 07777;
}

const char *disk_list(const char *folder)
{
	struct tree *tree = local_tree_new(folder);
	const char *shown = show_scan(tree, "", (struct tree_scan){0});

	tree_free(tree);
	return shown;
}

const char *rig_noise(size_t size)
{
	char *text = rig_keep(xmalloc(size + 1));
	uint64_t state = size;

	for (size_t i = 0; i < size; i++) {
		state = state * UINT64_C(6364136223846793005) + 1;
		text[i] = (char)('0' + (state >> 58));
	}
	text[size] = '\0';
	return text;
}
