/* This process's terminal and signals, while a program on the cluster has the use of them. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <termios.h>

enum { CONSOLE_SIGNALS = 5 };

struct console {
	int bell; /* can be read once a signal has come */
	bool raw;
	struct termios modes;
	struct sigaction actions[CONSOLE_SIGNALS];
};

/* Catches the signals that end a program or resize its window. One console at a time. */
void console_open(struct console *console);
/* Passes every key on as it is typed. */
void console_make_raw(struct console *console);
/* The next signal that has come, or 0. */
int console_signal(const struct console *console);
void console_size(uint32_t *columns, uint32_t *rows);
/* Standard input, or -1 if it is a terminal that only another job may read. */
int console_input(void);
/* Restores the terminal and the signals. */
void console_close(struct console *console);
/* Raises the signal after that time, unless the process has ended by then. */
void console_raise_within(int number, unsigned seconds);
