/*
 * The unit of work is a batch of names from one folder, so that a large folder is shared among the
 * threads too. A folder is opened only when no open one has names left, which keeps the number of
 * descriptors near the number of threads.
 */
#include "ccsync/tree/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

enum { BATCH_NAMES = 16, PAGE_BYTES = 64 * 1024 };

struct identity {
	dev_t device;
	ino_t inode;
};

struct walk_folder {
	struct walk_folder *next; /* in the walk's `open` or `waiting` */
	char *path;
	const void *state;
	unsigned depth;             /* 0 for one of the scan's own folders */
	struct identity *ancestors; /* from the scan's folder down to this one */
	struct stamp stamp;
	uint32_t known; /* as in struct tree_scan, or 0 */
	DIR *stream;
	struct buf names; /* for each: its d_type, the name, a terminator */
	size_t taken;     /* of `names` */
	bool ended;       /* nothing is left in `stream` */
	atomic_uint users;
};

struct walk {
	const struct tree *tree;
	int root;
	struct pool *pool;
	const struct tree_scan *scan;
	const struct walk_filter *filter;
	tree_scan_visitor *visit;
	void *context;
	pthread_mutex_t queue_lock, visit_lock;
	struct walk_folder *open, *waiting; /* the pool has one task for each of these */
	size_t reported;
	atomic_bool stopped;
};

/* ---- One path ---- */

static bool read_link(int folder, const char *name, struct listing_entry *entry, char *link)
{
	const ssize_t len = readlinkat(folder, name, link, PATH_BYTES_MAX - 1);

	if (len < 0)
		return false;
	link[len] = '\0';
	entry->link = link;
	entry->hash = hash_of(link, (size_t)len);
	entry->hashed = true;
	return true;
}

static bool is_missing(int number)
{
	return number == ENOENT || number == ENOTDIR || number == ELOOP;
}

static bool stat_name(int folder, const char *name, bool follow, struct stat *st, bool *followed)
{
	struct stat behind;

	if (fstatat(folder, name, st, AT_SYMLINK_NOFOLLOW) != 0)
		return false;
	if (!follow || !S_ISLNK(st->st_mode))
		return true;
	if (fstatat(folder, name, &behind, 0) != 0)
		return is_missing(errno);
	*st = behind;
	*followed = true;
	return true;
}

static struct identity examine(
	int folder, const char *name, bool follow, struct listing_entry *entry, char *link)
{
	const int64_t now_ns = clock_wall_ns();
	struct stat st;

	*entry = (struct listing_entry){.path = entry->path};
	if (!stat_name(folder, name, follow, &st, &entry->followed) ||
		(S_ISLNK(st.st_mode) && !read_link(folder, name, entry, link))) {
		if (!is_missing(errno)) {
			entry->stamp.type = STAMP_UNKNOWN;
			entry->fault = errno == EINVAL ? FAULT_STALE : fault_from_errno(errno);
		}
		return (struct identity){0};
	}
	entry->stamp = stamp_from_stat(&st, now_ns);
	entry->atime = st.st_atime;
	entry->uid = st.st_uid;
	entry->gid = st.st_gid;
	return (struct identity){st.st_dev, st.st_ino};
}

void walk_examine(
	int folder, const char *name, bool follow, struct listing_entry *entry, char *link)
{
	(void)examine(folder, name, follow, entry, link);
}

static void report(struct walk *walk, const struct listing_entry *entries, size_t count)
{
	pthread_mutex_lock(&walk->visit_lock);
	for (size_t i = 0; i < count && !walk->stopped; i++) {
		walk->visit(walk->context, &entries[i]);
		if (++walk->reported == walk->scan->limit)
			walk->stopped = true;
	}
	pthread_mutex_unlock(&walk->visit_lock);
}

static void report_fault(struct walk *walk, const struct walk_folder *folder, enum fault fault)
{
	report(walk,
		&(struct listing_entry){
			.path = folder->path, .stamp = folder->stamp, .fault = fault},
		1);
}

/* ---- Opening and reading a folder ---- */

