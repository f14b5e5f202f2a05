/* Raw mode, and signals as bytes in a pipe. */
#include "ccsync/remote/console.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

static const int caught[CONSOLE_SIGNALS] = {SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static int rope = -1;
static volatile sig_atomic_t overdue;

static void ring(int number)
{
	const int saved = errno;
	const uint8_t byte = (uint8_t)number;
	const ssize_t ignored = write(rope, &byte, 1);

	(void)ignored;
	errno = saved;
}

void console_open(struct console *console)
{
	const struct sigaction ringing = {.sa_handler = ring, .sa_flags = SA_RESTART};
	int ends[2] = {-1, -1};

	if (platform_pipe(ends)) {
		fd_set_nonblocking(ends[0]);
		fd_set_nonblocking(ends[1]);
	}
	*console = (struct console){.bell = ends[0]};
	rope = ends[1];
	for (size_t i = 0; i < CONSOLE_SIGNALS; i++)
		if (sigaction(caught[i], NULL, &console->actions[i]) == 0 && rope >= 0 &&
			console->actions[i].sa_handler != SIG_IGN)
			(void)sigaction(caught[i], &ringing, NULL);
}

void console_make_raw(struct console *console)
{
	console->raw = tcgetattr(STDIN_FILENO, &console->modes) == 0;

	struct termios raw = console->modes;
	cfmakeraw(&raw);
	if (console->raw)
		(void)tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

int console_signal(const struct console *console)
{
	uint8_t byte = 0;

	return read(console->bell, &byte, 1) == 1 ? byte : 0;
}

void console_size(uint32_t *columns, uint32_t *rows)
{
	struct winsize size = {0};

	(void)ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
	*columns = size.ws_col;
	*rows = size.ws_row;
}

int console_input(void)
{
	const pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground < 0 || foreground == getpgrp() ? STDIN_FILENO : -1;
}

void console_close(struct console *console)
{
	if (console->raw)
		(void)tcsetattr(STDIN_FILENO, TCSADRAIN, &console->modes);
	for (size_t i = 0; i < CONSOLE_SIGNALS; i++)
		(void)sigaction(caught[i], &console->actions[i], NULL);
	fd_close(&console->bell);
	fd_close(&rope);
}

static void raise_overdue(int number)
{
	(void)number;
	(void)raise(overdue);
}

void console_raise_within(int number, unsigned seconds)
{
	overdue = number;
	(void)sigaction(SIGALRM,
		&(struct sigaction){.sa_handler = raise_overdue, .sa_flags = SA_RESTART}, NULL);
	(void)alarm(seconds);
}
