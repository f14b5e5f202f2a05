/* A terminal and this process's signals, while a program on the cluster has the use of them. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <termios.h>

#include "ccsync/ssh/channel.h"

enum { CONSOLE_SIGNALS = 5 };

struct console {
	int fd;
	int signal_fd; /* can be read once a signal has come */
	bool raw;
	struct termios modes;
	struct sigaction actions[CONSOLE_SIGNALS];
};

/* Catches the signals that end a program or resize its window. One console at a time. */
void console_open(struct console *console, int fd);
/* Passes every key on as it is typed. */
void console_make_raw(struct console *console);
/* The next signal that has come, or 0. */
int console_signal(const struct console *console);
void console_size(int fd, uint32_t *columns, uint32_t *rows);
/* Has the request ask for a terminal like this one. */
void console_describe(int fd, struct ssh_request *request);
/* False for a terminal that only another job may read. */
bool console_is_readable(int fd);
/* Restores the terminal and the signals. */
void console_close(struct console *console);
/* Raises the signal after that time, unless the process has ended by then. */
void console_raise_within(int number, unsigned seconds);
