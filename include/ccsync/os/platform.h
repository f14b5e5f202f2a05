/* All that differs between Linux and macOS, but for watching files. Failures set errno. */
#pragma once

#include <spawn.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

int64_t platform_mtime_ns(const struct stat *st);
int64_t platform_ctime_ns(const struct stat *st);
/* When the file at `path`, whose lstat gave `st`, was made; its mtime if the disk does not say. */
int64_t platform_birth_ns(const char *path, const struct stat *st);
/* True on macOS, where programs store names with their accents as separate characters. */
bool platform_decomposes_names(void);

/* renameat that fails with EEXIST rather than replace something. */
bool platform_rename_new(int from_folder, const char *from, int to_folder, const char *to);
/* Starts to write a range to disk, without waiting. */
void platform_start_writeback(int fd, uint64_t offset, uint64_t len);
/* True if the disk writes a file out when it replaces another, even without platform_sync. */
bool platform_replacing_flushes(int fd);
/* Where the hole at `offset` ends; `offset` itself if there is none, or the disk does not say. */
uint64_t platform_hole_end(int fd, uint64_t offset);
/* Has `to` share whole blocks of `from`, until either is written. False where the disk cannot. */
bool platform_clone_range(int from, uint64_t from_offset, int to, uint64_t to_offset, uint64_t len);
/*
 * Has the kernel or the file server copy a range to the same offset. False if it has a hole, or if
 * not all of it was copied.
 */
bool platform_copy_range(int from, int to, uint64_t offset, uint64_t len);
/* Has large arrays grow without copying, and go back to the system when they are freed. */
void platform_tune_heap(void);
/* Sees to it that the content reaches the disk before anything that is written later. */
bool platform_sync(int fd);
/*
 * A write through a mapping dates the file only if its page was clean. So this cleans the pages of
 * a file that anyone may have open for writing.
 */
void platform_date_mapped_writes(int fd);
/* fstatat that follows no link, and has a network disk ask its server in place of its cache. */
bool platform_stat_fresh(int folder, const char *name, struct stat *st);

enum platform_acl { PLATFORM_ACL_NONE, PLATFORM_ACL_COPIED, PLATFORM_ACL_FAILED };
/* Gives the private file `to` the ACL of `name`, or none if that has none. Set its mode next. */
enum platform_acl platform_copy_acl(int folder, const char *name, int to);

/* A descriptor of a folder for use with the *at calls; it needs no right to list the folder. */
int platform_open_folder(int parent, const char *name, bool follow);
/* The same for a path with no link in it, in one call. Linux before 5.6 always fails. */
int platform_open_linkless(int parent, const char *path);

/* A pipe, and a pair of connected stream sockets, that close on exec. */
bool platform_pipe(int fds[2]);
bool platform_socketpair(int fds[2]);
/* The user at the other end of a Unix socket. */
bool platform_peer_user(int socket, uid_t *uid);
/* Closes every descriptor from `first` up. */
void platform_close_from(int first);

/* The running program's resolved path, which the caller frees, or NULL. */
char *platform_program_path(void);
char **platform_environment(void);
/* Makes the spawned program start in `folder`. */
void platform_spawn_in(posix_spawn_file_actions_t *actions, const char *folder);
/* At most 256 bytes. */
void platform_random(void *bytes, size_t n);

/* Lets the process open as many files as it may, and returns that number. */
size_t platform_raise_descriptor_limit(void);