static bool same_identity(struct identity a, struct identity b)
{
	return a.device == b.device && a.inode == b.inode;
}

static struct identity identity_of(int fd)
{
	struct stat st;

	return fstat(fd, &st) == 0 ? (struct identity){st.st_dev, st.st_ino} : (struct identity){0};
}

/* A name at a time, through no link but those that the tree follows. */
static int open_stepwise(const struct walk *walk, const char *path)
{
	char *so_far = xstrdup(path);
	int at = platform_open_folder(walk->root, ".", true);

	for (size_t end = 0; at >= 0 && path[end] != '\0';) {
		const size_t start = end + (end > 0);
		int parent = at;

		end = start + strcspn(path + start, "/");
		so_far[end] = '\0';
		at = platform_open_folder(parent, so_far + start, tree_follows(walk->tree, so_far));
		so_far[end] = path[end];
		fd_close(&parent);
	}

	const int fd = at >= 0 ? openat(at, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	fd_close(&at);
	free(so_far);
	return fd;
}

/* One call does, if it leads to the very folder that the walk has seen. */
static int open_folder(const struct walk *walk, struct walk_folder *folder)
{
	struct identity *own = &folder->ancestors[folder->depth];
	int fd = -1;

	if (folder->depth > 0) {
		fd = openat(walk->root, folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (fd >= 0 && same_identity(identity_of(fd), *own))
			return fd;
		fd_close(&fd);
	}
	fd = open_stepwise(walk, folder->path);
	if (fd >= 0)
		*own = identity_of(fd);
	return fd;
}

/* Replaces `names` with about `max` bytes of further ones. */
static bool read_names(struct walk *walk, struct walk_folder *folder, size_t max)
{
	folder->names.len = folder->taken = 0;
	while (folder->names.len < max) {
		errno = 0;
		const struct dirent *found = readdir(folder->stream);

		if (found == NULL) {
			const bool whole = errno == 0;

			if (!whole)
				report_fault(walk, folder, fault_from_errno(errno));
			folder->ended = true;
			return whole;
		}
		if (strcmp(found->d_name, ".") != 0 && strcmp(found->d_name, "..") != 0) {
			char *other = walk->filter != NULL && walk->filter->respell != NULL
				? walk->filter->respell(dirfd(folder->stream), found->d_name)
				: NULL;

			buf_u8(&folder->names, found->d_type);
			buf_text(&folder->names, other != NULL ? other : found->d_name);
			free(other);
		}
	}
	return true;
}

static bool next_name(struct reader *names, uint8_t *type, const char **name)
{
	return reader_u8(names, type) && reader_text(names, name);
}

bool walk_folder_may_have(const struct walk_folder *folder, const char *name)
{
	struct reader names = reader_of(&folder->names);
	const char *found = NULL;
	uint8_t type = 0;

	/* The first letters, with the bit for case set, rule out most names without a call. */
	while (next_name(&names, &type, &found))
		if ((found[0] | ' ') == (name[0] | ' ') && strcasecmp(found, name) == 0)
			return true;
	return false;
}

static bool is_all_known(const struct walk *walk, const struct walk_folder *folder)
{
	struct reader names = reader_of(&folder->names);
	const char *name = NULL;
	uint32_t sum = 0;

	for (uint8_t type = 0; next_name(&names, &type, &name);) {
		char *path = path_join(folder->path, name);

		if (!(walk->scan->skip_private && path_is_private(name)) &&
			filter_judge(walk->scan->filter, path, type == DT_DIR) != FILTER_OUT)
			sum += tree_name_digest(name);
		free(path);
	}
	return sum == folder->known;
}

static bool enter(struct walk *walk, struct walk_folder *folder)
{
	int fd = open_folder(walk, folder);

	folder->stream = fd >= 0 ? fdopendir(fd) : NULL;
	if (folder->stream == NULL) {
		if (!is_missing(errno))
			report_fault(walk, folder, fault_from_errno(errno));
		fd_close(&fd);
		return false;
	}
	if (folder->known != 0)
		return read_names(walk, folder, SIZE_MAX) && !is_all_known(walk, folder);
	if (walk->filter == NULL)
		return true;
	/* Any name may change how the filter sees the others, so it needs all of them first. */
	if (!read_names(walk, folder, SIZE_MAX))
		return false;
	folder->state = walk->filter->enter(walk->context, folder->state, folder->path, folder);
	return folder->state != NULL;
}

/* Moves some names to `batch`, and returns true if there may be more. */
static bool take_batch(struct walk *walk, struct walk_folder *folder, struct buf *batch)
{
	const char *name = NULL;
	uint8_t type = 0;

	if (folder->taken == folder->names.len && !folder->ended)
		(void)read_names(walk, folder, PAGE_BYTES);
	if (folder->taken == folder->names.len)
		return false;

	const uint8_t *first = folder->names.data + folder->taken;
	struct reader names = {first, folder->names.len - folder->taken};
	for (size_t i = 0; i < BATCH_NAMES && names.left > 0; i++)
		(void)next_name(&names, &type, &name);
	buf_add(batch, first, (size_t)(names.next - first));
	folder->taken += batch->len;
	return names.left > 0 || !folder->ended;
}

/* ---- The queue ---- */

static void step(void *argument);

static struct walk_folder *folder_new(const char *path, unsigned depth, const void *state)
{
	struct walk_folder *folder = xcalloc(1, sizeof(*folder));

	folder->path = xstrdup(path);
	folder->state = state;
	folder->depth = depth;
	folder->ancestors = xcalloc(depth + 1, sizeof(*folder->ancestors));
	folder->stamp.type = STAMP_FOLDER;
	return folder;
}

static void folder_release(struct walk_folder *folder)
{
	if (--folder->users > 0)
		return;
	if (folder->stream != NULL)
		(void)closedir(folder->stream);
	buf_free(&folder->names);
	free(folder->ancestors);
	free(folder->path);
	free(folder);
}

static void enqueue(struct walk *walk, struct walk_folder **queue, struct walk_folder *folder)
{
	folder->users++;
	pthread_mutex_lock(&walk->queue_lock);
	folder->next = *queue;
	*queue = folder;
	pthread_mutex_unlock(&walk->queue_lock);
	pool_submit(walk->pool, step, walk, 0, 0);
}

static struct walk_folder *dequeue(struct walk *walk)
{
	pthread_mutex_lock(&walk->queue_lock);
	struct walk_folder **queue = walk->open != NULL ? &walk->open : &walk->waiting;
	struct walk_folder *folder = *queue;

	*queue = folder->next;
	pthread_mutex_unlock(&walk->queue_lock);
	return folder;
}

/* ---- Visiting names ---- */

static bool closes_a_loop(
	const struct walk *walk, const struct walk_folder *parent, struct identity identity)
{
	/* Only a link can, and some file systems give many folders one inode number. */
	if (!walk->tree->follow_all && walk->tree->follow.count == 0)
		return false;
	for (unsigned i = 0; i <= parent->depth; i++)
		if (same_identity(parent->ancestors[i], identity))
			return true;
	return false;
}

static void descend(struct walk *walk, const struct walk_folder *parent,
	const struct listing_entry *entry, struct identity identity)
{
	struct walk_folder *folder = folder_new(entry->path, parent->depth + 1, parent->state);

	folder->stamp = entry->stamp;
	memcpy(folder->ancestors, parent->ancestors, folder->depth * sizeof(identity));
	folder->ancestors[folder->depth] = identity;
	enqueue(walk, &walk->waiting, folder);
}

static bool admits(
	const struct walk *walk, const struct walk_folder *folder, const char *path, bool is_folder)
{
	return filter_judge(walk->scan->filter, path, is_folder) != FILTER_OUT &&
		(walk->filter == NULL ||
			walk->filter->admit(walk->context, folder->state, path, is_folder));
}

/* Takes an entry with only its path, and returns true if it is to be reported. */
static bool visit_name(struct walk *walk, const struct walk_folder *folder, uint8_t type,
	struct listing_entry *entry, char *link)
{
	const struct tree_scan *scan = walk->scan;
	const char *path = entry->path, *name = path_name(path);
	const bool follow =
		(type == DT_LNK || type == DT_UNKNOWN) && tree_follows(walk->tree, path);
	const bool typed = type != DT_UNKNOWN && !follow;
	const bool wanted = scan->name_glob == NULL || fnmatch(scan->name_glob, name, 0) == 0;
	const bool deeper = scan->depth == 0 || folder->depth + 1 < scan->depth;

	if ((scan->skip_private && path_is_private(name)) ||
		(!wanted && (!deeper || (typed && type != DT_DIR))) ||
		(typed && !admits(walk, folder, path, type == DT_DIR)))
		return false;
	if (!path_is_safe(path)) {
		report_fault(walk, folder, FAULT_TOO_LONG);
		return false;
	}

	const struct identity identity = examine(dirfd(folder->stream), name, follow, entry, link);
	const bool is_folder = entry->stamp.type == STAMP_FOLDER;
	const bool filtered = typed && is_folder == (type == DT_DIR);

	if (entry->stamp.type == STAMP_ABSENT ||
		(!filtered && !admits(walk, folder, path, is_folder)))
		return false;
	if (is_folder && deeper && closes_a_loop(walk, folder, identity))
		entry->fault = FAULT_LOOP;
	if (is_folder && deeper && entry->fault == FAULT_NONE)
		descend(walk, folder, entry, identity);
	return wanted || entry->fault != FAULT_NONE;
}

/* The batch is reported at once, since threads that meet at the lock cost more than a stat. */
static void visit_batch(struct walk *walk, const struct walk_folder *folder, struct reader names)
{
	struct listing_entry found[BATCH_NAMES];
	char links[BATCH_NAMES][PATH_BYTES_MAX];
	struct buf paths = {0};
	const size_t folder_len = strlen(folder->path);
	const char *name = NULL;
	size_t count = 0;
	uint8_t type = 0;

	/* Room for all, so that no path moves. */
	(void)buf_reserve(&paths, BATCH_NAMES * folder_len + names.left);
	while (!walk->stopped && next_name(&names, &type, &name)) {
		found[count] = (struct listing_entry){.path = (const char *)paths.data + paths.len};
		buf_add(&paths, folder->path, folder_len);
		buf_add(&paths, "/", folder_len > 0);
		buf_text(&paths, name);
		count += visit_name(walk, folder, type, &found[count], links[count]);
	}
	report(walk, found, count);
	buf_free(&paths);
}

static void step(void *argument)
{
	struct walk *walk = argument;
	struct walk_folder *folder = dequeue(walk);
	struct buf batch = {0};

	if (!walk->stopped && (folder->stream != NULL || enter(walk, folder))) {
		if (take_batch(walk, folder, &batch))
			enqueue(walk, &walk->open, folder);
		visit_batch(walk, folder, reader_of(&batch));
	}
	buf_free(&batch);
	folder_release(folder);
}

void walk_filtered(const struct tree *tree, int root, struct pool *pool,
	const struct tree_scan *scan, const struct walk_filter *filter, tree_scan_visitor *visit,
	void *context)
{
	struct walk walk = {.tree = tree,
		.root = root,
		.pool = pool,
		.scan = scan,
		.filter = filter,
		.visit = visit,
		.context = context};

	pthread_mutex_init(&walk.queue_lock, NULL);
	pthread_mutex_init(&walk.visit_lock, NULL);
	for (size_t i = 0; i < scan->folder_count; i++) {
		struct walk_folder *folder =
			folder_new(scan->folders[i], 0, filter != NULL ? filter->states[i] : NULL);

		folder->known = scan->known != NULL && filter == NULL ? scan->known[i] : 0;
		enqueue(&walk, &walk.waiting, folder);
	}
	pool_wait(pool);
	pthread_mutex_destroy(&walk.queue_lock);
	pthread_mutex_destroy(&walk.visit_lock);
}

void walk_scan(const struct tree *tree, int root, struct pool *pool, const struct tree_scan *scan,
	tree_scan_visitor *visit, void *context)
{
	walk_filtered(tree, root, pool, scan, NULL, visit, context);
}
