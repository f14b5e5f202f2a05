/* inotify, which watches one folder at a time and knows it by its inode. */
#include "watch/events.h"

#include <math.h>
#include <poll.h>

#include "ccsync/base/alloc.h"

static bool wait_for_input(int fd, double seconds)
{
	const int ms = isinf(seconds) ? -1 : (int)(MIN_OF(seconds, 3600) * 1000 + 0.999);

	return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, seconds > 0 ? ms : 0) > 0;
}

#ifdef __linux__

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "ccsync/base/log.h"
#include "ccsync/base/path.h"
#include "ccsync/os/file.h"

#define SELF_EVENTS (IN_CLOSE_WRITE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF)
#define FOLDER_EVENTS                                                                              \
	(SELF_EVENTS | IN_CREATE | IN_MODIFY | IN_DELETE | IN_MOVE | IN_ONLYDIR | IN_EXCL_UNLINK)

struct watch {
	int number;
	unsigned generation; /* the last call to events_watch that asked for it */
	char *folder;        /* NULL for a file */
};

struct events {
	int fd; /* -1 once a limit has been reached */
	char *root;
	bool shared_disk;
	unsigned generation;
	struct watch *items; /* sorted by number */
	size_t count, capacity;
};

static bool is_on_shared_disk(const char *root)
{
	/* 9P and DrvFs (Windows drives in WSL), FUSE (virtiofs, sshfs), VirtualBox, CIFS, SMB2. */
	static const uint32_t types[] = {
		0x01021997, 0x53464846, 0x65735546, 0x786f4256, 0xff534d42, 0xfe534d42};
	struct statfs disk = {0};

	(void)statfs(root, &disk);
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if ((uint32_t)disk.f_type == types[i])
			return true;
	return false;
}

struct events *events_open(const char *root)
{
	const int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	if (fd < 0) {
		log_note("no file events (%s), so the project is rescanned instead",
			strerror(errno));
		return NULL;
	}

	struct events *events = xmalloc(sizeof(*events));
	*events = (struct events){
		.fd = fd, .root = xstrdup(root), .shared_disk = is_on_shared_disk(root)};
	return events;
}

void events_free(struct events *events)
{
	if (events == NULL)
		return;
	for (size_t i = 0; i < events->count; i++)
		free(events->items[i].folder);
	fd_close(&events->fd);
	free(events->items);
	free(events->root);
	free(events);
}

bool events_are_complete(const struct events *events)
{
	return events != NULL && events->fd >= 0 && !events->shared_disk;
}

static int compare_numbers(const void *a, const void *b)
{
	const int first = ((const struct watch *)a)->number,
		  second = ((const struct watch *)b)->number;

	return (first > second) - (first < second);
}

static struct watch *find(const struct events *events, int number)
{
	if (events->count == 0)
		return NULL;
	return bsearch(&(struct watch){.number = number}, events->items, events->count,
		sizeof(struct watch), compare_numbers);
}

/* NULL if the path is gone or unreadable, which its parent's watch will tell when it changes. */
static struct watch *add(struct events *events, const char *path, uint32_t mask)
{
	const int number = events->fd >= 0 ? inotify_add_watch(events->fd, path, mask) : -1;

	/* The limit is the user's, so closing gives the watches back to other programs. */
	if (number < 0 && events->fd >= 0 && (errno == ENOSPC || errno == ENOMEM)) {
		log_warning("the limit on watched folders is reached, so the project is rescanned "
			    "instead; raise fs.inotify.max_user_watches for quicker pushes");
		fd_close(&events->fd);
	}
	if (number < 0)
		return NULL;
	/* The kernel's numbers only grow. */
	if (find(events, number) == NULL)
		ARRAY_PUSH(events)->number = number;
	return find(events, number);
}

static bool add_folder(struct events *events, const char *folder)
{
	char *path = path_join(events->root, folder);
	struct watch *watch = add(events, path, FOLDER_EVENTS);

	free(path);
	if (watch == NULL || watch->generation == events->generation)
		return false;
	watch->generation = events->generation;
	if (watch->folder != NULL && strcmp(watch->folder, folder) == 0)
		return false;
	free(watch->folder);
	watch->folder = xstrdup(folder);
	return true;
}

static void drop_unwanted(struct events *events, const struct strlist *region)
{
	size_t kept = 0;

	for (size_t i = 0; i < events->count; i++) {
		const struct watch watch = events->items[i];

		if (watch.generation == events->generation ||
			!path_below_any(watch.folder != NULL ? watch.folder : "", region)) {
			events->items[kept++] = watch;
		} else {
			(void)inotify_rm_watch(events->fd, watch.number);
			free(watch.folder);
		}
	}
	events->count = kept;
}

bool events_watch(struct events *events, const struct strlist *region,
	const struct strlist *folders, const struct strlist *files)
{
	bool any_new = false;

	if (events == NULL || events->fd < 0)
		return false;
	events->generation++;
	for (size_t i = 0; i < folders->count; i++)
		any_new = add_folder(events, folders->items[i]) || any_new;
	for (size_t i = 0; i < files->count; i++) {
		struct watch *watch = add(events, files->items[i], SELF_EVENTS | IN_MASK_ADD);

		if (watch != NULL)
			watch->generation = events->generation;
	}
	drop_unwanted(events, region);
	return any_new;
}

/* A link, unlike a file, is complete when it appears, and no further event follows. */
static bool is_link(const struct events *events, const char *path)
{
	char *whole = path_join(events->root, path), first = 0;
	const bool link = readlink(whole, &first, 1) > 0;

	free(whole);
	return link;
}

static void report(const struct events *events, const struct inotify_event *event,
	events_visitor *visit, void *context)
{
	const struct watch *watch = find(events, event->wd);
	const bool is_folder = (event->mask & IN_ISDIR) != 0;

	if ((event->mask & (IN_Q_OVERFLOW | IN_UNMOUNT)) != 0 ||
		(watch != NULL && event->len == 0 && (watch->folder == NULL || !watch->folder[0])))
		visit(context, EVENTS_LOST, "", true);
	if (watch == NULL || watch->folder == NULL || event->len == 0)
		return;

	char *path = path_join(watch->folder, event->name);
	const bool writing = !is_folder &&
		((event->mask & IN_MODIFY) ||
			((event->mask & IN_CREATE) && !is_link(events, path)));

	visit(context, writing ? EVENTS_WRITING : EVENTS_CHANGED, path, is_folder);
	free(path);
}

void events_wait(struct events *events, double seconds, events_visitor *visit, void *context)
{
	alignas(struct inotify_event) char bytes[64 * 1024];

	if (!wait_for_input(events != NULL ? events->fd : -1, seconds) || events == NULL)
		return;

	const ssize_t len = read(events->fd, bytes, sizeof(bytes));
	for (ssize_t at = 0; at < len;) {
		const struct inotify_event *event =
			(const struct inotify_event *)(void *)(bytes + at);

		report(events, event, visit, context);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

#else

struct events *events_open(const char *root)
{
	(void)root;
	return NULL;
}

void events_free(struct events *events)
{
	(void)events;
}

bool events_are_complete(const struct events *events)
{
	(void)events;
	return false;
}

bool events_watch(struct events *events, const struct strlist *region,
	const struct strlist *folders, const struct strlist *files)
{
	(void)events;
	(void)region;
	(void)folders;
	(void)files;
	return false;
}

void events_wait(struct events *events, double seconds, events_visitor *visit, void *context)
{
	(void)events;
	(void)visit;
	(void)context;
	(void)wait_for_input(-1, seconds);
}

#endif
