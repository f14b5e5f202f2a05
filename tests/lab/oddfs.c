/*
 * A pass-through FUSE file system with the habits and the failures of other disks. Unless asked
 * to, it caches nothing, so a test may change the backing folder at any time.
 *
 * usage: oddfs BACKING MOUNT_POINT TRAPS FOLD TICK_SECONDS LEAD_SECONDS PLAIN STALE SILLY MISSES
 * ATTRS
 *
 * FOLD   1: names are matched as on macOS, without regard to ASCII case or to how "é" is composed
 * TICK   times are rounded down to a multiple of this, unless it is 0
 * LEAD   the disk's clock is this far ahead of the machine's
 * PLAIN  1: there are no hard links and no exclusive renames
 * STALE  1: as on NFS, an open file gives ESTALE once its last name is gone
 * SILLY  1: as on NFS, a rename over an open file first renames that to .nfsNUMBER, which stays
 * MISSES as on NFS, a failed lookup is remembered for this many seconds
 * ATTRS  as on NFS, attributes are remembered for this many seconds, or until the file is opened
 * TRAPS  a folder. A file in it that is named after a call holds "ERRNO OFFSET GLOB". That call, on
 *        a name that matches and from that offset on, fails with ERRNO. For 0 it makes the file
 *        "sprung" instead, and waits until the trap is removed. The trap "churn" fails nothing, but
 *        changes the file whenever it is read, and "garble" stores a wrong first byte. If there is
 *        a file "once", the first trap to spring is renamed to it.
 */
#define _GNU_SOURCE
#define FUSE_USE_VERSION 31
#include <ctype.h>
#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fuse.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct fuse_file_info file_info;

enum { FILES_MAX = 4096 };

struct name {
	char text[PATH_MAX];
};

static int root, traps;
static bool folds, plain, stale, silly;
static long tick, lead, miss_seconds, attr_seconds;
static _Atomic ino_t open_inodes[FILES_MAX]; /* by descriptor, until its first close */

static int result(long r)
{
	return r < 0 ? -errno : (int)r;
}

static int trap(const char *call, const char *path, off_t offset)
{
	char text[256] = "", *rest = text;
	const int fd = openat(traps, call, O_RDONLY);

	if (fd < 0)
		return 0;

	const bool set = read(fd, text, sizeof(text) - 1) > 0;
	close(fd);

	const long number = strtol(rest, &rest, 10), from = strtol(rest, &rest, 10);
	if (!set || offset < from || path == NULL || fnmatch(rest + 1, path + 1, 0) != 0)
		return 0;
	close(openat(traps, "sprung", O_WRONLY | O_CREAT, 0644));
	if (faccessat(traps, "once", F_OK, 0) == 0)
		renameat(traps, call, traps, "once");
	while (number == 0 && faccessat(traps, call, F_OK, 0) == 0)
		usleep(2000);
	return -(int)number;
}

static int next_folded(const char **text)
{
	if (strncmp(*text, "e\xcc\x81", 3) == 0 || strncmp(*text, "\xc3\xa9", 2) == 0) {
		*text += **text == 'e' ? 3 : 2;
		return 0xe9;
	}
	return tolower((unsigned char)*(*text)++);
}

static bool folds_to(const char *a, const char *b)
{
	while (*a != '\0' && *b != '\0')
		if (next_folded(&a) != next_folded(&b))
			return false;
	return *a == *b;
}

/* Adds a name to the path of its folder, spelled as the folder holds it. */
static void add_name(struct name *found, const char *name, bool fold)
{
	DIR *folder = fold ? opendir(found->text) : NULL;
	const size_t len = strlen(found->text);

	for (const struct dirent *e = NULL; folder != NULL && (e = readdir(folder)) != NULL;) {
		if (folds_to(e->d_name, name)) {
			name = e->d_name;
			break;
		}
	}
	(void)snprintf(found->text + len, sizeof(found->text) - len, "/%s", name);
	if (folder != NULL)
		closedir(folder);
}

static struct name find(const char *path, bool fold_last)
{
	struct name found = {"."};
	char *copy = strdup(path), *rest = copy + 1;

	while (rest != NULL && *rest != '\0') {
		const char *name = strsep(&rest, "/");

		add_name(&found, name, folds && (fold_last || rest != NULL));
	}
	free(copy);
	return found;
}

#define AT(path) (find(path, true).text)

static void show_time(struct timespec *time)
{
	time->tv_sec += lead;
	if (tick > 0)
		*time = (struct timespec){time->tv_sec - time->tv_sec % tick, 0};
}

