/* Linux and macOS. */
#define _GNU_SOURCE /* NOLINT: the C library's own switch */
#include "ccsync/os/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "ccsync/base/path.h"
#include "ccsync/os/clock.h"
#include "ccsync/os/fd.h"

/* Clamped to the years 1684 to 2255, which nanoseconds can hold. */
static int64_t to_ns(struct timespec time)
{
	const int64_t limit = 9000000000;

	return MAX_OF(MIN_OF((int64_t)time.tv_sec, limit), -limit) * NS_PER_SECOND + time.tv_nsec;
}

#ifdef __APPLE__
#include <crt_externs.h>
#include <mach-o/dyld.h>
#include <sys/acl.h>

int64_t platform_mtime_ns(const struct stat *st)
{
	return to_ns(st->st_mtimespec);
}

int64_t platform_ctime_ns(const struct stat *st)
{
	return to_ns(st->st_ctimespec);
}

int64_t platform_birth_ns(const char *path, const struct stat *st)
{
	(void)path;
	return to_ns(st->st_birthtimespec);
}

bool platform_decomposes_names(void)
{
	return true;
}

static int rename_exclusively(int from_folder, const char *from, int to_folder, const char *to)
{
	return renameatx_np(from_folder, from, to_folder, to, RENAME_EXCL);
}

void platform_start_writeback(int fd, uint64_t offset, uint64_t len)
{
	(void)fd;
	(void)offset;
	(void)len;
}

bool platform_replacing_flushes(int fd)
{
	(void)fd;
	return false;
}

/* SEEK_DATA here can pass over the data that it starts in. */
uint64_t platform_hole_end(int fd, uint64_t offset)
{
	(void)fd;
	return offset;
}

/* APFS clones only whole files. */
bool platform_clone_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t len)
{
	(void)from;
	(void)from_offset;
	(void)to;
	(void)to_offset;
	(void)len;
	errno = ENOTSUP;
	return false;
}

bool platform_copy_range(int from, int to, uint64_t offset, uint64_t len)
{
	(void)from;
	(void)to;
	(void)offset;
	(void)len;
	return false;
}

void platform_tune_heap(void)
{
}

/* fsync lets the drive reorder the writes. Network disks know nothing stronger. */
bool platform_sync(int fd)
{
	return fcntl(fd, F_BARRIERFSYNC) == 0 || fsync(fd) == 0;
}

/* Here a file is dated when its pages are written out. */
void platform_date_mapped_writes(int fd)
{
	(void)fd;
}

bool platform_stat_fresh(int folder, const char *name, struct stat *st)
{
	return fstatat(folder, name, st, AT_SYMLINK_NOFOLLOW) == 0;
}

enum platform_acl platform_copy_acl(int folder, const char *name, int to)
{
	int from = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	acl_t acl = from >= 0 ? acl_get_fd(from) : NULL;
	enum platform_acl result = PLATFORM_ACL_FAILED;

	if (acl == NULL && (errno == ENOENT || errno == ENOTSUP || errno == EOPNOTSUPP))
		result = PLATFORM_ACL_NONE;
	else if (acl != NULL && acl_set_fd(to, acl) == 0)
		result = PLATFORM_ACL_COPIED;
	if (acl != NULL)
		(void)acl_free(acl);
	fd_close(&from);
	return result;
}

/* There is no O_PATH. Each of these two ways asks for only one right to the folder. */
int platform_open_folder(int parent, const char *name, bool follow)
{
	const int flags = O_DIRECTORY | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW);
	const int folder = openat(parent, name, O_RDONLY | flags);

	return folder < 0 && errno == EACCES ? openat(parent, name, O_SEARCH | flags) : folder;
}

int platform_open_linkless(int parent, const char *path)
{
	return openat(parent, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW_ANY);
}

static bool close_on_exec(const int fds[2])
{
	fd_set_cloexec(fds[0]);
	fd_set_cloexec(fds[1]);
	return true;
}

bool platform_pipe(int fds[2])
{
	return pipe(fds) == 0 && close_on_exec(fds);
}

bool platform_socketpair(int fds[2])
{
	return socketpair(AF_UNIX, SOCK_STREAM, 0, fds) == 0 && close_on_exec(fds);
}

bool platform_peer_user(int socket, uid_t *uid)
{
	gid_t gid = 0;

	return getpeereid(socket, uid, &gid) == 0;
}

