/* A temporary folder that is a test's current folder, with a home of its own beside it. */
#pragma once

#include "ccsync/tree/tree.h"

/* The folder as a tree that has a root and no operations. */
extern struct tree temp_folder_tree;

/* For a suite's .init and .fini. Root becomes another user, whom permissions bind. */
void temp_folder_enter(void);
void temp_folder_leave(void);

/* Writes a file, making its folders. A path that ends in a slash is only a folder. */
void temp_folder_write(const char *path, const char *text);
/* temp_folder_write of each word, with no content. */
void temp_folder_make(const char *paths);
/* Runs a shell command, which must succeed. */
PRINTF_LIKE(1, 2) void temp_folder_shell(const char *format, ...);
/* "a/ a/b link@ pipe| unreadable/!", valid until the next call. */
const char *temp_folder_show(const struct listing *listing);