static int fs_getattr(const char *path, struct stat *st, file_info *fi)
{
	int r = trap("stat", path, 0);

	if (r == 0)
		r = result(fi != NULL ? fstat((int)fi->fh, st) : lstat(AT(path), st));
	show_time(&st->st_atim);
	show_time(&st->st_mtim);
	show_time(&st->st_ctim);
	return r;
}

static int fs_utimens(const char *path, const struct timespec given[2], file_info *fi)
{
	struct timespec times[2] = {given[0], given[1]};

	for (size_t i = 0; i < 2; i++)
		times[i].tv_sec -= lead;
	return result(utimensat(root, AT(path), times, AT_SYMLINK_NOFOLLOW));
}

static int fs_readdir(const char *path, void *out, fuse_fill_dir_t fill, off_t offset,
	file_info *fi, enum fuse_readdir_flags flags)
{
	const int r = trap("list", path, 0);
	DIR *folder = r == 0 ? opendir(AT(path)) : NULL;

	if (folder == NULL)
		return r != 0 ? r : -errno;
	for (const struct dirent *e = NULL; (e = readdir(folder)) != NULL;)
		fill(out, e->d_name,
			&(struct stat){.st_ino = e->d_ino, .st_mode = DTTOIF(e->d_type)}, 0, 0);
	return result(closedir(folder));
}

static int open_as(const char *call, const char *path, mode_t mode, file_info *fi)
{
	int r = trap(call, path, 0);

	if (r == 0)
		r = result(open(AT(path), fi->flags, mode));
	fi->fh = (uint64_t)r;

	struct stat st;
	if (r >= 0 && r < FILES_MAX && fstat(r, &st) == 0)
		open_inodes[r] = st.st_ino;
	return r < 0 ? r : 0;
}

static int fs_open(const char *path, file_info *fi)
{
	if (attr_seconds > 0)
		fuse_invalidate_path(fuse_get_context()->fuse, path);
	return open_as("open", path, 0, fi);
}

static int fs_create(const char *path, mode_t mode, file_info *fi)
{
	return open_as("create", path, mode, fi);
}

/* Adds one to the file's first byte, as a program would that never stops writing to it. */
static void churn(const char *path)
{
	const int fd = open(AT(path), O_RDWR);
	unsigned char byte = 0;

	if (pread(fd, &byte, 1, 0) != 1 || pwrite(fd, &(unsigned char){byte + 1U}, 1, 0) != 1)
		warn("cannot change %s", path);
	close(fd);
}

static bool is_stale(const file_info *fi)
{
	struct stat st;

	return stale && fstat((int)fi->fh, &st) == 0 && st.st_nlink == 0;
}

static int fs_read(const char *path, char *out, size_t n, off_t at, file_info *fi)
{
	const int r = is_stale(fi) ? -ESTALE : trap("read", path, at);

	if (at == 0 && trap("churn", path, 0) != 0)
		churn(path);
	return r != 0 ? r : result(pread((int)fi->fh, out, n, at));
}

static int fs_write(const char *path, const char *in, size_t n, off_t at, file_info *fi)
{
	const int r = is_stale(fi) ? -ESTALE : trap("write", path, at);
	const int written = r != 0 ? r : result(pwrite((int)fi->fh, in, n, at));

	if (written > 0 && at == 0 && trap("garble", path, 0) != 0)
		churn(path);
	return written;
}

/* A network file system reports here what it could not write. */
static int fs_flush(const char *path, file_info *fi)
{
	if (fi->fh < FILES_MAX)
		open_inodes[fi->fh] = 0;
	return trap("close", path, 0);
}

static int fs_fsync(const char *path, int data_only, file_info *fi)
{
	const int trapped = trap("fsync", path, 0);

	return trapped != 0 ? trapped : fs_flush(path, fi);
}

static int fs_fsyncdir(const char *path, int data_only, file_info *fi)
{
	return trap("fsyncdir", path, 0);
}

static int fs_release(const char *path, file_info *fi)
{
	return result(close((int)fi->fh));
}

static void rename_away_if_open(const char *path)
{
	struct stat st;
	char hidden[32];

	if (lstat(path, &st) != 0)
		return;
	(void)snprintf(hidden, sizeof(hidden), ".nfs%lx", (unsigned long)st.st_ino);
	for (size_t fd = 0; fd < FILES_MAX; fd++)
		if (open_inodes[fd] == st.st_ino)
			rename(path, hidden);
}