void platform_close_from(int first)
{
	/* The limit may be infinite, but the kernel's own default lies below this. */
	const int end = (int)MIN_OF((unsigned long)sysconf(_SC_OPEN_MAX), 1UL << 18);

	for (int fd = end - 1; fd >= first; fd--)
		(void)close(fd);
}

char *platform_program_path(void)
{
	char path[PATH_BYTES_MAX];
	uint32_t size = sizeof(path);

	return _NSGetExecutablePath(path, &size) == 0 ? realpath(path, NULL) : NULL;
}

char **platform_environment(void)
{
	return *_NSGetEnviron();
}

#else
#include <endian.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <malloc.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

int64_t platform_mtime_ns(const struct stat *st)
{
	return to_ns(st->st_mtim);
}

int64_t platform_ctime_ns(const struct stat *st)
{
	return to_ns(st->st_ctim);
}

static int rename_exclusively(int from_folder, const char *from, int to_folder, const char *to)
{
	/* musl, which cross-compiled helpers use, has no function for it. */
	return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, RENAME_NOREPLACE);
}

void platform_start_writeback(int fd, uint64_t offset, uint64_t len)
{
	(void)sync_file_range(fd, (off_t)offset, (off_t)len, SYNC_FILE_RANGE_WRITE);
}

/* ext4 and Btrfs do that in the rename, and network disks in the close. */
bool platform_replacing_flushes(int fd)
{
	struct statfs disk;

	return fstatfs(fd, &disk) != 0 || disk.f_type != XFS_SUPER_MAGIC;
}

uint64_t platform_hole_end(int fd, uint64_t offset)
{
	/* The size comes first, so that what is appended meanwhile is not taken for a hole. */
	const off_t size = lseek(fd, 0, SEEK_END), data = lseek(fd, (off_t)offset, SEEK_DATA);

	return (uint64_t)MAX_OF(data < 0 && errno == ENXIO ? size : data, (off_t)offset);
}

bool platform_clone_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t len)
{
	const struct file_clone_range range = {.src_fd = from,
		.src_offset = from_offset,
		.src_length = len,
		.dest_offset = to_offset};

	return ioctl(to, FICLONERANGE, &range) == 0;
}

bool platform_copy_range(int from, int to, uint64_t offset, uint64_t len)
{
	off_t read_at = (off_t)offset, write_at = read_at;

	return lseek(from, read_at, SEEK_HOLE) >= (off_t)(offset + len) &&
		copy_file_range(from, &read_at, to, &write_at, (size_t)len, 0) == (ssize_t)len;
}

/* Left alone, glibc raises these limits to 32 MiB and more once it has freed a block that large. */
void platform_tune_heap(void)
{
#ifdef __GLIBC__
	(void)mallopt(M_MMAP_THRESHOLD, 2 << 20);
	(void)mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
}

bool platform_sync(int fd)
{
	return fsync(fd) == 0;
}

/*
 * The kernel grants a read lease only while nobody has the file open for writing. A writer who
 * comes in that instant causes a signal, so one is chosen that is ignored.
 */
void platform_date_mapped_writes(int fd)
{
	if (fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) == 0)
		(void)fcntl(fd, F_SETLEASE, F_UNLCK);
	else
		(void)fdatasync(fd);
}

static struct timespec timespec_of(struct statx_timestamp time)
{
	return (struct timespec){time.tv_sec, time.tv_nsec};
}

int64_t platform_birth_ns(const char *path, const struct stat *st)
{
	struct statx found;
	const bool known = statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &found) == 0 &&
		(found.stx_mask & STATX_BTIME) != 0;

	return to_ns(known ? timespec_of(found.stx_btime) : st->st_mtim);
}

bool platform_decomposes_names(void)
{
	return false;
}

bool platform_stat_fresh(int folder, const char *name, struct stat *st)
{
	struct statx found;

	if (statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC, STATX_BASIC_STATS,
		    &found) != 0)
		/* Linux before 4.11 has no statx. */
		return (errno == ENOSYS || errno == EINVAL) &&
			fstatat(folder, name, st, AT_SYMLINK_NOFOLLOW) == 0;
	*st = (struct stat){.st_ino = found.stx_ino,
		.st_mode = found.stx_mode,
		.st_nlink = found.stx_nlink,
		.st_uid = found.stx_uid,
		.st_gid = found.stx_gid,
		.st_size = (off_t)found.stx_size,
		.st_mtim = timespec_of(found.stx_mtime),
		.st_ctim = timespec_of(found.stx_ctime)};
	return true;
}

