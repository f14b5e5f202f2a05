/*
 * Scripts for the cluster's /bin/sh, and command lines that carry them through any login shell.
 * Just before its real work a script prints a header on both outputs: SCRIPT_MARK, a word and a
 * line break. All before that is from start-up files. The caller frees each result.
 */
#pragma once

#include "ccsync/os/process.h"

/* No command line holds these bytes, so a wrapper that quotes one does not print the mark. */
#define SCRIPT_MARK "\036ccsync\036"
#define SCRIPT_SAY(word) "printf '\\036ccsync\\036%s\\n' " word
#define SCRIPT_HEADER(word) SCRIPT_SAY(word) "; " SCRIPT_SAY(word) " >&2"

/* Words of a header. A program that starts gives its process group, or on a terminal nothing. */
#define SCRIPT_NO_FOLDER "no-folder"
#define SCRIPT_STALE "stale"

#define SCRIPT_PRINT_START_UP_FILES                                                                \
	"cd && cat .profile .bash_profile .bash_login .bashrc .zshenv .zprofile .zlogin "          \
	".cshrc .tcshrc .login .config/fish/config.fish .modulerc .lmod.d/default 2>/dev/null"

/* A command line that sh, bash, zsh, csh and fish all read alike. */
char *script_command(const char *script);

/* A command line that runs `inner` in a login shell, or in /bin/sh after one of another family. */
char *script_command_in_login(const char *inner);
/* The same for a program. */
char *script_command_for_program(const struct process_spec *spec);
/* A command line for an interactive login shell in the folder. */
char *script_command_for_shell(const char *folder);
/* Appends lines that enter the folder, or end with SCRIPT_NO_FOLDER, and set the variables. */
void script_prepare(struct buf *script, const struct process_spec *spec);
/* Appends those, the header, and lines that run the program, or `instead` with its words. */
void script_add_program(struct buf *script, const struct process_spec *spec, const char *instead);

bool script_has_header(const struct buf *output);
/* Cuts all up to the end of the header from `output`, and returns its word; NULL without one. */
char *script_take_header(struct buf *output);