static int fs_rename(const char *from, const char *to, unsigned flags)
{
	const struct name old = find(from, true), taken = find(to, true), exact = find(to, false);
	int r = plain && flags != 0 ? -EINVAL : trap("rename", to, 0);

	if (r == 0 && silly && flags == 0)
		rename_away_if_open(taken.text);
	if (r == 0)
		r = result(renameat2(root, old.text, root,
			strcmp(old.text, taken.text) == 0 ? exact.text : taken.text, flags));
	return r != 0 ? r : trap("renamed", to, 0);
}

static int fs_readlink(const char *path, char *out, size_t size)
{
	const ssize_t n = readlink(AT(path), out, size - 1);

	out[n > 0 ? n : 0] = '\0';
	return result(n < 0 ? n : 0);
}

static int fs_mkdir(const char *path, mode_t mode)
{
	const int r = trap("mkdir", path, 0);

	return r != 0 ? r : result(mkdir(AT(path), mode));
}

static int fs_symlink(const char *text, const char *path)
{
	return result(symlink(text, AT(path)));
}

static int fs_link(const char *from, const char *to)
{
	const int r = plain ? -EPERM : result(link(AT(from), AT(to)));

	/* An NFS server's answer brings the file's attributes. */
	if (attr_seconds > 0)
		fuse_invalidate_path(fuse_get_context()->fuse, from);
	/* This is how OpenSSH's SFTP server renames a file to a new name. */
	return r != 0 ? r : trap("renamed", to, 0);
}

static int fs_unlink(const char *path)
{
	return result(unlink(AT(path)));
}

static int fs_rmdir(const char *path)
{
	return result(rmdir(AT(path)));
}

static int fs_chmod(const char *path, mode_t mode, file_info *fi)
{
	return result(fi != NULL ? fchmod((int)fi->fh, mode) : chmod(AT(path), mode));
}

static int fs_chown(const char *path, uid_t user, gid_t group, file_info *fi)
{
	return result(lchown(AT(path), user, group));
}

static int fs_truncate(const char *path, off_t size, file_info *fi)
{
	return result(fi != NULL ? ftruncate((int)fi->fh, size) : truncate(AT(path), size));
}

static int fs_statfs(const char *path, struct statvfs *st)
{
	return result(fstatvfs(root, st));
}

/* Once mounted, it works as the owner of the backing folder. */
static void *fs_init(struct fuse_conn_info *connection, struct fuse_config *config)
{
	struct stat st;

	connection->want &= ~(unsigned)(FUSE_CAP_READDIRPLUS | FUSE_CAP_READDIRPLUS_AUTO);
	config->use_ino = config->hard_remove = config->direct_io = 1;
	config->entry_timeout = config->attr_timeout = (double)attr_seconds;
	config->negative_timeout = (double)miss_seconds;
	if (fchdir(root) != 0 || fstat(root, &st) != 0 || setgid(st.st_gid) != 0 ||
		setuid(st.st_uid) != 0)
		err(1, "cannot enter the backing folder");
	umask(0);
	return NULL;
}

int main(int argc, char **argv)
{
	static const struct fuse_operations operations = {
		.init = fs_init,
		.getattr = fs_getattr,
		.readdir = fs_readdir,
		.open = fs_open,
		.create = fs_create,
		.readlink = fs_readlink,
		.mkdir = fs_mkdir,
		.symlink = fs_symlink,
		.link = fs_link,
		.unlink = fs_unlink,
		.rmdir = fs_rmdir,
		.rename = fs_rename,
		.chmod = fs_chmod,
		.chown = fs_chown,
		.utimens = fs_utimens,
		.truncate = fs_truncate,
		.read = fs_read,
		.write = fs_write,
		.flush = fs_flush,
		.fsync = fs_fsync,
		.fsyncdir = fs_fsyncdir,
		.release = fs_release,
		.statfs = fs_statfs,
	};

	if (argc != 12)
		errx(2,
			"usage: oddfs BACKING MOUNT_POINT TRAPS FOLD TICK LEAD PLAIN STALE SILLY "
			"MISSES ATTRS");
	root = open(argv[1], O_RDONLY | O_DIRECTORY);
	traps = open(argv[3], O_RDONLY | O_DIRECTORY);
	if (root < 0 || traps < 0)
		err(1, "cannot open a folder");
	folds = argv[4][0] == '1';
	tick = strtol(argv[5], NULL, 10);
	lead = strtol(argv[6], NULL, 10);
	plain = argv[7][0] == '1';
	stale = argv[8][0] == '1';
	silly = argv[9][0] == '1';
	miss_seconds = strtol(argv[10], NULL, 10);
	attr_seconds = strtol(argv[11], NULL, 10);

	char *arguments[] = {argv[0], argv[2], "-f", "-o", "allow_other,max_threads=64"};
	return fuse_main(5, arguments, &operations, NULL);
}