#define POSIX_ACL "system.posix_acl_access"
#define NFS4_ACL "system.nfs4_acl"

union acl {
	uint8_t bytes[XATTR_SIZE_MAX / 8];
	struct {
		struct posix_acl_xattr_header header;
		struct posix_acl_xattr_entry entries[XATTR_SIZE_MAX / 64];
	} posix;
};

/* Clears the two entries that chmod sets, so that the file stays private until then. */
static void keep_private(union acl *acl, size_t size)
{
	for (size_t i = 0; i < size / sizeof(struct posix_acl_xattr_entry); i++) {
		struct posix_acl_xattr_entry *entry = &acl->posix.entries[i];

		if (le16toh(entry->e_tag) == ACL_MASK || le16toh(entry->e_tag) == ACL_OTHER)
			entry->e_perm = 0;
	}
}

enum platform_acl platform_copy_acl(int folder, const char *name, int to)
{
	char path[PATH_BYTES_MAX];
	union acl acl;

	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d/%s", folder, name);

	ssize_t size = lgetxattr(path, POSIX_ACL, acl.bytes, sizeof(acl.bytes));
	const bool is_posix = size >= 0 || errno != ENOTSUP;
	if (!is_posix)
		size = lgetxattr(path, NFS4_ACL, acl.bytes, sizeof(acl.bytes));
	if (size < 0 && errno != ENODATA && errno != ENOTSUP)
		return PLATFORM_ACL_FAILED;
	/* The new file may have inherited one from its folder. */
	if (size < 0)
		return is_posix && fgetxattr(to, POSIX_ACL, NULL, 0) > 0 &&
				fremovexattr(to, POSIX_ACL) != 0
			? PLATFORM_ACL_FAILED
			: PLATFORM_ACL_NONE;
	if (is_posix)
		keep_private(&acl, (size_t)size);
	return fsetxattr(to, is_posix ? POSIX_ACL : NFS4_ACL, acl.bytes, (size_t)size, 0) == 0
		? PLATFORM_ACL_COPIED
		: PLATFORM_ACL_FAILED;
}

int platform_open_folder(int parent, const char *name, bool follow)
{
	return openat(parent, name, O_PATH | O_DIRECTORY | O_CLOEXEC | (follow ? 0 : O_NOFOLLOW));
}

int platform_open_linkless(int parent, const char *path)
{
	const struct open_how how = {
		.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};

	return (int)syscall(SYS_openat2, parent, path, &how, sizeof(how));
}

bool platform_pipe(int fds[2])
{
	return pipe2(fds, O_CLOEXEC) == 0;
}

bool platform_socketpair(int fds[2])
{
	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, fds) == 0;
}

bool platform_peer_user(int socket, uid_t *uid)
{
	struct ucred peer = {0};
	socklen_t size = sizeof(peer);

	if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
		return false;
	*uid = peer.uid;
	return true;
}

#ifdef __GLIBC__ /* The helper does without it. */
void platform_close_from(int first)
{
	closefrom(first);
}
#endif

char *platform_program_path(void)
{
	return realpath("/proc/self/exe", NULL);
}

char **platform_environment(void)
{
	return environ;
}

#endif

bool platform_rename_new(int from_folder, const char *from, int to_folder, const char *to)
{
	struct stat st;

	if (rename_exclusively(from_folder, from, to_folder, to) == 0)
		return true;
	if (errno != EINVAL && errno != ENOSYS && errno != ENOTSUP)
		return false;
	/* NFS and older Lustre know no exclusive rename. */
	if (fstatat(to_folder, to, &st, AT_SYMLINK_NOFOLLOW) == 0)
		errno = EEXIST;
	return errno == ENOENT && renameat(from_folder, from, to_folder, to) == 0;
}

void platform_spawn_in(posix_spawn_file_actions_t *actions, const char *folder)
{
	(void)posix_spawn_file_actions_addchdir_np(actions, folder);
}

void platform_random(void *bytes, size_t n)
{
	if (getentropy(bytes, n) != 0)
		abort();
}

size_t platform_raise_descriptor_limit(void)
{
	/* macOS refuses more than this, whatever its hard limit says. */
	const rlim_t most = 10240;
	struct rlimit limit = {0};

	(void)getrlimit(RLIMIT_NOFILE, &limit);

	const struct rlimit raised = {
		MAX_OF(limit.rlim_cur, MIN_OF(limit.rlim_max, most)), limit.rlim_max};
	return (size_t)MIN_OF(
		setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur, most);
}
