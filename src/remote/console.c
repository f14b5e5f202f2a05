/* Raw mode, and signals as bytes in a pipe. */
#include "remote/console.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "ccsync/os/file.h"
#include "ccsync/os/platform.h"

static const int caught[CONSOLE_SIGNALS] = {SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static int signal_pipe = -1;
static volatile sig_atomic_t late_signal;

static void on_signal(int number)
{
	const int saved = errno;
	const uint8_t byte = (uint8_t)number;
	const ssize_t ignored = write(signal_pipe, &byte, 1);

	(void)ignored;
	errno = saved;
}

void console_open(struct console *console, int fd)
{
	const struct sigaction handler = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
	int ends[2] = {-1, -1};

	if (platform_pipe(ends)) {
		fd_set_nonblocking(ends[0]);
		fd_set_nonblocking(ends[1]);
	}
	*console = (struct console){.fd = fd, .signal_fd = ends[0]};
	signal_pipe = ends[1];
	for (size_t i = 0; i < CONSOLE_SIGNALS; i++)
		if (sigaction(caught[i], NULL, &console->actions[i]) == 0 && signal_pipe >= 0 &&
			console->actions[i].sa_handler != SIG_IGN)
			(void)sigaction(caught[i], &handler, NULL);
}

void console_make_raw(struct console *console)
{
	console->raw = tcgetattr(console->fd, &console->modes) == 0;

	struct termios raw = console->modes;
	cfmakeraw(&raw);
	if (console->raw)
		(void)tcsetattr(console->fd, TCSADRAIN, &raw);
}

int console_signal(const struct console *console)
{
	uint8_t byte = 0;

	return read(console->signal_fd, &byte, 1) == 1 ? byte : 0;
}

void console_size(int fd, uint32_t *columns, uint32_t *rows)
{
	struct winsize size = {0};

	(void)ioctl(fd, TIOCGWINSZ, &size);
	*columns = size.ws_col;
	*rows = size.ws_row;
}

void console_describe(int fd, struct ssh_request *request)
{
	const char *kind = getenv("TERM");

	request->terminal = kind != NULL && kind[0] != '\0' ? kind : "dumb";
	console_size(fd, &request->columns, &request->rows);
}

bool console_is_readable(int fd)
{
	const pid_t foreground = tcgetpgrp(fd);

	return foreground < 0 || foreground == getpgrp();
}

void console_close(struct console *console)
{
	if (console->raw)
		(void)tcsetattr(console->fd, TCSADRAIN, &console->modes);
	for (size_t i = 0; i < CONSOLE_SIGNALS; i++)
		(void)sigaction(caught[i], &console->actions[i], NULL);
	fd_close(&console->signal_fd);
	fd_close(&signal_pipe);
}

static void on_alarm(int number)
{
	(void)number;
	(void)raise(late_signal);
}

void console_raise_within(int number, unsigned seconds)
{
	late_signal = number;
	(void)sigaction(
		SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
	(void)alarm(seconds);
}
